/** The leader of a shard's log partitions: appends, reads, retention and compaction. What is stored is in {@code log.store}. */
@NullMarked
package io.crossdock.core.engine.log;

import org.jspecify.annotations.NullMarked;
