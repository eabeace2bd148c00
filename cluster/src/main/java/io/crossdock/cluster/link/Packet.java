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
    record Interest(TopicFilter filter, @Nullable String selector) {}

    record Interests(List<Interest> removed, List<Interest> added) implements Packet {}

    /** A message for live subscribers. Messages from one loop stay in order. */
    record Live(int loop, Message message) implements Packet {}

    /** Replaces the sender's earlier facts and back-pressure. */
    record News(Map<String, String> facts, Pressure.Reasons pressure) implements Packet {}

    /** A remote call, which runs once the receiver has that version of the definitions. */
    record Call(long id, long version, Errand errand) implements Packet {}

    record Return(long id, @Nullable Object value, @Nullable Refusal refusal) implements Packet {}

    /** What a call asks. */
    sealed interface Errand {}

    /** Asks only that the receiver reach the call's version of the definitions. */
    record Reach() implements Errand {}

    /** Asks the receiver to deliver all earlier live messages or, if {@code retained}, to store all its retained ones. */
    record CatchUp(boolean retained) implements Errand {}

    record Perform(Duty<?> duty) implements Errand {}

    record Query(NodeQuery<?> query) implements Errand {}

    record FindHolder(String name) implements Errand {}

    /** A packet for the lock service, which runs on the steward. */
    sealed interface ToLockService extends Packet {}

    record LockRequest(long id, String name, String user, boolean takesOver) implements ToLockService {}

    record Withdraw(long id) implements ToLockService {}

    /** The locks that an incarnation holds. It is the first packet that a new steward gets from it. */
    record HeldLocks(List<LockRequest> held) implements ToLockService {}

    /** The lock service's answer. The lock is granted, unless the request is refused or its holder displaced. */
    record LockResult(long id, @Nullable Refusal refusal, boolean displaced) implements Packet {}
}
