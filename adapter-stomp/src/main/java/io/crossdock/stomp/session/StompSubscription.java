package io.crossdock.stomp.session;

import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.api.Transaction;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.stomp.codec.Frame;
import io.crossdock.stomp.codec.Version;
import io.crossdock.stomp.message.Destination;
import io.crossdock.stomp.message.Outbound;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One subscription: sends its messages, and keeps those that await an ACK. */
final class StompSubscription implements Receiver {
    private static final int OWN_BYTES = 1_000;

    private enum Ack {
        AUTO,
        CUMULATIVE,
        INDIVIDUAL
    }

    private static final class Sent {
        final Delivery delivery;
        boolean prefetched = true;

        Sent(Delivery delivery) {
            this.delivery = delivery;
        }
    }

    final String id;
    final long number;
    private final Peer peer;
    private final String idPrefix;
    private final Ack ack;
    private final long prefetch;
    private final boolean browser;

    /** What receivers of one queue are shown, whichever way a message came into it. */
    private final @Nullable String queue;

    private final CreditWindow window;
    private final TreeMap<Long, Sent> unacknowledged = new TreeMap<>();
    private long sent;
    private boolean closed;

    StompSubscription(Peer peer, Frame frame, String id, long number, String idPrefix) {
        this.peer = peer;
        this.id = id;
        this.number = number;
        this.idPrefix = idPrefix;
        ack = switch (Objects.requireNonNullElse(frame.header("ack"), "auto")) {
            case "auto" -> Ack.AUTO;
            case "client" -> Ack.CUMULATIVE;
            case "client-individual" -> Ack.INDIVIDUAL;
            default -> throw Refusal.invalid("ack must be auto, client or client-individual");
        };
        long asked = frame.number(0, "prefetch-count", "activemq.prefetchSize");
        prefetch = asked > 0 ? Math.min(asked, Integer.MAX_VALUE) : peer.prefetch();
        browser = frame.flag("browser");
        String destination = frame.required("destination");
        queue = destination.matches("/(temp-queue|temp-topic|queue|amq/queue)/[^*>,]*") ? destination : null;
        peer.broker().memory().holdState("subscription", OWN_BYTES + 2L * id.length());
        window =
                new CreditWindow(peer.broker(), this, () -> !peer.out().socket().isWritable());
    }

    Future<Void> open(ConsumerSource source) {
        return window.open(source);
    }

    void start() {
        window.fill(prefetch, prefetch / 8 + 1);
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        if (!peer.out().socket().isOpen()) {
            delivery.settle(Settlement.RELEASE);
            return;
        }
        Outbound encoded;
        try {
            encoded = Outbound.of(message, peer.out().version());
            peer.host().conversions().delivered(Outbound.MAPPING, message);
        } catch (Refusal refusal) {
            done(delivery, Settlement.undeliverable("cannot be converted to STOMP: " + refusal.detail()));
            return;
        }
        String messageId = idPrefix + ++sent;
        boolean awaited = ack != Ack.AUTO;
        peer.out()
                .write(
                        "MESSAGE",
                        encoded.headers(),
                        encoded.body(),
                        "subscription",
                        id,
                        "destination",
                        queue != null ? queue : Destination.spell(message.address()),
                        "message-id",
                        messageId,
                        "ack",
                        awaited && peer.out().version() == Version.V1_2 ? messageId : null,
                        "redelivered",
                        delivery.redelivered() ? "true" : null,
                        "x-delivery-count",
                        delivery.failures() > 0 ? Integer.toString(delivery.failures()) : null);
        if (awaited) {
            unacknowledged.put(sent, new Sent(delivery));
        } else {
            done(delivery, Settlement.ACCEPT);
        }
    }

    private void done(Delivery delivery, Settlement settlement) {
        delivery.settle(settlement);
        window.release();
        if (window.credit() <= prefetch / 2) {
            start();
        }
    }

    /** The messages that an acknowledgement covers, which no longer count against the prefetch. */
    private NavigableMap<Long, Sent> covered(long last) {
        NavigableMap<Long, Sent> covered = unacknowledged.subMap(ack == Ack.CUMULATIVE ? 0 : last, true, last, true);
        for (Sent each : covered.descendingMap().values()) {
            if (!each.prefetched) {
                break;
            }
            each.prefetched = false;
            window.release();
        }
        return covered;
    }

    Future<?> settle(long last, Settlement settlement, boolean confirmed) {
        NavigableMap<Long, Sent> covered = covered(last);
        List<Future<Void>> syncs = new ArrayList<>(0);
        for (Sent each : covered.values()) {
            if (confirmed) {
                syncs.add(each.delivery.settleAndConfirm(settlement));
            } else {
                each.delivery.settle(settlement);
            }
        }
        covered.clear();
        start();
        return syncs.isEmpty() ? Futures.done() : Future.all(syncs);
    }

    /** The result puts them into a transaction that is about to commit. It is empty if the acknowledgement covers nothing. */
    Optional<Consumer<Transaction>> settleLater(long last, Settlement settlement) {
        boolean any = !covered(last).isEmpty();
        start();
        return !any
                ? Optional.empty()
                : Optional.of(transaction -> {
                    if (closed) {
                        throw Refusal.gone(
                                "the transaction acknowledges messages that went back when their subscription ended");
                    }
                    NavigableMap<Long, Sent> covered = covered(last);
                    covered.values().forEach(each -> transaction.settle(each.delivery, settlement));
                    covered.clear();
                });
    }

    @Override
    public void browsed() {
        if (browser) {
            peer.out()
                    .write(
                            "MESSAGE",
                            "subscription",
                            id,
                            "destination",
                            queue,
                            "message-id",
                            idPrefix + "0",
                            "browser",
                            "end");
        }
    }

    @Override
    public void ended(Refusal why) {
        peer.fail(why.within("the subscription " + Text.quote(id) + " has ended"), null);
    }

    void writable() {
        window.updatePause();
    }

    /** Of a lost connection's messages only the oldest counts an attempt, since one that kills its consumer soon is that. */
    Future<Void> close(boolean lost) {
        closed = true;
        peer.broker().memory().holdState("subscription", -OWN_BYTES - 2L * id.length());
        window.cancel();
        if (lost && !unacknowledged.isEmpty()) {
            unacknowledged.firstEntry().getValue().delivery.settle(Settlement.FAIL);
        }
        unacknowledged.clear();
        return window.close(Settlement.REQUEUE);
    }
}
