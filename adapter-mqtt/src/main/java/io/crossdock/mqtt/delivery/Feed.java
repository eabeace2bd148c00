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
 * A consumer of a queue or a log that feeds one client's outbox. Owned by that client's loop. It refills its prefetch
 * once a turn.
 */
abstract class Feed implements Receiver {

    final Peer peer;
    final Outbox outbox;

    final CreditWindow window;
    private final int prefetch;
    private boolean refillDue;
    boolean wasEnded;

    Feed(Peer peer, Outbox outbox, int prefetch) {
        this.peer = peer;
        this.outbox = outbox;
        this.prefetch = prefetch;
        window = new CreditWindow(peer.session(), this, outbox::isPaused);
    }

    /** Hands a delivery to the outbox, or settles it. Throws a refusal if the message cannot be converted. */
    abstract void offer(Delivery delivery, Message message);

    /** The settlement for an acknowledgement with an error code, which still ends the delivery (4.4). */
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

    /** An MQTT server cannot end a single subscription, so it disconnects the client. */
    @Override
    public final void ended(Refusal why) {
        wasEnded = true;
        peer.disconnect(ReasonCode.ADMINISTRATIVE_ACTION, why.detail());
    }

    void settle(Delivery delivery, Settlement settlement) {
        delivery.settle(settlement);
        settled();
    }

    /** The client sent the PUBREC. The PUBREL waits for the result. */
    Future<?> received(Delivery delivery) {
        Future<?> accepted = delivery.settleAndConfirm(Settlement.ACCEPT);
        settled();
        return accepted;
    }

    void settled() {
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
