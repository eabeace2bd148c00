package io.crossdock.core.engine.queue;

import io.crossdock.api.QueueSpec;
import io.crossdock.core.engine.loop.Alarm;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.vertx.core.Future;
import java.util.function.LongPredicate;

/**
 * Tracks whether a queue is in use. That is stored before the first delivery, so that after a crash its messages are
 * flagged as redelivered. It is cleared some seconds after the last, so that a polling client costs no writes. A queue
 * that stays unused for its {@code expiresAfter} is deleted. A subscription with {@code setAside} is ended if it is
 * unused while at its share of the disk.
 */
final class Use {
    private static final long LINGER_MILLIS = 3_000;

    /** Long enough for a client that only lost its connection to come back, and short for the publishers that wait. */
    private static final long ABANDONED_AFTER_MILLIS = 5_000;

    private final QueueLeader queue;
    private final Alarm alarm;
    private final LongPredicate possiblySeenBeforeCrash;
    private Future<Void> marked = Future.succeededFuture();
    private boolean inUse;
    private boolean expired;
    private boolean atShare;
    private boolean settingAside;
    private long lastUsedMillis;

    Use(QueueLeader queue) {
        this.queue = queue;
        this.alarm = new Alarm(queue.host.loop(), this::check);
        this.lastUsedMillis = queue.steadyMillis();
        this.possiblySeenBeforeCrash = queue.state.isInUse() ? queue.state.presentNow() : id -> false;
        if (queue.state.isInUse()) {
            queue.host.accumulator().append(new QueueChange.UseChanged(queue.id(), false, true));
        }
    }

    boolean wasPossiblySeen(long id) {
        return queue.state.wasPossiblySeen(id) || possiblySeenBeforeCrash.test(id);
    }

    /** Completes once deliveries may begin. */
    Future<Void> begin() {
        if (!inUse) {
            inUse = true;
            queue.append(new QueueChange.UseChanged(queue.id(), true, false));
            // The messages of a queue that is not durable also outlive its leader, so it needs the mark as well.
            marked = queue.policy().durable()
                    ? queue.host.accumulator().synced()
                    : queue.host.accumulator().applied();
            marked.onSuccess(stored -> queue.changed());
        }
        return marked;
    }

    boolean allowsDeliveries() {
        return marked.isComplete();
    }

    void touch() {
        lastUsedMillis = queue.steadyMillis();
        check();
    }

    long idleMillis() {
        return queue.steadyMillis() - lastUsedMillis;
    }

    /** Whether it has no consumer, and waits for no time to pass. */
    boolean isAtRest() {
        return isIdle() && !settingAside && !atShare && queue.policy().expiresAfterMillis() == 0;
    }

    boolean hasExpired() {
        return expired;
    }

    void setAtShare(boolean value) {
        if (atShare != value) {
            atShare = value;
            check();
        }
    }

    /** Until every node knows of the change, publishers keep waiting and no consumer may attach. */
    boolean isBeingSetAside() {
        return settingAside;
    }

    private void setAsideIfAbandoned(long nowMillis) {
        if (!atShare
                || settingAside
                || !queue.policy().setAside()
                || queue.definition().spec().kind() != QueueSpec.Kind.SUBSCRIPTION) {
            return;
        }
        if (nowMillis < lastUsedMillis + ABANDONED_AFTER_MILLIS) {
            alarm.ringBy(lastUsedMillis + ABANDONED_AFTER_MILLIS);
            return;
        }
        settingAside = true;
        // The kept queue is over this limit, so it will refuse messages rather than hold their publishers back.
        long maxBytes = queue.host.diskShareBytes() / 2;
        queue.neighbours
                .setAside(queue.host.loop(), queue.definition(), maxBytes)
                .onComplete(done -> {
                    settingAside = false;
                    if (queue.isOpen()) {
                        touch();
                        queue.changed();
                    }
                });
    }

    private boolean isIdle() {
        return queue.consumers.all().isEmpty() && queue.leases.size() == 0 && !queue.isFrozen();
    }

    private void check() {
        long nowMillis = queue.steadyMillis();
        if (!isIdle()) {
            lastUsedMillis = nowMillis;
            if (queue.consumers.all().isEmpty()) {
                alarm.ringBy(nowMillis + LINGER_MILLIS);
            }
            return;
        }
        if (inUse && nowMillis < lastUsedMillis + LINGER_MILLIS) {
            alarm.ringBy(lastUsedMillis + LINGER_MILLIS);
        } else {
            endIfIdle();
        }
        setAsideIfAbandoned(nowMillis);
        long expiresAfterMillis = queue.policy().expiresAfterMillis();
        if (expiresAfterMillis > 0 && nowMillis >= lastUsedMillis + expiresAfterMillis) {
            expired = true;
            queue.neighbours.deleteUnused(queue.host.loop(), queue.definition());
        } else if (expiresAfterMillis > 0) {
            alarm.ringBy(lastUsedMillis + expiresAfterMillis);
        }
    }

    void endIfIdle() {
        if (inUse && isIdle()) {
            inUse = false;
            queue.append(new QueueChange.UseChanged(queue.id(), false, false));
        }
    }

    void stop() {
        alarm.cancel();
    }
}
