package io.crossdock.cluster.link;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.broker.diagnostics.NodeQuery;
import io.crossdock.core.broker.log.Duty;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.queue.consumer.Handover;
import io.crossdock.core.engine.shard.Command;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one incarnation sends another. Packets arrive once and in order, for as long as both are live. */
public sealed interface Packet {
    /** The size of the packet's message, for the kinds of packet that may share one message among many receivers. */
    static int bodyBytes(Packet packet) {
        if (packet instanceof Deliver delivery) {
            return delivery.message().sizeBytes();
        }
        return packet instanceof Live live ? live.message().sizeBytes() : 0;
    }

    /** The sender has begun a leader epoch of a shard. */
    record Leads(int shard, long epoch) implements Packet {}

    /** That leader epoch has ended, and runs no more commands. */
    record Resigned(int shard, long epoch) implements Packet {}

    /** The sender has sent the state of all its consumers to the leader of that epoch. */
    record Followed(int shard, long epoch) implements Packet {}

    /**
     * A command from one loop to a shard's leader. A command with the sequence zero gets no answer.
     *
     * @param answered the caller will not repeat any command up to this sequence
     * @param version the version of the definitions that the leader must reach first
     */
    record Ask(int shard, long epoch, int loop, long sequence, long answered, long version, Command<?> command)
            implements Packet {}

    /** From a shard's leader to one loop. */
    sealed interface ToCaller extends Packet {
        int shard();

        long epoch();

        int loop();
    }

    record Answer(
            int shard,
            long epoch,
            int loop,
            long sequence,
            @Nullable Object value,
            @Nullable Refusal refusal) implements ToCaller {}

    record Deliver(int shard, long epoch, int loop, long consumerId, Handover handover, Message message)
            implements ToCaller {}

    record Starved(int shard, long epoch, int loop, long consumerId, int sizeBytes) implements ToCaller {}

    record Ended(int shard, long epoch, int loop, long consumerId, Refusal why) implements ToCaller {}

    /** A filter of at least one live subscriber. */
    record Interest(TopicFilter filter, @Nullable String selector, long namespace) {}

    record Interests(List<Interest> removed, List<Interest> added) implements Packet {}

    /** A message for live subscribers. Messages from one loop stay in order. */
    record Live(int loop, Message message, long namespace) implements Packet {}

    /** Replaces the sender's earlier facts, back-pressure, and use of its disk by each namespace. */
    record News(Map<String, String> facts, Pressure.Reasons pressure, Map<Long, Long> diskUse) implements Packet {}

    /** A remote call, which runs once the receiver has that version of the definitions. */
    record Call(long id, long version, Errand errand) implements Packet {}

    record Return(long id, @Nullable Object value, @Nullable Refusal refusal) implements Packet {}

    /** What a call asks. */
    sealed interface Errand {}

    /** Asks only that the receiver reach the call's version of the definitions. */
    record Reach() implements Errand {}

    /** Asks that each of the receiver's loops end its part in the current phase of a move. */
    record AwaitGates() implements Errand {}

    /** Asks the receiver to deliver all earlier live messages or, if {@code retained}, to store all its retained ones. */
    record CatchUp(boolean retained) implements Errand {}

    record Query(NodeQuery<?> query, long namespace) implements Errand {}

    /** An errand for the owner of a shard. The answer is an {@code Optional}, which is empty if the receiver is not that. */
    sealed interface ToOwner extends Errand {
        int shard();
    }

    record Perform(int shard, Duty<?> duty, long namespace) implements ToOwner {}

    record CallService(int shard, String adapter, byte[] request, long namespace) implements ToOwner {}

    /** It is answered only after the locks of the incarnations that the caller knows as retired have been released. */
    record FindHolder(int shard, String name) implements ToOwner {}

    /** A packet for the locks of one leader epoch of a shard. */
    sealed interface ToLockService extends Packet {
        int shard();

        long epoch();
    }

    /** One request for a lock. Its id is unique among the sender's requests to the shard. */
    record Lock(long id, String name, String user, boolean takesOver) {}

    record LockRequest(int shard, long epoch, Lock lock) implements ToLockService {}

    record Withdraw(int shard, long epoch, long id) implements ToLockService {}

    /**
     * The locks that the sender holds on a shard. It is the first packet that a new owner's locks get from it.
     *
     * @param version the owner must reach this version of the definitions, and so know every incarnation that the sender knows
     */
    record HeldLocks(int shard, long epoch, long version, List<Lock> held) implements ToLockService {}

    /**
     * The lock is granted, unless the request is refused or its holder displaced.
     *
     * @param version the receiver must reach this version first, so that every shard that it asks refuses the last holder
     */
    record LockResult(
            int shard,
            long epoch,
            long version,
            long id,
            @Nullable Refusal refusal,
            boolean displaced) implements Packet {}
}
