/** A connection and its channels, which publish and consume on the connection's loop. */
@NullMarked
package io.crossdock.amqp.v091.session;

import org.jspecify.annotations.NullMarked;
