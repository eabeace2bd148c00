package io.crossdock.mqtt.delivery;

import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Property;
import io.crossdock.api.Transaction;
import io.crossdock.mqtt.store.FeedSubscription;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Moves the QoS 2 deliveries of shared groups and queues into a persistent session's own queue, before they are sent. Once
 * a client may have seen such a message, it must be completed with that client and no other (4.8.2).
 *
 * <p>A feed gets a delivery's credit back when the client has finished with a message, so a slow client takes no more
 * than its part. Owned by the connection's loop.
 */
final class Handovers {
    private static final String ANNOTATION = "crossdock-subscription";
    private static final long IDLE_CHECK_MILLIS = 1_000;

    /** A message as its feed got it, and that feed's subscription. */
    record Handed(Message message, FeedSubscription subscription) {}

    private record Pending(Delivery delivery, Message message) {}

    private final SessionFeed session;
    private final ArrayDeque<Feed> awaitingCredit = new ArrayDeque<>();
    private List<Pending> pending = new ArrayList<>();
    private Future<?> moving = Futures.done();
    private Loop.@Nullable Timer idleCheck;
    private boolean closed;

    Handovers(SessionFeed session) {
        this.session = session;
    }

    /** Null for a message that came by one of the session's own subscriptions. */
    static @Nullable Handed unwrap(Message stored) {
        List<Property> all = stored.annotations();
        if (all.isEmpty() || !all.get(all.size() - 1).name().equals(ANNOTATION)) {
            return null;
        }
        String[] parts = all.get(all.size() - 1).text().split(" ", 2);
        return new Handed(
                stored.toBuilder().annotations(all.subList(0, all.size() - 1)).build(),
                new FeedSubscription(parts[1], Long.parseLong(parts[0]), null, null));
    }

    void add(NamedFeed feed, Delivery delivery, Message message) {
        List<Property> annotations = new ArrayList<>(message.annotations());
        annotations.add(new Property(ANNOTATION, feed.subscription.tag() + " " + feed.subscription.text()));
        pending.add(new Pending(
                delivery,
                message.toBuilder()
                        .annotations(annotations)
                        .qos(2)
                        .deliverAtMillis(0)
                        .duplicateId(null)
                        .build()));
        awaitingCredit.add(feed);
        session.outbox.countAsWaiting(message.sizeBytes());
        if (pending.size() == 1) {
            // One transaction runs at a time, which keeps the order.
            moving.onComplete(ended -> loop().execute(this::move));
        }
    }

    private void move() {
        Consumer target = session.window.consumer();
        if (closed || target == null) {
            return;
        }
        List<Pending> batch = pending;
        pending = new ArrayList<>();
        Promise<Outcome.Accepted> moved = Promise.promise();
        moving = moved.future().onFailure(session.peer::fail).onComplete(ended -> {
            session.outbox.countAsWaiting(-batch.stream()
                    .mapToLong(each -> each.message().sizeBytes())
                    .sum());
            checkIdleLater();
        });
        Futures.attempt(() -> {
                    Transaction transaction = session.peer.session().begin();
                    batch.forEach(each -> transaction.handOver(each.delivery(), each.message(), target));
                    return transaction.commit();
                })
                .onComplete(moved);
    }

    /** The client has finished with one of the session's messages. */
    void progressed() {
        Feed feed = awaitingCredit.poll();
        if (feed != null && !closed) {
            feed.settled();
        }
    }

    /** A message that expires in the session's queue never reaches the client, and its credit must still come back. */
    private void checkIdleLater() {
        if (idleCheck != null || closed || awaitingCredit.isEmpty()) {
            return;
        }
        idleCheck = loop().schedule(IDLE_CHECK_MILLIS, () -> {
            idleCheck = null;
            boolean idle = pending.isEmpty()
                    && moving.isComplete()
                    && session.window.holdsNothing()
                    && !session.outbox.isPaused();
            for (int left = idle ? awaitingCredit.size() : 0; left > 0; left--) {
                progressed();
            }
            checkIdleLater();
        });
    }

    /** What has not begun to move stays with its feed, which gives it back. */
    Future<?> close() {
        closed = true;
        if (idleCheck != null) {
            idleCheck.cancel();
        }
        return moving;
    }

    private Loop loop() {
        return session.peer.connection().loop();
    }
}
