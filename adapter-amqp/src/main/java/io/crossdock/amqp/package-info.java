/** AMQP 0-9-1 as RabbitMQ speaks it, and AMQP 1.0 with JMS as Qpid JMS maps it, on one port. */
@NullMarked
package io.crossdock.amqp;

import org.jspecify.annotations.NullMarked;
