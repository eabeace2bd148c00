/** A queue's leader and its features, such as leases, expiry and dead letters. Only the node that leads the shard has
 * them, on the shard's loop. What is stored and recovered is in {@code queue.store}. */
@NullMarked
package io.crossdock.core.engine.queue;

import org.jspecify.annotations.NullMarked;
