package io.crossdock.core.engine.queue;

import io.crossdock.api.Futures;
import io.crossdock.core.engine.loop.Alarm;
import io.crossdock.core.engine.queue.consumer.IdHeap;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.vertx.core.Future;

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
    private long clockOffsetMillis;

    /** What the offset of the wall clock from the steady one would be, had the former never been set back. */
    private long highestOffsetMillis = Long.MIN_VALUE;

    Delays(QueueLeader queue) {
        this.queue = queue;
        this.alarm = new Alarm(queue.host.loop(), this::wake);
    }

    private long dueMillis(Entry entry) {
        QueueChange.Attempts attempts = queue.state.attempts(entry.id());
        return attempts == null ? entry.deliverAtMillis() : attempts.retryAtMillis();
    }

    /** For a message whose turn has come. One that has served its time does not wait again for a clock that was set back. */
    boolean isEarly(Entry entry, long nowMillis) {
        long timeMillis = dueMillis(entry);
        if (timeMillis <= nowMillis) {
            return false;
        }
        followClock();
        long backMillis = highestOffsetMillis - clockOffsetMillis;
        boolean served = backMillis >= MIN_STEP_MILLIS
                && timeMillis <= nowMillis + backMillis + MIN_STEP_MILLIS
                && !queue.backlog.delayed.contains(entry.id());
        return !served && holdBack(entry, nowMillis);
    }

    /** For a message that has just arrived or failed. Returns whether it has to wait. */
    boolean holdBack(Entry entry, long nowMillis) {
        long timeMillis = dueMillis(entry);
        followClock();
        if (timeMillis <= nowMillis) {
            return false;
        }
        if (queue.backlog.delayed.add(entry.id())) {
            dropStale();
            due.add(timeMillis, entry.id());
            alarm.ringByWallClock(timeMillis);
        }
        if (queue.state.attempts(entry.id()) != null) {
            // A retry keeps its place ahead of its key's later messages.
            queue.keys.park(entry);
        }
        return true;
    }

    private void followClock() {
        long offsetMillis = queue.nowMillis() - queue.steadyMillis();
        long backMillis = clockOffsetMillis - offsetMillis;
        clockOffsetMillis = offsetMillis;
        highestOffsetMillis = Math.max(highestOffsetMillis, offsetMillis);
        if (backMillis >= MIN_STEP_MILLIS && !due.isEmpty()) {
            IdHeap all = due;
            due = new IdHeap();
            for (; !all.isEmpty(); all.removeFirst()) {
                due.add(all.firstRank() - backMillis, all.firstId());
            }
        }
    }

    /** Finds the delayed messages after a restart, so that they are counted. Dispatch checks each time by itself. */
    void recover() {
        followClock();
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
