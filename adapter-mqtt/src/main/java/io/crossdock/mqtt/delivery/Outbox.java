package io.crossdock.mqtt.delivery;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.Delivery;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Quantities;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.mqtt.codec.Fields;
import io.crossdock.mqtt.codec.MqttMappings;
import io.crossdock.mqtt.codec.Packet;
import io.crossdock.mqtt.codec.PacketEncoder;
import io.crossdock.mqtt.codec.PacketType;
import io.crossdock.mqtt.codec.ReasonCode;
import io.crossdock.mqtt.codec.Violation;
import io.crossdock.mqtt.codec.WireMessage;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Sends messages to one client in order, within its window of unacknowledged deliveries. Owned by its loop.
 *
 * <p>Messages that cannot be sent yet wait here. Queues and logs are paused well before this buffer is full. Live
 * messages cannot be paused: once it is full, QoS 0 is dropped and a higher QoS disconnects the client.
 *
 * <p>Packet ids up to {@link #LAST_FIXED_ID} belong to the {@link SessionFeed}; the outbox hands out the others.
 */
public final class Outbox implements LiveSubscriber.Sink {
    public static final int LAST_FIXED_ID = 32_768;

    private static final int LAST_ID = 65_535;
    private static final int WAITING_OVERHEAD_BYTES = 256;
    private static final long PAUSE_BYTES = 1 << 20;

    /** A message above the client's Maximum Packet Size must not be sent to it (3.1.2.11.4). */
    private static final Settlement TOO_LARGE =
            Settlement.undeliverable("it is larger than the MQTT consumer's Maximum Packet Size");

    /** A delivery from a queue or a log, and the feed that settles it. */
    record Source(Feed feed, Delivery delivery, @Nullable Settlement ifRefused) {
        Source(Feed feed, Delivery delivery) {
            this(feed, delivery, null);
        }

        Settlement whenRefused() {
            return ifRefused != null ? ifRefused : feed.whenRefused();
        }
    }

    private record Waiting(
            WireMessage message,
            int flags,
            int[] subscriptionIds,
            @Nullable Source source,
            Memory.Charge charge) {
        long sizeBytes() {
            return (long) message.sizeBytes() + WAITING_OVERHEAD_BYTES;
        }
    }

    /** A packet id in use, and the packet that the client owes for it, or null while the broker stores a step. */
    private record InFlight(
            @Nullable PacketType awaits, @Nullable Source source) {}

    private static final InFlight LIVE_QOS_1 = new InFlight(PacketType.PUBACK, null);
    private static final InFlight LIVE_QOS_2 = new InFlight(PacketType.PUBREC, null);
    private static final InFlight STORING = new InFlight(null, null);
    private static final InFlight RELEASED = new InFlight(PacketType.PUBCOMP, null);

    private final Peer peer;
    private final Connection connection;
    private final PacketEncoder encoder;
    private final int window;
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>(0);
    private final Map<Integer, InFlight> inFlight = new HashMap<>();
    private @Nullable Runnable pauseChanged;
    private @Nullable SessionFeed sessionFeed;
    private long waitingBytes;
    private long otherWaitingBytes;
    private int largestBacklogBytes;
    private boolean held = true;
    private boolean paused;
    private boolean closed;

    /**
     * Starts at random, so that a late acknowledgement from an earlier connection is unlikely to fit a new delivery.
     */
    private int lastId = ThreadLocalRandom.current().nextInt(LAST_FIXED_ID, LAST_ID);

    public Outbox(Peer peer, int window) {
        this.peer = peer;
        this.window = window;
        connection = peer.connection();
        encoder = peer.encoder();
    }

    int window() {
        return window;
    }

    boolean isPaused() {
        return paused;
    }

    void onPause(Runnable changed) {
        pauseChanged = changed;
    }

    void persist(SessionFeed feed) {
        sessionFeed = feed;
    }

    /** Null unless the session is persistent. */
    @Nullable
    SessionFeed sessionFeed() {
        return sessionFeed;
    }

    /** Lets messages that are held on their way here pause the feeds too. A negative figure takes them off. */
    void countAsWaiting(long sizeBytes) {
        otherWaitingBytes += sizeBytes;
        updatePause();
    }

    /** Keeps deliveries back, so that they follow the CONNACK or SUBACK that announces them. */
    void hold(boolean value) {
        held = value;
        sendWaiting();
    }

    @Override
    public void deliver(Message message, List<Subscription> matched) {
        if (closed) {
            return;
        }
        long tag = SubscriptionTags.merge(matched);
        int flags = SubscriptionTags.flags(tag, message);
        int[] subscriptionIds = SubscriptionTags.ids(tag, matched);
        WireMessage wire;
        try {
            wire = checked(WireMessage.of(message));
        } catch (Refusal refusal) {
            peer.counters().droppedUnconvertible().increment();
            return;
        }
        if (!held && waiting.isEmpty() && hasRoomFor(flags) && connection.isWritable()) {
            largestBacklogBytes = wire.payload().length;
            send(wire, flags, subscriptionIds, null);
        } else if (message.replayed() || admit(wire, flags)) {
            enqueue(wire, flags, subscriptionIds, null);
            hurryIfWaiting();
            updatePause();
        } else {
            AdminSession.of(peer.session())
                    .insight()
                    .traceDropped(message, "the subscriber is behind by limits.liveBuffer");
        }
    }

    /** Throws a refusal if escaping has made the topic too long for a PUBLISH. */
    static WireMessage checked(WireMessage message) {
        if (message.topic().utf8().length > Fields.MAX_STRING_BYTES) {
            throw Refusal.tooLarge("the topic is longer than MQTT's 65,535 bytes");
        }
        return message;
    }

    /** The largest message does not count, or one that is larger than the buffer would end a healthy subscriber. */
    private boolean admit(WireMessage message, int flags) {
        long limit = peer.options().liveBufferBytes();
        if (waitingBytes + connection.unsentBytes() - largestBacklogBytes <= limit) {
            largestBacklogBytes = Math.max(largestBacklogBytes, message.payload().length);
            return true;
        }
        if (qos(flags) == 0) {
            peer.counters().droppedForSlowClient().increment();
        } else {
            peer.counters().slowClientsDisconnected().increment();
            String detail = "the client is more than limits.liveBuffer (" + Quantities.size(limit) + ") behind";
            peer.hangup().disconnect(ReasonCode.QUOTA_EXCEEDED, CloseReason.LIMIT, detail);
        }
        return false;
    }

    void deliver(WireMessage message, int flags, int[] subscriptionIds, Source source) {
        if (closed) {
            source.delivery().settle(Settlement.RELEASE);
        } else {
            enqueue(message, flags, subscriptionIds, source);
            sendWaiting();
        }
    }

    /** A message waits here rather than in the connection's buffer, where each of its receivers would have a copy. */
    private void enqueue(WireMessage message, int flags, int[] subscriptionIds, @Nullable Source source) {
        Memory.Charge charge = connection
                .memory()
                .holdOutput(message.payload().length > 0 ? message.payload() : message, message.sizeBytes());
        Waiting next = new Waiting(message, flags, subscriptionIds, source, charge);
        waiting.add(next);
        waitingBytes += next.sizeBytes();
    }

    public void sendWaiting() {
        while (!held && !closed && !waiting.isEmpty() && canSend(waiting.element())) {
            Waiting next = waiting.remove();
            waitingBytes -= next.sizeBytes();
            if (isExpired(next)) {
                peer.counters().droppedExpired().increment();
                // The queue decides whether an expired message is dropped or dead-lettered.
                settle(next.source(), Settlement.RELEASE);
            } else {
                send(next.message(), next.flags(), next.subscriptionIds(), next.source());
            }
            next.charge().release();
        }
        hurryIfWaiting();
        updatePause();
    }

    private void hurryIfWaiting() {
        if (sessionFeed != null && !waiting.isEmpty()) {
            sessionFeed.storeCompletions();
        }
    }

    /** A delivery that has begun is completed, however old (3.3.2.3.3). */
    private boolean isExpired(Waiting next) {
        long expiresAtMillis = next.message().expiresAtMillis();
        return expiresAtMillis != 0
                && (next.flags() & PacketType.DUP_FLAG) == 0
                && expiresAtMillis <= connection.loop().nowMillis();
    }

    private boolean canSend(Waiting next) {
        if (!connection.isWritable() || (next.source() != null && !connection.isOpen())) {
            return false;
        }
        return hasRoomFor(next.flags()) && (qos(next.flags()) == 0 || !inFlight.containsKey(fixedId(next.source())));
    }

    private boolean hasRoomFor(int flags) {
        return qos(flags) == 0 || inFlight.size() < window;
    }

    private void send(WireMessage message, int flags, int[] subscriptionIds, @Nullable Source source) {
        int qos = qos(flags);
        int packetId = qos == 0 ? 0 : packetId(source);
        if (!encoder.publish(message, flags, packetId, subscriptionIds)) {
            peer.counters().droppedTooLarge().increment();
            settle(source, TOO_LARGE);
            return;
        }
        if (qos == 0) {
            settle(source, Settlement.ACCEPT);
        } else if (source == null) {
            inFlight.put(packetId, qos == 1 ? LIVE_QOS_1 : LIVE_QOS_2);
        } else {
            inFlight.put(packetId, new InFlight(qos == 1 ? PacketType.PUBACK : PacketType.PUBREC, source));
        }
        WireMessage.Losses losses = message.losses();
        if (losses != null) {
            boolean v5 = peer.encoder().isV5();
            String protocol = (v5 ? MqttMappings.V5 : MqttMappings.V3).protocol();
            peer.counters().conversions().count(losses.origin(), protocol, v5 ? losses.inV5() : losses.inV3());
        }
    }

    private static int fixedId(@Nullable Source source) {
        return source != null && source.feed() instanceof SessionFeed
                ? SessionFeed.packetId(source.delivery().sequence())
                : 0;
    }

    /** The window is smaller than the range, so there is always a free id. */
    private int packetId(@Nullable Source source) {
        int fixed = fixedId(source);
        if (fixed != 0) {
            return fixed;
        }
        do {
            lastId = lastId == LAST_ID ? LAST_FIXED_ID + 1 : lastId + 1;
        } while (inFlight.containsKey(lastId));
        return lastId;
    }

    /** Takes a PUBACK, PUBREC or PUBCOMP. An unknown one is ignored, since it may answer an earlier connection. */
    public void acknowledged(Packet.Ack ack) {
        int packetId = ack.packetId();
        InFlight sent = inFlight.get(packetId);
        if (sent != null
                && sent.awaits() != null
                && (sent.awaits() == PacketType.PUBACK) != (ack.type() == PacketType.PUBACK)) {
            throw Violation.protocolError("a " + ack.type() + " answers a delivery that awaits a " + sent.awaits());
        }
        if (sent == null || sent.awaits() != ack.type()) {
            if (ack.type() == PacketType.PUBREC && !ack.refused()) {
                answerStrayReceipt(packetId, sent);
            }
            return;
        }
        Source source = sent.source();
        if (ack.type() == PacketType.PUBREC && !ack.refused()) {
            if (source != null) {
                releaseAfter(packetId, source.feed().received(source.delivery()));
            } else {
                release(packetId);
            }
        } else if (ack.type() == PacketType.PUBCOMP && sessionFeed != null) {
            inFlight.put(packetId, STORING);
            sessionFeed.completed(packetId).onSuccess(ignored -> free(packetId)).onFailure(peer::fail);
            hurryIfWaiting();
        } else {
            if (source != null) {
                settle(source, ack.refused() ? source.whenRefused() : Settlement.ACCEPT);
            }
            free(packetId);
        }
    }

    /** A persistent session may be about to send that message again, and a PUBREL now would make it a new one. */
    private void answerStrayReceipt(int packetId, @Nullable InFlight sent) {
        if (sent != null && sent.awaits() == PacketType.PUBCOMP) {
            release(packetId);
        } else if (sent == null && sessionFeed == null) {
            encoder.ack(PacketType.PUBREL, packetId, ReasonCode.PACKET_IDENTIFIER_NOT_FOUND, null);
        }
    }

    /** Keeps the id in use, and sends its PUBREL once that step is stored. */
    void releaseAfter(int packetId, Future<?> stored) {
        inFlight.put(packetId, STORING);
        stored.onSuccess(ignored -> release(packetId)).onFailure(peer::fail);
    }

    void release(int packetId) {
        inFlight.put(packetId, RELEASED);
        encoder.ack(PacketType.PUBREL, packetId, ReasonCode.SUCCESS, null);
    }

    private void free(int packetId) {
        inFlight.remove(packetId);
        if (!waiting.isEmpty()) {
            sendWaiting();
        }
    }

    /** The sequences of the session's QoS 2 deliveries that were sent, and for which no PUBREC has come. */
    List<Long> unreceivedSequences() {
        List<Long> sequences = new ArrayList<>();
        for (InFlight sent : inFlight.values()) {
            if (sent.awaits() == PacketType.PUBREC && sent.source() != null) {
                sequences.add(sent.source().delivery().sequence());
            }
        }
        return sequences;
    }

    /** Gives back what a feed delivered and the client has not been sent. */
    void withdraw(Feed feed) {
        List<Waiting> withdrawn = waiting.stream()
                .filter(next -> next.source() != null && next.source().feed().equals(feed))
                .toList();
        waiting.removeIf(next -> next.source() != null && next.source().feed().equals(feed));
        for (Waiting next : withdrawn) {
            waitingBytes -= next.sizeBytes();
            next.charge().release();
            settle(next.source(), Settlement.RELEASE);
        }
        sendWaiting();
    }

    /** Releases what was never sent. Each feed settles its deliveries in flight when it closes. */
    public void close() {
        closed = true;
        for (Waiting next : waiting) {
            next.charge().release();
            if (next.source() != null) {
                next.source().delivery().settle(Settlement.RELEASE);
            }
        }
        waiting.clear();
        waitingBytes = 0;
    }

    private void updatePause() {
        long threshold = Math.min(PAUSE_BYTES, peer.options().liveBufferBytes() / 4);
        boolean pause = !connection.isWritable() || waitingBytes + otherWaitingBytes > threshold;
        if (pause != paused && !closed && pauseChanged != null) {
            paused = pause;
            pauseChanged.run();
        }
    }

    private static void settle(@Nullable Source source, Settlement settlement) {
        if (source != null) {
            source.feed().settle(source.delivery(), settlement);
        }
    }

    private static int qos(int flags) {
        return (flags >> 1) & 3;
    }
}
