/** Logs as they are stored, in partitions and record batches, for a protocol such as Kafka. */
@NullMarked
package io.crossdock.api.log;

import org.jspecify.annotations.NullMarked;
