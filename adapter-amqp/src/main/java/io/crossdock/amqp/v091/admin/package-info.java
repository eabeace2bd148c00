/** Exchanges and bindings in the configuration, and the import of RabbitMQ's definitions. */
@NullMarked
package io.crossdock.amqp.v091.admin;

import org.jspecify.annotations.NullMarked;
