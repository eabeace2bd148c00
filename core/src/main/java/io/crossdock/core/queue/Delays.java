package io.crossdock.core.queue;

import io.crossdock.api.Futures;
import io.crossdock.core.loop.Alarm;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/**
 * Messages that wait for their delivery time or for a retry. Those times are stored, and so are on the wall clock. If that
 * clock is set back, the messages that are waiting keep the time that they had left.
 */
final class Delays {
    /** Less than this is the jitter of reading two clocks. */
    private static final long MIN_STEP_MILLIS = 250;

    private final QueueLeader queue;
    private final Alarm alarm;
    private IdHeap due = new IdHeap();
    /** Those whose stored time no longer counts, since the clock was set back while they waited. */
    private @Nullable IdSet rescheduled;

    private long clockOffsetMillis;

    Delays(QueueLeader queue) {
        this.queue = queue;
        this.alarm = new Alarm(queue.host.loop(), this::wake);
    }

    /** Returns whether the message has to wait. */
    boolean holdBack(Entry entry, long nowMillis) {
        QueueChange.Attempts attempts = queue.state.attempts(entry.id());
        long timeMillis = attempts == null ? entry.deliverAtMillis() : attempts.retryAtMillis();
        if (timeMillis <= nowMillis) {
            return false;
        }
        if (rescheduled != null && rescheduled.contains(entry.id()) && !queue.backlog.delayed.contains(entry.id())) {
            return false;
        }
        if (queue.backlog.delayed.add(entry.id())) {
            followClock();
            dropStale();
            due.add(timeMillis, entry.id());
            alarm.ringByWallClock(timeMillis);
        }
        if (attempts != null) {
            // A retry keeps its place ahead of its key's later messages.
            queue.keys.park(entry);
        }
        return true;
    }

    void holdForRetry(Entry entry) {
        if (rescheduled != null) {
            rescheduled.remove(entry.id());
        }
        holdBack(entry, queue.nowMillis());
    }

    private void followClock() {
        long offsetMillis = queue.nowMillis() - queue.steadyMillis();
        long backMillis = clockOffsetMillis - offsetMillis;
        clockOffsetMillis = offsetMillis;
        if (backMillis >= MIN_STEP_MILLIS && !due.isEmpty()) {
            IdSet moved = rescheduled != null ? rescheduled : new IdSet();
            rescheduled = moved;
            IdHeap all = due;
            due = new IdHeap();
            for (; !all.isEmpty(); all.removeFirst()) {
                due.add(all.firstRank() - backMillis, all.firstId());
                moved.add(all.firstId());
            }
        }
    }

    /** Finds the delayed messages after a restart, so that they are counted. Dispatch checks each time by itself. */
    void recover() {
        long nowMillis = queue.nowMillis();
        Future<?> visited = queue.pages.visit(page -> page.latestDeliveryMillis > nowMillis, (page, entries) -> {
            entries.stream()
                    .filter(entry -> !queue.backlog.held.contains(entry.id()))
                    .forEach(entry -> holdBack(entry, nowMillis));
            return Future.succeededFuture(true);
        });
        Futures.logFailure(visited, "count the delayed messages of a queue");
    }

    /** Messages that were purged, replaced or expired would otherwise stay here until their time. */
    private void dropStale() {
        if (due.size() > 2 * queue.backlog.delayed.size() + Ids.PAGE_SLOTS) {
            IdHeap all = due;
            due = new IdHeap();
            for (; !all.isEmpty(); all.removeFirst()) {
                if (queue.backlog.delayed.contains(all.firstId())) {
                    due.add(all.firstRank(), all.firstId());
                }
            }
        }
    }

    private void wake() {
        followClock();
        long nowMillis = queue.nowMillis();
        while (!due.isEmpty() && due.firstRank() <= nowMillis) {
            long id = due.removeFirst();
            if (queue.backlog.delayed.remove(id)) {
                queue.backlog.notice(id);
            }
        }
        if (!due.isEmpty()) {
            alarm.ringByWallClock(due.firstRank());
        }
        queue.changed();
    }

    void stop() {
        alarm.cancel();
    }
}
