package io.crossdock.core.queue;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.core.definitions.Owner;
import io.crossdock.core.definitions.QueueDefinition;
import io.crossdock.core.disk.Pressure;
import io.crossdock.core.journal.JournalRecord;
import io.crossdock.core.journal.Ledger;
import io.crossdock.core.loop.TurnLoop;
import io.crossdock.core.watch.Watch;
import io.vertx.core.Future;

/**
 * What the queues of one shard share.
 *
 * @param diskShareBytes a queue's size from which its producers wait
 * @param spell tells this leader of the shard from any other
 */
public record QueueHost(
        TurnLoop loop,
        Ledger<JournalRecord> ledger,
        MessageStore store,
        QueueMemory memory,
        Pressure pressure,
        long diskShareBytes,
        long spell,
        Neighbours neighbours) {

    /** What a queue asks of the rest of the broker. Called on the shard's loop, where the futures complete too. */
    public interface Neighbours {
        /** Atomically removes a held message and sends a message to the named queue, as a user. */
        Future<Void> move(
                Loop from,
                QueueDefinition source,
                Removal removal,
                long spell,
                Message message,
                String target,
                Owner as);

        /** As {@link #move}, to wherever the message's space routes it. Returns whether that is anywhere. */
        Future<Boolean> forward(Loop from, QueueDefinition source, Removal removal, long spell, Message message);

        void deleteUnused(Loop from, QueueDefinition queue);

        /** Ends a subscription, and keeps its messages as an ordinary queue with this {@code maxBytes}. */
        Future<Void> setAside(Loop from, QueueDefinition queue, long maxBytes);

        Watch watch();

        Discards discards();
    }
}
