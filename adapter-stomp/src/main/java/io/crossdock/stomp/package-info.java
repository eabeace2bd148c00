/** STOMP 1.0, 1.1 and 1.2, with the destinations and headers of ActiveMQ and of RabbitMQ. */
@NullMarked
package io.crossdock.stomp;

import org.jspecify.annotations.NullMarked;
