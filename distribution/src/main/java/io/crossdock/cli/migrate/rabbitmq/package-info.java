/** Reads RabbitMQ into a plan. */
@NullMarked
package io.crossdock.cli.migrate.rabbitmq;

import org.jspecify.annotations.NullMarked;
