package io.crossdock.core.queue;

import io.crossdock.core.loop.Alarm;
import io.vertx.core.Future;

/** Messages that wait for their delivery time or for a retry. */
final class Delays {
    private final QueueLeader queue;
    private final Alarm alarm;
    private IdHeap due = new IdHeap();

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
        if (queue.backlog.delayed.add(entry.id())) {
            dropStale();
            due.add(timeMillis, entry.id());
            alarm.ringBy(timeMillis);
        }
        if (attempts != null) {
            // A retry keeps its place ahead of its key's later messages.
            queue.keys.park(entry);
        }
        return true;
    }

    /** Finds the delayed messages after a restart, so that they are counted. Dispatch checks each time by itself. */
    void recover() {
        long nowMillis = queue.nowMillis();
        queue.pages.visit(page -> page.latestDeliveryMillis > nowMillis, (page, entries) -> {
            entries.stream()
                    .filter(entry -> !queue.backlog.held.contains(entry.id()))
                    .forEach(entry -> holdBack(entry, nowMillis));
            return Future.succeededFuture(true);
        });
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
        long nowMillis = queue.nowMillis();
        while (!due.isEmpty() && due.firstRank() <= nowMillis) {
            long id = due.removeFirst();
            if (queue.backlog.delayed.remove(id)) {
                queue.backlog.notice(id);
            }
        }
        if (!due.isEmpty()) {
            alarm.ringBy(due.firstRank());
        }
        queue.changed();
    }

    void stop() {
        alarm.cancel();
    }
}
