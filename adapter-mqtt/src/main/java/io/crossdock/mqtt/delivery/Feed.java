package io.crossdock.mqtt.delivery;

import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.mqtt.codec.ReasonCode;
import io.vertx.core.Future;

/**
 * A consumer of a queue or a log that feeds one client's outbox. Owned by that client's loop. It keeps a fixed amount of
 * credit in play, and gives back once a turn what the settled deliveries used.
 */
abstract class Feed implements Receiver {
    private static final Settlement TOO_LARGE =
            Settlement.undeliverable("it is larger than the MQTT consumer's Maximum Packet Size");

    final Peer peer;
    final Outbox outbox;

    final CreditWindow window;
    private final int prefetch;
    private boolean refillDue;

    Feed(Peer peer, Outbox outbox, int prefetch) {
        this.peer = peer;
        this.outbox = outbox;
        this.prefetch = prefetch;
        window = new CreditWindow(peer.session(), this, outbox::isPaused);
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

    /** Lets deliveries begin. */
    void begin() {
        window.updatePause();
        window.fill(prefetch);
    }

    public final void updatePause() {
        window.updatePause();
    }

    @Override
    public final void deliver(Delivery delivery, Message message) {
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
        peer.disconnect(ReasonCode.ADMINISTRATIVE_ACTION, why.detail());
    }

    void settle(Delivery delivery, Settlement settlement) {
        delivery.settle(settlement);
        settled();
    }

    final void settled() {
        window.release();
        if (!refillDue) {
            refillDue = true;
            peer.connection().loop().execute(this::refill);
        }
    }

    private void refill() {
        refillDue = false;
        window.fill(prefetch);
    }

    /** Ends deliveries. Those in flight can still be acknowledged (3.10.4). */
    final Future<Void> cancel() {
        Future<Void> stopped = window.finish();
        outbox.withdraw(this);
        return stopped;
    }

    Future<Void> close(Settlement inFlight) {
        return window.close(inFlight);
    }
}
