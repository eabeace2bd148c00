package io.crossdock.jms.delivery;

import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.kit.CreditWindow;
import io.crossdock.jms.codec.Outbound;
import io.crossdock.jms.codec.Replies;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ConsumerControl;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.MessageAck;
import org.jspecify.annotations.Nullable;

/**
 * A consumer or a browser. With a prefetch, messages are pushed as the application takes them. With a prefetch of zero
 * the client pulls each one, and a dispatch without a message tells it that the time is up.
 */
public final class JmsConsumer {
    private enum Pull {
        NONE,
        /** Requested, but the credit of the previous pull is still being revoked. */
        ASKED,
        RUNNING
    }

    private final Peer peer;
    private final ConsumerInfo info;
    private final Sources sources;
    private final Unacknowledged unacknowledged = new Unacknowledged();
    private int prefetch;
    private Pull pull = Pull.NONE;
    private long pullTimeoutMillis;
    private Loop.@Nullable Timer pullTimer;
    private boolean droppingCredit;

    private boolean running;

    public JmsConsumer(Peer peer, ConsumerInfo info) {
        this.peer = peer;
        this.info = info;
        sources = new Sources(peer, this, info);
        prefetch = Math.max(0, info.getPrefetchSize());
    }

    public Future<Void> open() {
        return Futures.attempt(sources::open).onSuccess(opened -> {
            running = true;
            refill();
            checkBrowsed();
        });
    }

    /** After a reconnection the client starts at zero, and restores its prefetch once it has cleared its buffers. */
    public void setPrefetch(int messages) {
        prefetch = Math.max(0, messages);
        refill();
    }

    /** A timeout of zero waits for ever, and a negative one not at all. */
    public void pull(long timeoutMillis) {
        if (prefetch == 0) {
            endPull();
            pull = Pull.ASKED;
            pullTimeoutMillis = timeoutMillis;
            refill();
        }
    }

    void refill() {
        if (!running || droppingCredit) {
            return;
        }
        if (prefetch > 0) {
            endPull();
            // The batches are small enough for a client that acknowledges only at 65% of its prefetch to get there.
            sources.windows().forEach(window -> window.fill(prefetch, prefetch / 8 + 1));
        } else if (pull != Pull.NONE) {
            boolean starts = pull == Pull.ASKED;
            pull = Pull.RUNNING;
            sources.windows().forEach(window -> window.allow(1));
            if (starts && pull == Pull.RUNNING && pullTimeoutMillis < 0) {
                dropCredit(true);
            } else if (starts && pull == Pull.RUNNING && pullTimeoutMillis > 0) {
                long delayMillis = Math.min(pullTimeoutMillis, Long.MAX_VALUE / 4);
                pullTimer = peer.broker().loop().schedule(delayMillis, () -> dropCredit(true));
            }
        }
    }

    private void dropCredit(boolean drain) {
        if (droppingCredit) {
            return;
        }
        droppingCredit = true;
        Futures.forEach(sources.windows().stream(), drain ? CreditWindow::drain : CreditWindow::revoke)
                .onComplete(dropped -> {
                    droppingCredit = false;
                    if (pull == Pull.RUNNING) {
                        endPull();
                        sendNothing();
                    }
                    refill();
                });
    }

    private void endPull() {
        pull = Pull.NONE;
        if (pullTimer != null) {
            pullTimer.cancel();
            pullTimer = null;
        }
    }

    private void sendNothing() {
        peer.out().send(Replies.envelope(info, null));
    }

    void deliver(Source source, Delivery delivery, Message message) {
        if (prefetch == 0 && pull == Pull.NONE) {
            // Another source answered the pull first.
            delivery.settle(Settlement.RELEASE);
            source.window.release();
            return;
        }
        try {
            ActiveMQMessage out = Outbound.build(
                    peer.shared().format(),
                    message,
                    new Outbound.Place(source.idPrefix(), delivery.partition(), delivery.sequence()),
                    source.destinationOf(message));
            out.setRedeliveryCounter(Math.max(delivery.failures(), delivery.redelivered() ? 1 : 0));
            out.getMessageId()
                    .setBrokerSequenceId(peer.shared().dispatchNumbers().incrementAndGet());
            out.setBrokerOutTime(peer.nowMillis());
            out.setJMSXGroupFirstForConsumer(source.startsGroup(message));
            peer.shared().host().conversions().delivered(Outbound.MAPPING, message);
            peer.out().dispatch(info, out);
            unacknowledged.add(new Dispatched(unacknowledged, source.window, delivery, out));
        } catch (Refusal refusal) {
            delivery.settle(Settlement.undeliverable(refusal.detail()));
            source.window.release();
            peer.broker().loop().execute(this::refill);
            return;
        }
        if (prefetch == 0) {
            endPull();
            if (sources.all().size() > 1) {
                dropCredit(false);
            }
        }
    }

    public void writable() {
        sources.windows().forEach(CreditWindow::updatePause);
    }

    void checkBrowsed() {
        if (running
                && info.isBrowser()
                && prefetch > 0
                && sources.all().stream().allMatch(source -> source.browsed)) {
            sendNothing();
        }
    }

    void ended(Source source, Refusal why) {
        if (sources.remove(source)) {
            checkBrowsed();
            return;
        }
        close(ConsumerEnd.INTERRUPTED);
        if (peer.reconnectsAfter(why)) {
            return;
        }
        ConsumerControl control = new ConsumerControl();
        control.setConsumerId(info.getConsumerId());
        control.setClose(true);
        peer.out().send(control);
        peer.out().fail(null, why);
    }

    /** Completes at once, or when the settlements are synced if the client waits for that. */
    public Future<?> acknowledge(MessageAck ack, @Nullable JmsTransaction transaction) {
        Future<?> stored = Future.succeededFuture();
        if (ack.isDeliveredAck()) {
            unacknowledged.deliveredBy(ack).forEach(dispatched -> delivered(dispatched, ack));
        } else {
            List<Dispatched> covered = unacknowledged.coveredBy(ack, peer.nowMillis());
            if (transaction != null && covered.size() < ack.getMessageCount()) {
                transaction.doom("a message that it received has gone back to its queue");
            }
            List<Future<Void>> syncs = new ArrayList<>(0);
            covered.forEach(dispatched -> settle(dispatched, ack, transaction, syncs));
            stored = syncs.isEmpty() ? stored : Future.join(syncs).otherwiseEmpty();
        }
        refill();
        return stored;
    }

    private void delivered(Dispatched dispatched, MessageAck ack) {
        dispatched.taken();
        // Before version 11 this is all that a client says of an expired message that it has skipped.
        if (peer.out().version() < 11 && ack.getTransactionId() == null && dispatched.isExpired(peer.nowMillis())) {
            dispatched.forget();
            dispatched.delivery.settle(Settlement.RELEASE);
        }
    }

    private void settle(
            Dispatched dispatched, MessageAck ack, @Nullable JmsTransaction transaction, List<Future<Void>> syncs) {
        dispatched.taken();
        JmsTransaction holder = dispatched.transaction;
        if (holder != null && !holder.isOpen() && (ack.isRedeliveredAck() || ack.isPoisonAck())) {
            // Its branch was rolled back through another connection.
            dispatched.transaction = null;
        }
        if (dispatched.transaction != null || ack.isRedeliveredAck()) {
            return;
        }
        Settlement settlement = settlement(dispatched, ack);
        if (transaction != null && settlement.kind() == Settlement.Kind.ACCEPT) {
            transaction.accept(dispatched);
            return;
        }
        dispatched.forget();
        if (ack.isResponseRequired()) {
            syncs.add(dispatched.delivery.settleAndConfirm(settlement));
        } else {
            dispatched.delivery.settle(settlement);
        }
    }

    private Settlement settlement(Dispatched dispatched, MessageAck ack) {
        if (ack.isPoisonAck()) {
            Throwable cause = ack.getPoisonCause();
            return Settlement.undeliverable(
                    cause == null ? "the client gave it up" : String.valueOf(cause.getMessage()));
        }
        if (ack.isExpiredAck()) {
            // The queue expires it by the broker's clock. If the client's runs ahead, counting attempts ends the loop.
            return dispatched.isExpired(peer.nowMillis())
                    ? Settlement.RELEASE
                    : new Settlement(Settlement.Kind.FAIL, "it had expired by its consumer's clock");
        }
        return Settlement.ACCEPT;
    }

    public Future<Void> close(ConsumerEnd end) {
        running = false;
        endPull();
        sources.windows().forEach(CreditWindow::cancel);
        end.settle(unacknowledged);
        unacknowledged.all().clear();
        return sources.close();
    }
}
