/** RabbitMQ's management API, as a view of the broker's own objects and rights. */
@NullMarked
package io.crossdock.amqp.v091.management;

import org.jspecify.annotations.NullMarked;
