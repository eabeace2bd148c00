package io.crossdock.core.engine.queue;

import io.crossdock.api.Text;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.engine.loop.Alarm;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Page;
import java.util.HashSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes expired messages, whether or not anyone consumes. Only pages that hold one are read. */
final class Expiry {
    static final String REASON = "expired";

    private static final Logger LOG = LoggerFactory.getLogger(Expiry.class);
    private static final long SHORTEST_PAUSE_MILLIS = 10;
    private static final long LONGEST_PAUSE_MILLIS = 100;

    private final QueueLeader queue;
    private final Alarm alarm;
    private final Set<Long> graced = new HashSet<>(0);
    private boolean sweeping;
    private boolean logged;
    long expired;

    Expiry(QueueLeader queue) {
        this.queue = queue;
        this.alarm = new Alarm(queue.host.loop(), this::sweep);
    }

    void added(Entry entry) {
        if (entry.expiresAtMillis() != 0 && !sweeping) {
            alarm.ringByWallClock(entry.expiresAtMillis());
        }
    }

    /** A message with a time to live of zero goes to a consumer that is ready when it arrives, and otherwise expires. */
    void grace(Entry entry) {
        graced.add(entry.id());
    }

    void endGrace() {
        graced.clear();
    }

    boolean isDue(Entry entry, long nowMillis) {
        return entry.isExpired(nowMillis) && !graced.contains(entry.id());
    }

    /** Returns false if it has to be tried again later. */
    boolean expire(Entry entry) {
        if (!queue.policy().deadLetterExpired() && !queue.policy().deadLetterExpiredDurable()) {
            discard(entry);
        } else if (queue.deadLetters.isBusy()) {
            return false;
        } else {
            queue.deadLetters.send(entry, REASON, "");
        }
        queue.trace(TraceEvent.Step.EXPIRED, entry, "");
        expired++;
        queue.changed();
        return true;
    }

    void discard(Entry entry) {
        queue.remove(entry.id(), entry.record());
        queue.discarded(Discards.Cause.EXPIRED, 1);
        if (!logged) {
            logged = true;
            LOG.info(
                    "A message expired in the queue {} and was dropped; later ones are only counted",
                    Text.quote(queue.name()));
        }
    }

    void scheduleSweep() {
        long earliestMillis = Long.MAX_VALUE;
        for (Page page : queue.state.pages.values()) {
            earliestMillis = Math.min(earliestMillis, page.earliestExpiryMillis);
        }
        // A sweep looks at every page, so a long queue pauses longer between them.
        long pauseMillis = Math.min(SHORTEST_PAUSE_MILLIS + queue.state.pages.size(), LONGEST_PAUSE_MILLIS);
        alarm.ringByWallClock(Math.max(earliestMillis, queue.nowMillis() + pauseMillis));
    }

    private void sweep() {
        sweeping = true;
        long nowMillis = queue.nowMillis();
        queue.pages
                .visit(page -> page.earliestExpiryMillis <= nowMillis, (page, entries) -> {
                    page.earliestExpiryMillis = Long.MAX_VALUE;
                    for (Entry entry : entries) {
                        if (isDue(entry, nowMillis) && queue.isWaiting(entry.id())) {
                            expire(entry);
                        }
                        // Even a message that is being removed counts, since a checkpoint may store this time before
                        // the removal.
                        if (entry.expiresAtMillis() != 0) {
                            page.earliestExpiryMillis = Math.min(page.earliestExpiryMillis, entry.expiresAtMillis());
                        }
                    }
                    return queue.host.accumulator().applied().map(applied -> !queue.deadLetters.isBusy());
                })
                .onComplete(done -> {
                    sweeping = false;
                    if (queue.isOpen()) {
                        scheduleSweep();
                    }
                });
    }

    void stop() {
        alarm.cancel();
    }
}
