/**
 * AMQP 0-9-1, as RabbitMQ speaks it. Exchanges are core's spaces, so nothing is routed here. Everything about one
 * connection belongs to its loop.
 */
@NullMarked
package io.crossdock.amqp.v091;

import org.jspecify.annotations.NullMarked;
