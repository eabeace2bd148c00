package io.crossdock.mqtt.delivery;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.mqtt.codec.Packet;
import io.crossdock.mqtt.codec.PacketType;
import io.crossdock.mqtt.codec.WireMessage;
import io.crossdock.mqtt.store.FeedSubscription;
import io.crossdock.mqtt.store.StoredSession;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The queue of a persistent session, and the topic subscriptions that fill it.
 *
 * <p>A delivery's packet id follows from its place in the queue, so a repeat has the same id with nothing stored for it.
 * At QoS 2 the PUBREC removes the message and stores that a PUBREL is owed, in one transaction, before the PUBREL is
 * sent: the client never gets the message again after it has forgotten the id.
 */
final class SessionFeed extends Feed implements TopicSubscriptions {
    private final String name;
    private final SubscriptionIndex index = new SubscriptionIndex();

    /** Sent at QoS 2 on an earlier connection, so the client may be holding their ids. */
    private final TreeSet<Long> unreceived;

    /** Redelivered from {@link #unreceived}, and maybe not sent yet on this connection. */
    private final Set<Long> repeated = new HashSet<>();

    private final Set<Future<?>> writes = new HashSet<>();
    private final SessionWrites steps;
    private List<Long> released;
    private boolean opened;
    private @Nullable Handovers handovers;

    SessionFeed(Peer peer, Outbox outbox, StoredSession stored) {
        super(peer, outbox, outbox.window());
        name = stored.name();
        steps = new SessionWrites(peer.session());
        unreceived = new TreeSet<>(stored.unreceivedSequences());
        released = stored.releasedSequences();
    }

    static int packetId(long sequence) {
        return Math.floorMod(sequence, Outbox.LAST_FIXED_ID) + 1;
    }

    Future<Void> open(QueueSpec queue) {
        queue.subscriptions().forEach(index::put);
        outbox.persist(this);
        return window.open(ConsumerSource.queue(name, ConsumerOptions.DEFAULT.withCreate(false)))
                .onSuccess(attached -> opened = true);
    }

    boolean isIntact() {
        return opened && !wasEnded;
    }

    @Override
    void begin() {
        released.forEach(sequence -> outbox.release(packetId(sequence)));
        released = List.of();
        super.begin();
    }

    @Override
    public Future<Void> subscribe(Subscription subscription, Packet.RetainHandling retainHandling) {
        // Indexed first, since its messages can arrive before the answer does.
        Subscription replaced = index.put(subscription);
        return queues().subscribe(name, subscription, retainHandling.sendsRetained(replaced == null))
                .onFailure(ignored -> {
                    index.remove(subscription.id());
                    if (replaced != null) {
                        index.put(replaced);
                    }
                })
                .mapEmpty();
    }

    @Override
    public Future<Boolean> unsubscribe(String id) {
        return queues().unsubscribe(name, id).onSuccess(ignored -> index.remove(id));
    }

    @Override
    void offer(Delivery delivery, Message message) {
        boolean heldByClient = resolveUnreceived(delivery.sequence());
        Handovers.Handed handed = Handovers.unwrap(message);
        if (handed != null) {
            offer(delivery, handed, heldByClient);
            return;
        }
        List<Subscription> matched = index.match(message, peer.session());
        if (matched.isEmpty() && !heldByClient && !delivery.redelivered()) {
            // The client has unsubscribed since. Only deliveries that have begun must be completed (3.10.4).
            peer.counters().droppedUnsubscribed().increment();
            settle(delivery, Settlement.ACCEPT);
            return;
        }
        long tag = matched.isEmpty() ? SubscriptionTags.of(1, false, 0) : SubscriptionTags.merge(matched);
        int flags = SubscriptionTags.flags(tag, message);
        if (heldByClient) {
            flags = 2 << 1 | (flags & PacketType.RETAIN_FLAG);
        }
        if (flags >> 1 != 0 && (heldByClient || delivery.redelivered())) {
            flags |= PacketType.DUP_FLAG;
        }
        WireMessage wire = Outbox.checked(WireMessage.of(message));
        outbox.deliver(wire, flags, SubscriptionTags.ids(tag, matched), new Outbox.Source(this, delivery));
    }

    /** A queue's message that the client refuses cannot go back there, so it becomes a dead letter. */
    private void offer(Delivery delivery, Handovers.Handed handed, boolean heldByClient) {
        FeedSubscription from = handed.subscription();
        int flags = NamedFeed.flags(from, handed.message())
                | (heldByClient || delivery.redelivered() ? PacketType.DUP_FLAG : 0);
        Outbox.Source source = new Outbox.Source(
                this, delivery, from.isShare() ? null : Settlement.undeliverable("the MQTT consumer refused it"));
        outbox.deliver(NamedFeed.wire(from, handed.message()), flags, SubscriptionTags.ids(from.tag()), source);
    }

    Handovers handovers() {
        handovers = handovers != null ? handovers : new Handovers(this);
        return handovers;
    }

    @Override
    void settled() {
        super.settled();
        if (handovers != null) {
            handovers.progressed();
        }
    }

    /**
     * Returns whether the client may already hold this delivery's packet id. Older such deliveries that did not come
     * back have expired or been dropped; they get a PUBREL, or the client would take a later message with the same id
     * for a repeat.
     */
    private boolean resolveUnreceived(long sequence) {
        while (!unreceived.isEmpty() && unreceived.first() < sequence) {
            long gone = unreceived.first();
            unreceived.remove(gone);
            outbox.releaseAfter(packetId(gone), tracked(steps.store(releaseOwed(gone))));
        }
        return unreceived.remove(sequence) && repeated.add(sequence);
    }

    @Override
    Future<?> received(Delivery delivery) {
        repeated.remove(delivery.sequence());
        Future<?> stored = tracked(steps.acceptAndStore(delivery, releaseOwed(delivery.sequence())));
        settled();
        return stored;
    }

    /** The client sent the PUBCOMP. */
    Future<Void> completed(int packetId) {
        return tracked(steps.storeLater(StateChange.remove(name, StoredSession.RELEASED_KEY + packetId)));
    }

    /** A delivery waits, perhaps for a packet id or a place in the window that is free once its PUBCOMP is stored. */
    void storeCompletions() {
        steps.hurry();
    }

    @Override
    void settle(Delivery delivery, Settlement settlement) {
        repeated.remove(delivery.sequence());
        super.settle(delivery, settlement);
    }

    List<Long> unreceivedSequences() {
        Set<Long> all = new TreeSet<>(unreceived);
        all.addAll(repeated);
        all.addAll(outbox.unreceivedSequences());
        return List.copyOf(all);
    }

    @Override
    Future<Void> close(Settlement inFlight) {
        steps.flush();
        List<Future<?>> all = new ArrayList<>(writes);
        if (handovers != null) {
            all.add(handovers.close());
        }
        all.add(super.close(inFlight));
        return Futures.settled(all);
    }

    private StateChange releaseOwed(long sequence) {
        byte[] value = ByteBuffer.allocate(Long.BYTES).putLong(sequence).array();
        return StateChange.put(name, StoredSession.RELEASED_KEY + packetId(sequence), value);
    }

    private <T> Future<T> tracked(Future<T> write) {
        return writes.add(write) ? write.onComplete(ignored -> writes.remove(write)) : write;
    }

    private Queues queues() {
        return peer.session().queues();
    }
}
