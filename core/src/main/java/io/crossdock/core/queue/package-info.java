/**
 * Queues. {@link io.crossdock.core.queue.QueueStates} is what is stored and recovered. {@link
 * io.crossdock.core.queue.QueueLeader} and its parts are what only the serving node has: consumers, credit, leases and
 * timers. All of it belongs to the shard's loop.
 */
@NullMarked
package io.crossdock.core.queue;

import org.jspecify.annotations.NullMarked;
