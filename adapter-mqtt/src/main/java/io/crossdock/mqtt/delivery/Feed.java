package io.crossdock.mqtt.delivery;

import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.mqtt.codec.ReasonCode;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/**
 * A consumer of a queue or a log that feeds one client's outbox. Owned by that client's loop. It keeps a fixed amount of
 * credit in play, and gives back once a turn what the settled deliveries used.
 */
abstract class Feed implements Receiver {
    private static final Settlement TOO_LARGE =
            Settlement.undeliverable("it is larger than the MQTT consumer's Maximum Packet Size");

    final Peer peer;
    final Outbox outbox;

    private final int credit;
    private @Nullable Consumer consumer;
    private int unsettled;
    private int creditOwed;
    private boolean cancelled;
    private boolean closed;

    Feed(Peer peer, Outbox outbox, int credit) {
        this.peer = peer;
        this.outbox = outbox;
        this.credit = credit;
    }

    /** Hands a delivery to the outbox, or settles it. Throws a refusal if the message cannot be converted. */
    abstract void offer(Delivery delivery, Message message);

    /** For a message above the client's Maximum Packet Size, which must not be sent to it (3.1.2.11.4). */
    final Settlement whenTooLarge() {
        return TOO_LARGE;
    }

    /** For an acknowledgement with an error code, which MQTT treats as any other (4.4). */
    Settlement whenRefused() {
        peer.counters().droppedRefused().increment();
        return Settlement.ACCEPT;
    }

    final Future<Void> attach(Future<Consumer> opening) {
        return opening.compose(opened -> {
            consumer = opened;
            return closed ? opened.close(Settlement.RELEASE) : Futures.done();
        });
    }

    /** Lets deliveries begin. */
    void begin() {
        if (consumer != null && !closed) {
            consumer.pause(outbox.isPaused());
            consumer.grant(credit);
        }
    }

    public final void pause(boolean paused) {
        if (consumer != null && !closed) {
            consumer.pause(paused);
        }
    }

    @Override
    public final void deliver(Delivery delivery, Message message) {
        unsettled++;
        if (cancelled) {
            settle(delivery, Settlement.RELEASE);
            return;
        }
        try {
            offer(delivery, message);
        } catch (Refusal refusal) {
            peer.counters().droppedUnconvertible().increment();
            settle(delivery, Settlement.undeliverable("it cannot be converted to MQTT: " + refusal.detail()));
        }
    }

    /** MQTT cannot end one subscription, so the client learns of it by losing its connection. */
    @Override
    public final void ended(Refusal why) {
        closed = true;
        if (!cancelled) {
            peer.disconnect(ReasonCode.ADMINISTRATIVE_ACTION, why.detail());
        }
    }

    void settle(Delivery delivery, Settlement settlement) {
        delivery.settle(settlement);
        settled();
    }

    final void settled() {
        unsettled--;
        if (cancelled) {
            closeIfSettled();
        } else if (creditOwed++ == 0) {
            peer.connection().loop().execute(this::returnCredit);
        }
    }

    private void returnCredit() {
        int batch = creditOwed;
        creditOwed = 0;
        if (consumer != null && !cancelled && !closed) {
            consumer.grant(batch);
        }
    }

    /** Ends deliveries. Those in flight can still be acknowledged (3.10.4). */
    final Future<Void> cancel() {
        cancelled = true;
        Future<Void> stopped = consumer == null || closed ? Futures.done() : consumer.cancel();
        outbox.withdraw(this);
        return stopped.onComplete(ignored -> closeIfSettled());
    }

    Future<Void> close(Settlement inFlight) {
        boolean wasOpen = !closed;
        closed = true;
        return wasOpen && consumer != null ? consumer.close(inFlight) : Futures.done();
    }

    private void closeIfSettled() {
        if (unsettled == 0 && !closed) {
            close(Settlement.RELEASE);
        }
    }
}
