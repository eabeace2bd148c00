/**
 * Queues. {@link io.crossdock.core.engine.queue.QueueStates} is what is stored and recovered. {@link
 * io.crossdock.core.engine.queue.QueueLeader} and its parts are what only the serving node has: consumers, credit, leases and
 * timers. All of it belongs to the shard's loop.
 */
@NullMarked
package io.crossdock.core.engine.queue;

import org.jspecify.annotations.NullMarked;
