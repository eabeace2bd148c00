/** Partitioned logs, stored as Kafka record batches. State belongs to the shard's loop, and files to its reader thread. */
@NullMarked
package io.crossdock.core.engine.log;

import org.jspecify.annotations.NullMarked;
