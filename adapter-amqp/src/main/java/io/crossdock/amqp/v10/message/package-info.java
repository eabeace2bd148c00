/** The stored form of a message, and its conversion from and to other protocols. */
@NullMarked
package io.crossdock.amqp.v10.message;

import org.jspecify.annotations.NullMarked;
