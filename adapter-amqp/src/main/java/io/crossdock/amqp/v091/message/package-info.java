/** The stored form of a message, and its conversion from and to other protocols. */
@NullMarked
package io.crossdock.amqp.v091.message;

import org.jspecify.annotations.NullMarked;
