package io.crossdock.core.engine.queue.consumer;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.core.engine.queue.store.Entry;
import java.util.List;

/**
 * Where a consumer stood with a queue's last leader, so that the next one can go on from there.
 *
 * @param attached false for one that was cancelled and still holds deliveries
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
