/** AMQP 0-9-1, as RabbitMQ speaks it. Core's exchanges do all of the routing. */
@NullMarked
package io.crossdock.amqp.v091;

import org.jspecify.annotations.NullMarked;
