package io.crossdock.stream.group;

import io.crossdock.stream.assignment.Assignor;
import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.codec.Stored;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One member of a group whose partitions the broker assigns. Only its group changes it. */
public final class ModernMember {
    /** The epoch of a static member that has left, and whose partitions wait for its return. */
    static final int AWAY = -2;

    private static final byte LAYOUT = 1;

    public String id;
    public final @Nullable String instanceId;
    public @Nullable String rackId;
    public Group.Caller caller = new Group.Caller("", "");
    public int epoch;
    int previousEpoch;
    int rebalanceMillis;

    @Nullable
    Assignor assignor;

    public Set<String> topicNames = Set.of();

    /** Empty if it subscribes by name alone. */
    public String pattern = "";

    /** The topics that the pattern matches and its user may read. */
    Set<String> matchedNames = Set.of();

    /** What the assignor wants it to have. */
    public Set<PartitionKey> target = Set.of();

    /** What no other member may have now, with the epoch in which it got each. */
    final Map<PartitionKey, Integer> held = new TreeMap<>();

    /** Those of {@link #held} that it has been told to give up. */
    Set<PartitionKey> revoking = Set.of();

    /** Its last JoinGroup request, if it speaks the classic protocol. */
    public @Nullable Member classic;

    // The times are on the monotonic clock, and are not stored.
    long heardMillis;
    long matchDueMillis;
    long deadlineMillis = Long.MAX_VALUE;

    ModernMember(String id, @Nullable String instanceId) {
        this.id = id;
        this.instanceId = instanceId;
    }

    /** The partitions that it may read. */
    public Set<PartitionKey> assigned() {
        Set<PartitionKey> assigned = new TreeSet<>(held.keySet());
        assigned.removeAll(revoking);
        return assigned;
    }

    Stream<String> subscription() {
        return Stream.concat(topicNames.stream(), matchedNames.stream());
    }

    /** Starts the time in which it must give up partitions or join again, unless that is running. */
    void startDeadline(long nowMillis) {
        deadlineMillis = Math.min(deadlineMillis, nowMillis + rebalanceMillis);
    }

    public byte[] encode() {
        return Stored.encode(out -> {
            Stored.write(out.writeByte(LAYOUT), id);
            Stored.writeOptional(out, instanceId);
            Stored.writeOptional(out, rackId);
            Stored.write(out, caller.clientId());
            Stored.write(out, caller.host());
            out.writeInt(epoch).writeInt(previousEpoch).writeInt(rebalanceMillis);
            Stored.write(out, assignor == null ? "" : assignor.kafkaName);
            Stored.write(out, pattern);
            for (Set<String> names : List.of(topicNames, matchedNames)) {
                Stored.writeAll(out, new TreeSet<>(names), name -> Stored.write(out, name));
            }
            for (Set<PartitionKey> keys : List.of(target, revoking)) {
                Stored.writeAll(out, new TreeSet<>(keys), key -> write(out, key));
            }
            Stored.writeAll(
                    out, held.entrySet(), entry -> write(out, entry.getKey()).writeInt(entry.getValue()));
            if (classic != null) {
                classic.write(out);
            }
        });
    }

    public static ModernMember decode(byte[] value) {
        ByteBuf in = Unpooled.wrappedBuffer(value).skipBytes(1);
        ModernMember member = new ModernMember(Stored.text(in), Stored.optionalText(in));
        member.rackId = Stored.optionalText(in);
        member.caller = new Group.Caller(Stored.text(in), Stored.text(in));
        member.epoch = in.readInt();
        member.previousEpoch = in.readInt();
        member.rebalanceMillis = in.readInt();
        member.assignor = Assignor.named(Stored.text(in)).orElse(null);
        member.pattern = Stored.text(in);
        member.topicNames = Set.copyOf(Stored.list(in, () -> Stored.text(in)));
        member.matchedNames = Set.copyOf(Stored.list(in, () -> Stored.text(in)));
        member.target = new HashSet<>(Stored.list(in, () -> readKey(in)));
        member.revoking = new HashSet<>(Stored.list(in, () -> readKey(in)));
        for (int left = in.readInt(); left > 0; left--) {
            member.held.put(readKey(in), in.readInt());
        }
        member.classic = in.isReadable() ? Member.read(in, 0) : null;
        return member;
    }

    private static ByteBuf write(ByteBuf out, PartitionKey key) {
        return out.writeLong(key.logId()).writeInt(key.index());
    }

    private static PartitionKey readKey(ByteBuf in) {
        return new PartitionKey(in.readLong(), in.readInt());
    }
}
