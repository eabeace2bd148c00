package io.crossdock.mqtt.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.Will;
import io.crossdock.mqtt.config.MqttOptions;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A session as it is stored: one group of core's state store, named like the session's queue.
 *
 * <pre>
 * session     format (1), persistent (1), expiry seconds (4), disconnected at (8), count (4), sequences (8 each), owner
 * will        see {@link Will}
 * in/ID       empty: a QoS 2 publish that was taken, until its PUBREL
 * out/ID      sequence (8): a QoS 2 delivery that the client has received, until its PUBCOMP
 * feed/FILTER see {@link FeedSubscription}
 * </pre>
 *
 * Subscriptions to topics are stored with the queue.
 *
 * @param disconnectedAtMillis zero while the client is connected
 * @param unreceivedSequences QoS 2 deliveries that had been sent, with no PUBREC yet, when the client disconnected
 * @param entries the group as it was loaded
 */
public record StoredSession(
        String clientId,
        String owner,
        boolean persistent,
        long expirySeconds,
        long disconnectedAtMillis,
        @Nullable Will will,
        List<Long> unreceivedSequences,
        Map<String, byte[]> entries) {
    static final String PREFIX = TopicNames.SESSION_PREFIX;
    static final String WILL_KEY = "will";
    public static final String RECEIVED_KEY = "in/";
    public static final String RELEASED_KEY = "out/";
    public static final String FEED_KEY = "feed/";

    private static final String SESSION_KEY = "session";
    private static final int FORMAT = 1;

    public static String name(String clientId) {
        return PREFIX + clientId;
    }

    public static StoredSession connected(
            String clientId, String owner, boolean persistent, long expirySeconds, @Nullable Will will) {
        return new StoredSession(clientId, owner, persistent, expirySeconds, 0, will, List.of(), Map.of());
    }

    static Optional<StoredSession> parse(String clientId, Map<String, byte[]> entries) {
        byte[] session = entries.get(SESSION_KEY);
        if (session == null) {
            return Optional.empty();
        }
        ByteBuf in = Unpooled.wrappedBuffer(session);
        if (in.readByte() != FORMAT) {
            throw Refusal.unsupported("MQTT session " + Text.quote(clientId) + " has a newer format");
        }
        boolean persistent = in.readBoolean();
        long expirySeconds = in.readUnsignedInt();
        long disconnectedAtMillis = in.readLong();
        List<Long> unreceived = readLongs(in);
        byte[] will = entries.get(WILL_KEY);
        String user = in.toString(UTF_8);
        Will restored = will == null ? null : Will.restore(will);
        return Optional.of(new StoredSession(
                clientId, user, persistent, expirySeconds, disconnectedAtMillis, restored, unreceived, entries));
    }

    static List<Long> readLongs(ByteBuf in) {
        List<Long> values = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            values.add(in.readLong());
        }
        return values;
    }

    static void writeLongs(ByteBuf out, List<Long> values) {
        out.writeInt(values.size());
        values.forEach(out::writeLong);
    }

    public String name() {
        return name(clientId);
    }

    boolean isConnected() {
        return disconnectedAtMillis == 0;
    }

    public StoredSession disconnected(
            long atMillis, long newExpirySeconds, @Nullable Will newWill, List<Long> unreceived) {
        return new StoredSession(clientId, owner, persistent, newExpirySeconds, atMillis, newWill, unreceived, entries);
    }

    /**
     * Call it under the session's lock. A session that is still stored as connected lost its node, and counts as
     * disconnected from now.
     */
    public StoredSession abandoned(long nowMillis) {
        return isConnected() ? disconnected(nowMillis, expirySeconds, will, List.of()) : this;
    }

    StoredSession withoutWill() {
        return disconnected(disconnectedAtMillis, expirySeconds, null, unreceivedSequences);
    }

    public long expiresAtMillis() {
        return isConnected() || expirySeconds == MqttOptions.NEVER_SECONDS
                ? Long.MAX_VALUE
                : disconnectedAtMillis + expirySeconds * 1_000;
    }

    /** After its delay, or at the end of the session if that comes first (3.1.3.2.2). */
    long willDueAtMillis() {
        return will == null || isConnected()
                ? Long.MAX_VALUE
                : Math.min(expiresAtMillis(), disconnectedAtMillis + will.delaySeconds() * 1_000);
    }

    /** Writes the session and its will, and leaves the other entries as they are. */
    List<StateChange> changes() {
        ByteBuf out = Unpooled.buffer(64)
                .writeByte(FORMAT)
                .writeBoolean(persistent)
                .writeInt((int) expirySeconds)
                .writeLong(disconnectedAtMillis);
        writeLongs(out, unreceivedSequences);
        out.writeCharSequence(owner, UTF_8);
        return List.of(
                StateChange.put(name(), SESSION_KEY, ByteBufUtil.getBytes(out)),
                new StateChange(name(), WILL_KEY, will == null ? null : will.stored()));
    }

    public List<Integer> receivedPacketIds() {
        return under(RECEIVED_KEY).keySet().stream().map(Integer::valueOf).toList();
    }

    /** In the order of delivery, in which their PUBRELs are sent again (4.6). */
    public List<Long> releasedSequences() {
        return under(RELEASED_KEY).values().stream()
                .map(value -> ByteBuffer.wrap(value).getLong())
                .sorted()
                .toList();
    }

    public List<FeedSubscription> feeds() {
        return under(FEED_KEY).entrySet().stream()
                .map(entry -> FeedSubscription.parse(entry.getKey(), entry.getValue()))
                .toList();
    }

    private Map<String, byte[]> under(String prefix) {
        return entries.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(prefix))
                .collect(Collectors.toMap(entry -> entry.getKey().substring(prefix.length()), Map.Entry::getValue));
    }
}
