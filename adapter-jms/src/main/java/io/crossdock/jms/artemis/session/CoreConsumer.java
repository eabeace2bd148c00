package io.crossdock.jms.artemis.session;

import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.jms.artemis.codec.CoreMessage;
import io.crossdock.jms.artemis.codec.CoreOutbound;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.DisconnectConsumerMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionCreateConsumerMessage;
import org.jspecify.annotations.Nullable;

/**
 * A consumer or a browser. The client gives credit in bytes and the broker takes it in messages, so it is converted by
 * their recent size. What arrives beyond the credit waits here, and the consumer is paused meanwhile.
 */
final class CoreConsumer implements Receiver {
    private static final long MAX_CREDIT = 1_000;
    private static final long UNLIMITED = Long.MAX_VALUE / 2;

    private record Waiting(Delivery delivery, Message message, Memory.Charge charge) {}

    /** It keeps its message only if its source would not deliver that again. */
    private record Sent(
            Delivery delivery,
            long expiresAtMillis,
            @Nullable Waiting kept) {}

    private final Peer peer;
    private final Channel channel;
    private final long id;
    private final QueueCommands.Feed feed;
    private final boolean browser;
    private final boolean preAcknowledge;
    private final CreditWindow window;
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();
    private final Map<Long, Sent> unacknowledged = new LinkedHashMap<>();
    private long lastMessageId;
    private long creditBytes;
    private long typicalBytes = 1_024;
    private boolean started;
    private boolean forced;
    private boolean flowing;

    CoreConsumer(
            Peer peer,
            Channel channel,
            SessionCreateConsumerMessage request,
            QueueCommands.Feed feed,
            boolean preAcknowledge) {
        this.peer = peer;
        this.channel = channel;
        this.feed = feed;
        this.preAcknowledge = preAcknowledge;
        id = request.getID();
        browser = request.isBrowseOnly();
        window = new CreditWindow(peer.broker, this, () -> !waiting.isEmpty() || !peer.socket.isWritable());
    }

    Future<Void> open() {
        return window.open(feed.source());
    }

    /** A browser works in a session that is stopped. */
    void setStarted(boolean value) {
        started = value || browser;
        if (started) {
            flow();
        } else {
            revoke();
        }
    }

    /** Zero takes all credit back, and -1 ends the counting. */
    void grant(int bytes) {
        if (bytes == 0) {
            creditBytes = 0;
            revoke();
        } else {
            creditBytes = bytes < 0 ? UNLIMITED : Math.min(UNLIMITED, creditBytes + bytes);
            flow();
        }
    }

    private Future<Void> revoke() {
        return window.revoke().andThen(revoked -> {
            if (feed.replays() && (!started || creditBytes <= 0)) {
                releaseWaiting();
            }
            flow();
        });
    }

    private void releaseWaiting() {
        for (Waiting each : waiting) {
            each.charge().release();
            each.delivery().settle(Settlement.RELEASE);
        }
        waiting.clear();
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        window.release();
        if (waiting.isEmpty() && maySend()) {
            send(delivery, message);
        } else {
            waiting.add(hold(delivery, message));
        }
        flow();
    }

    private Waiting hold(Delivery delivery, Message message) {
        return new Waiting(delivery, message, peer.broker.memory().holdOutput(message, message.sizeBytes()));
    }

    private boolean maySend() {
        return started && (creditBytes > 0 || forced);
    }

    /** A grant can deliver at once, which calls this again. */
    void flow() {
        if (flowing) {
            return;
        }
        flowing = true;
        while (!waiting.isEmpty() && maySend()) {
            Waiting next = waiting.remove();
            next.charge().release();
            send(next.delivery(), next.message());
        }
        flowing = false;
        window.updatePause();
        if (waiting.isEmpty() && started && creditBytes > 0) {
            window.stream(Math.max(1, Math.min(MAX_CREDIT, creditBytes / typicalBytes)));
        }
    }

    private void send(Delivery delivery, Message message) {
        CoreMessage out;
        try {
            out = CoreOutbound.build(peer.server.format, message, delivery, feed.shown(), feed.place());
            peer.server.host.conversions().delivered(CoreOutbound.MAPPING, message);
        } catch (Refusal refusal) {
            delivery.settle(Settlement.undeliverable("cannot be converted for Artemis's client: " + refusal.detail()));
            return;
        }
        int sizeBytes = channel.deliver(
                id, ++lastMessageId, out, 1 + Math.max(delivery.failures(), delivery.redelivered() ? 1 : 0));
        creditBytes -= sizeBytes;
        typicalBytes = Math.max(sizeBytes, (7 * typicalBytes + sizeBytes) / 8);
        forced = false;
        if (preAcknowledge) {
            delivery.settle(Settlement.ACCEPT);
        } else if (!browser) {
            boolean kept = !feed.replays() && creditBytes < UNLIMITED / 2;
            unacknowledged.put(
                    lastMessageId,
                    new Sent(
                            delivery,
                            message.expiresAtMillis(),
                            kept ? new Waiting(delivery, message, () -> {}) : null));
        }
    }

    /**
     * Sends what is there now, and then a mark that ends the client's wait. The client's credit can arrive after this request,
     * so one message goes even without any.
     */
    void force(long sequence) {
        forced = creditBytes <= 0 && (browser || lastMessageId > 0);
        flow();
        Future<Void> drained = Futures.done();
        if (maySend() && waiting.isEmpty()) {
            window.allow(1);
            drained = window.drain();
        }
        drained.onComplete(done -> {
            forced = false;
            channel.deliver(id, -1, CoreOutbound.endOfDeliveries(sequence), 0);
            flow();
        });
    }

    /** Without a transaction, the result completes once the acknowledgements are synced if the client waits for that. */
    Future<?> acknowledge(long messageId, boolean alone, @Nullable Work work, boolean confirmed) {
        List<Future<Void>> syncs = new ArrayList<>(0);
        if (alone) {
            accept(unacknowledged.remove(messageId), work, confirmed ? syncs : null);
        } else {
            for (Iterator<Map.Entry<Long, Sent>> all = unacknowledged.entrySet().iterator(); all.hasNext(); ) {
                Map.Entry<Long, Sent> next = all.next();
                if (next.getKey() > messageId) {
                    break;
                }
                Sent sent = next.getValue();
                all.remove();
                accept(sent, work, confirmed ? syncs : null);
            }
        }
        return syncs.isEmpty() ? Futures.done() : Future.all(syncs);
    }

    private static void accept(@Nullable Sent sent, @Nullable Work work, @Nullable List<Future<Void>> syncs) {
        if (sent == null) {
            return;
        } else if (work != null) {
            work.accept(sent.delivery());
        } else if (syncs != null) {
            syncs.add(sent.delivery().settleAndConfirm(Settlement.ACCEPT));
        } else {
            sent.delivery().settle(Settlement.ACCEPT);
        }
    }

    /** The queue expires it by the broker's clock. If the client's runs ahead, counting attempts ends the loop. */
    void expired(long messageId) {
        Sent sent = unacknowledged.remove(messageId);
        if (sent != null) {
            sent.delivery()
                    .settle(
                            sent.expiresAtMillis() <= peer.broker.loop().nowMillis()
                                    ? Settlement.RELEASE
                                    : new Settlement(Settlement.Kind.FAIL, "it had expired by its consumer's clock"));
        }
    }

    /** Counts an attempt for the message that a listener was handling when it failed. */
    Future<?> failOldest() {
        Iterator<Sent> all = unacknowledged.values().iterator();
        if (!feed.replays() || !all.hasNext()) {
            return Futures.done();
        }
        Sent oldest = all.next();
        all.remove();
        return oldest.delivery().settleAndConfirm(Settlement.FAIL).otherwiseEmpty();
    }

    /** The client has emptied its buffer for a rollback, so all that it held is to be sent again. */
    Future<Void> takeBack() {
        return revoke().andThen(revoked -> {
            List<Sent> sent = new ArrayList<>(unacknowledged.values());
            unacknowledged.clear();
            sent.forEach(each -> each.delivery().settle(Settlement.RELEASE));
            Collections.reverse(sent);
            sent.stream().map(Sent::kept).filter(Objects::nonNull).forEach(waiting::addFirst);
        });
    }

    /** A client that may reconnect makes its consumers again then, so a failure that can pass ends its socket. */
    @Override
    public void ended(Refusal why) {
        if (why.reason() == Reason.UNAVAILABLE) {
            peer.socket.close(why.detail());
        } else {
            channel.send(new DisconnectConsumerMessage(id));
        }
    }

    Future<Void> close(Ending ending) {
        started = false;
        window.cancel();
        releaseWaiting();
        if (ending == Ending.LOST) {
            failOldest();
        }
        unacknowledged.clear();
        return window.close(ending == Ending.CLOSED ? Settlement.RELEASE : Settlement.REQUEUE);
    }
}
