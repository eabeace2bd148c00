/** Reads Kafka into a plan. */
@NullMarked
package io.crossdock.cli.migrate.kafka;

import org.jspecify.annotations.NullMarked;
