package io.crossdock.mqtt.delivery;

import io.crossdock.api.Delivery;
import io.crossdock.api.Futures;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.kit.ConsumerSource;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.store.FeedSubscription;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A subscription to {@code $log/NAME;OPTIONS}. A persistent session stores its place in the log every second and when
 * it disconnects, and resumes at its oldest unacknowledged record. A consumer group stores its own offsets.
 */
final class LogFeed extends NamedFeed {
    private static final long SAVE_INTERVAL_MILLIS = 1_000;

    private final Set<Delivery> unacknowledged = Collections.newSetFromMap(new IdentityHashMap<>());
    private final List<Long> nextOffsets = new ArrayList<>();
    private Loop.@Nullable Timer saveTimer;
    private boolean tracking;

    LogFeed(Peer peer, Outbox outbox, FeedSubscription subscription, boolean persistent) {
        super(peer, outbox, subscription, persistent);
    }

    @Override
    Future<Void> open() {
        String text = TopicNames.unescape(subscription.text().substring(TopicNames.LOG_PREFIX.length()));
        LogQuery query = LogQuery.parse(text, peer.connection().loop().nowMillis());
        if (query.selector() != null && subscription.selector() != null) {
            throw Refusal.invalid("give the selector as a log option or as a user property, not as both");
        }
        String selector = query.selector() != null ? query.selector() : subscription.selector();
        return start(query)
                .compose(from ->
                        window.open(ConsumerSource.log(query.withFrom(from).withSelector(selector), true)));
    }

    private Future<LogStart> start(LogQuery query) {
        if (!isPersistent() || query.group() != null) {
            return Future.succeededFuture(query.from());
        }
        // A log that is yet to be created is read from its beginning.
        Future<List<Long>> offsets = subscription.offsets() != null
                ? Future.succeededFuture(subscription.offsets())
                : Futures.unless(
                        Reason.NOT_FOUND,
                        peer.session().logs().locate(query.log(), query.from()),
                        () -> Future.succeededFuture(List.of()));
        return offsets.map(found -> {
            nextOffsets.addAll(found);
            tracking = true;
            return new LogStart.Offsets(found);
        });
    }

    @Override
    void offer(Delivery delivery, Message message) {
        if (tracking) {
            while (nextOffsets.size() <= delivery.partition()) {
                nextOffsets.add(0L);
            }
            nextOffsets.set(delivery.partition(), delivery.sequence() + 1);
            unacknowledged.add(delivery);
        }
        super.offer(delivery, message);
    }

    @Override
    void settle(Delivery delivery, Settlement settlement) {
        if (tracking && unacknowledged.remove(delivery) && saveTimer == null) {
            saveTimer = peer.connection().loop().schedule(SAVE_INTERVAL_MILLIS, this::save);
        }
        super.settle(delivery, settlement);
    }

    @Override
    Future<Void> save() {
        cancelTimer();
        List<Long> offsets = new ArrayList<>(nextOffsets);
        for (Delivery delivery : unacknowledged) {
            offsets.set(delivery.partition(), Math.min(offsets.get(delivery.partition()), delivery.sequence()));
        }
        subscription = subscription.withOffsets(offsets);
        return super.save();
    }

    @Override
    Future<Void> forget() {
        tracking = false;
        cancelTimer();
        return super.forget();
    }

    @Override
    Future<Void> close(Settlement inFlight) {
        Future<Void> saved = tracking ? save() : Futures.done();
        tracking = false;
        return Futures.settled(List.of(saved, super.close(inFlight)));
    }

    @Override
    Settlement whenRefused() {
        return Settlement.FAIL;
    }

    private void cancelTimer() {
        if (saveTimer != null) {
            saveTimer.cancel();
            saveTimer = null;
        }
    }
}
