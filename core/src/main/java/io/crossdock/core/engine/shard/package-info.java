/** A shard: one journal and one loop, holding queues, log partitions, retained messages and adapters' state. */
@NullMarked
package io.crossdock.core.engine.shard;

import org.jspecify.annotations.NullMarked;
