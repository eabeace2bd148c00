package io.crossdock.core.engine.queue.consumer;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.core.engine.queue.store.Entry;
import java.util.List;

/**
 * A consumer's state with a queue's previous leader, from which the next leader continues.
 *
 * @param attached false for a consumer that was cancelled and still holds deliveries
 * @param held newest first
 */
public record Standing(
        long queueId,
        long consumerId,
        ConsumerOptions options,
        boolean attached,
        long credit,
        long usedWindowBytes,
        List<Held> held) {
    /** A delivery that is not settled. If it is in a transaction, {@code kept} tells whether a rollback hands it back. */
    public record Held(Entry entry, long token, boolean enlisted, boolean kept) {}
}
