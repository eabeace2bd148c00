package io.crossdock.core.engine.write;

import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.StateChange;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.queue.store.Removal;
import org.jspecify.annotations.Nullable;

/** One thing that a shard is asked to store. A list of them is atomic, and is stored as it is when it is prepared. */
public sealed interface Op {
    /** Puts a message in queues. */
    record Enqueue(Message message, long[] queueIds) implements Op {}

    /**
     * Puts a message in the resident queues that subscribe to its topic.
     *
     * @param publisher for the subscriptions that leave out their own client's messages
     * @param log the log whose record it is, which a queue's owner may need the right to read
     * @param epoch that of the layout by which it was addressed
     * @param slots the bits of the only slots that it is for, or empty for all that its shard had in that epoch
     */
    record Match(
            Message message,
            long namespace,
            @Nullable Client publisher,
            @Nullable String log,
            long epoch,
            long[] slots) implements Op {
        public static final long[] ALL_SLOTS = {};
    }

    /** Appends a message to a log. */
    record Append(Message message, PartitionId partition) implements Op {}

    /** Begins or ends a producer's transaction on a partition. */
    record Mark(PartitionId partition, long producerId, short epoch, Partitions.Marker.Kind kind) implements Op {}

    /** Sets or clears a topic's retained message. */
    record Retain(Message message, long namespace) implements Op {}

    /** Accepts a delivery. It becomes a {@link Remove} when its lease has been checked. */
    record Accept(long queueId, long id, long token) implements Op {}

    /**
     * Removes a message that its queue holds for a move. It becomes a {@link Remove}, unless the leader epoch has
     * changed.
     */
    record Move(Removal removal, long epoch) implements Op {}

    /** Removes a message that its queue holds for this transaction. */
    record Remove(Removal removal) implements Op {}

    /** Changes stored state; the group's name includes its owner's. */
    record Change(StateChange change) implements Op {}

    /** Stores nothing. A prepared branch keeps it, so that live subscribers get the message at the commit. */
    record Announce(Message message) implements Op {}
}
