package io.crossdock.core.engine.queue;

import io.crossdock.api.Futures;
import io.crossdock.core.engine.loop.Alarm;
import io.crossdock.core.engine.queue.consumer.IdHeap;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.crossdock.core.engine.queue.store.QueueChange;
import io.vertx.core.Future;
import java.util.function.LongPredicate;

/**
 * Messages that wait for their delivery time or for a retry. Those times are stored, and so are on the wall clock. If that
 * clock is set back, the messages that are waiting keep the time that they had left.
 */
final class Delays {
    /** A smaller step is only the jitter of reading two clocks. */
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

    /** Whether a message that is next in line must still wait. It does not wait twice because the clock was set back. */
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

    /** Delays a message that has just arrived or failed, if it is not yet due. Returns whether it has to wait. */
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
            rebuild(backMillis, id -> true);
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
            rebuild(0, queue.backlog.delayed::contains);
        }
    }

    private void rebuild(long earlierByMillis, LongPredicate keep) {
        IdHeap all = due;
        due = new IdHeap();
        for (; !all.isEmpty(); all.removeFirst()) {
            if (keep.test(all.firstId())) {
                due.add(all.firstRank() - earlierByMillis, all.firstId());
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
