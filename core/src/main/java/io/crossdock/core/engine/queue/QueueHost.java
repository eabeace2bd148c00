package io.crossdock.core.engine.queue;

import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.ShardInterests;
import io.crossdock.core.engine.disk.DiskQuota;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.queue.store.MessageStore;
import io.crossdock.core.engine.queue.store.Removal;
import io.crossdock.core.engine.routing.Guard;
import io.crossdock.core.engine.trace.Watch;
import io.vertx.core.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the queues of one shard share.
 *
 * @param diskShareBytes the size of a queue from which its producers wait
 * @param epoch the leader epoch, which tells this leader of the shard from any other
 */
public record QueueHost(
        TurnLoop loop,
        BatchAccumulator<JournalRecord> accumulator,
        MessageStore store,
        QueueMemory memory,
        Pressure pressure,
        long diskShareBytes,
        long epoch,
        int shard,
        Supplier<Layout> layout) {

    /** What a queue asks of its namespace. Called on the shard's loop, where the futures complete too. */
    public interface Neighbours {
        boolean hasQueue(String name);

        /** Atomically removes a held message and sends a message to the named queue, as a user. */
        Future<Void> move(
                Loop from,
                QueueDefinition source,
                Removal removal,
                long epoch,
                Message message,
                String target,
                Owner as);

        /** As {@link #move}, to wherever the message's exchange routes it. Returns whether that is anywhere. */
        Future<Boolean> forward(Loop from, QueueDefinition source, Removal removal, long epoch, Message message);

        void deleteUnused(Loop from, QueueDefinition queue);

        /** Ends a subscription, and keeps its messages as an ordinary queue with this {@code maxBytes}. */
        Future<Void> setAside(Loop from, QueueDefinition queue, long maxBytes);

        /** Those of the namespace, which any thread may read. */
        Catalog catalog();

        /** See {@link Definitions#defineInterests}. */
        Future<Boolean> defineInterests(Loop from, ShardInterests next);

        /** Decides whose queues may get a message on this topic, as a record of this log if there is one. Null if nobody's may. */
        @Nullable
        Guard guard(Topic topic, @Nullable String log);

        long namespace();

        DiskQuota disk();

        Watch watch();

        Discards discards();
    }
}
