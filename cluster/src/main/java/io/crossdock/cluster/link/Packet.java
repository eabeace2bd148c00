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

/** What one incarnation sends another. Packets arrive once and in order, for as long as both count. */
public sealed interface Packet {
    /** The size of the message that it carries, if it is of a kind that can be sent to many. */
    static int bodyBytes(Packet packet) {
        if (packet instanceof Deliver delivery) {
            return delivery.message().sizeBytes();
        }
        return packet instanceof Live live ? live.message().sizeBytes() : 0;
    }

    /** The sender has begun a spell of leading a shard. */
    record Leads(int shard, long epoch) implements Packet {}

    /** The sender has told that leader of all its consumers. */
    record Followed(int shard, long epoch) implements Packet {}

    /**
     * A command from one loop. With the sequence zero it gets no answer.
     *
     * @param answered the caller will send none up to this sequence again
     * @param version of the definitions, which the leader must have too
     */
    record Ask(int shard, long epoch, int loop, long sequence, long answered, long version, Command<?> command)
            implements Packet {}

    /** From a spell of leading to one loop. */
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

    /** What some live subscriber wants. */
    record Interest(TopicFilter filter, @Nullable String selector) {}

    record Interests(List<Interest> removed, List<Interest> added) implements Packet {}

    /** For live subscribers. Those from one loop stay in order. */
    record Live(int loop, Message message) implements Packet {}

    /** Replaces what the sender last said of itself. */
    record News(Map<String, String> facts, Pressure.Reasons pressure) implements Packet {}

    /** It is run once the receiver has that version of the definitions. */
    record Call(long id, long version, Errand errand) implements Packet {}

    record Return(long id, @Nullable Object value, @Nullable Refusal refusal) implements Packet {}

    /** What a call asks. */
    sealed interface Errand {}

    /** Nothing but to have the definitions. */
    record Reach() implements Errand {}

    /** To have passed on what came before, and maybe to have stored what it retained. */
    record CatchUp(boolean retained) implements Errand {}

    record Perform(Duty<?> duty) implements Errand {}

    record Query(NodeQuery<?> query) implements Errand {}

    record FindHolder(String name) implements Errand {}

    /** To the steward. */
    sealed interface ToLockService extends Packet {}

    record LockRequest(long id, String name, String user, boolean takesOver) implements ToLockService {}

    record Withdraw(long id) implements ToLockService {}

    /** The first that a steward hears from an incarnation. */
    record Holdings(List<LockRequest> held) implements ToLockService {}

    /** From the steward: granted, unless it is refused or displaced. */
    record LockResult(long id, @Nullable Refusal refusal, boolean displaced) implements Packet {}
}
