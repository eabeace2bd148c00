/** What a link's address and filters mean on this broker. */
@NullMarked
package io.crossdock.amqp.v10.address;

import org.jspecify.annotations.NullMarked;
