package io.crossdock.core.engine.queue;

import io.crossdock.api.Quantities;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.core.engine.catalog.QueuePolicy;
import io.crossdock.core.engine.queue.consumer.Backlog;
import io.crossdock.core.engine.queue.consumer.KeyOrder;
import io.crossdock.core.engine.queue.store.Entry;
import io.crossdock.core.engine.queue.store.Ids;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a queue within its limits on length and size, and within its share of the disk. */
final class Overflow {
    static final String REASON = "overflow";

    private static final Logger LOG = LoggerFactory.getLogger(Overflow.class);
    private static final long LOG_INTERVAL_MILLIS = 60_000;

    private final QueueLeader queue;
    private long pendingMessages;
    private long pendingBytes;
    private long chargedBytes;
    private boolean holdsProducers;
    private long nextDropLogMillis = Long.MIN_VALUE;
    private long nextHoldLogMillis = Long.MIN_VALUE;
    private @Nullable RoomWaiter roomWaiter;

    /** Made on first use. */
    private @Nullable AtMostOnce atMostOnce;

    long dropped;

    private record RoomWaiter(long messages, long sizeBytes, Promise<Void> room) {}

    Overflow(QueueLeader queue) {
        this.queue = queue;
    }

    /** Why the queue cannot take this much more, or null if it can. */
    @Nullable
    Refusal check(int messages, long sizeBytes) {
        QueuePolicy policy = queue.policy();
        if (policy.overflow() != QueueSettings.Overflow.REFUSE
                || !policy.isOverLimit(
                        queue.backlog.waitingMessages() + pendingMessages + messages,
                        queue.backlog.waitingBytes() + pendingBytes + sizeBytes)) {
            return null;
        }
        return new Refusal(
                Reason.FULL,
                "the queue " + Text.quote(queue.name()) + " is at its limit (maxMessages " + policy.maxMessages()
                        + ", maxBytes " + Quantities.size(policy.maxBytes()) + ")");
    }

    /** Counts a message from its admission until its record is applied. */
    void pending(int messages, long sizeBytes) {
        pendingMessages += messages;
        pendingBytes += sizeBytes;
    }

    AtMostOnce atMostOnce() {
        if (atMostOnce == null) {
            atMostOnce = new AtMostOnce(queue);
        }
        return atMostOnce;
    }

    /** Whether nothing waits for it, and it holds nobody back. */
    boolean isIdle() {
        return pendingMessages == 0 && roomWaiter == null && !holdsProducers;
    }

    void handOver() {
        if (atMostOnce != null) {
            atMostOnce.handOver();
        }
    }

    void removed(long id) {
        if (atMostOnce != null) {
            atMostOnce.removed(id);
        }
    }

    void chargeDisk(long sizeBytes) {
        queue.neighbours.disk().add(sizeBytes - chargedBytes);
        chargedBytes = sizeBytes;
    }

    void enforce() {
        chargeDisk(queue.state.sizeBytes());
        if (atMostOnce == null || dropAtMostOnce(atMostOnce)) {
            pushOutOldest();
        }
        boolean atShare = queue.state.sizeBytes() >= queue.host.diskShareBytes();
        boolean lettersLag =
                queue.policy().deadLetterRefused() && queue.deadLetters.isBusy() && !queue.deadLetters.isStuck();
        // A queue that refuses messages need not make its producers wait, unless it must dead-letter what it refuses.
        holdProducers(lettersLag || (atShare && (queue.use.isBeingSetAside() || check(1, 0) == null)));
        queue.use.setAtShare(atShare);
        if (roomWaiter != null && hasRoom(roomWaiter)) {
            releaseRoomWaiter();
        }
    }

    private boolean mustPushOut() {
        return queue.policy().overflow() != QueueSettings.Overflow.REFUSE
                && queue.policy().isOverLimit(queue.backlog.waitingMessages(), queue.backlog.waitingBytes());
    }

    /** Returns false while the page of the next one is being loaded. */
    private boolean dropAtMostOnce(AtMostOnce expendable) {
        while (mustPushOut() || expendable.areTooMany()) {
            long id = expendable.oldest();
            Entry entry = id == Ids.NONE ? null : queue.dispatcher.entry(id);
            if (entry == null) {
                return id == Ids.NONE;
            }
            drop(entry, "overflow, at QoS 0");
            queue.host.accumulator().allowCut();
        }
        return true;
    }

    private void pushOutOldest() {
        QueuePolicy policy = queue.policy();
        while (mustPushOut() && !queue.deadLetters.isBusy()) {
            Entry entry = queue.dispatcher.entry(queue.backlog.leastWanted());
            if (entry == null) {
                break;
            }
            if (policy.overflow() == QueueSettings.Overflow.DEAD_LETTER) {
                queue.deadLetters.send(entry, REASON, "");
            } else {
                drop(entry, REASON);
            }
            queue.host.accumulator().allowCut();
        }
    }

    Future<Void> awaitRoom(long messages, long sizeBytes) {
        releaseRoomWaiter();
        RoomWaiter waiting = new RoomWaiter(messages, sizeBytes, Promise.promise());
        roomWaiter = waiting;
        queue.changed();
        return waiting.room().future();
    }

    /** Messages that wait for a retry or behind a key do not count, so that the rest go on. */
    private boolean hasRoom(RoomWaiter waiting) {
        Backlog backlog = queue.backlog;
        long ready = backlog.waitingMessages() - backlog.delayed.size() - backlog.parked.size();
        long readyBytes = backlog.waitingBytes() / Math.max(1, backlog.waitingMessages()) * ready;
        boolean wanted = queue.consumers.pick(any -> true) != null;
        long counted = wanted ? ready : backlog.waitingMessages();
        return counted < waiting.messages()
                && readyBytes < waiting.sizeBytes()
                && backlog.parked.size() < KeyOrder.MAX_PARKED;
    }

    void releaseRoomWaiter() {
        RoomWaiter waiting = roomWaiter;
        roomWaiter = null;
        if (waiting != null) {
            waiting.room().complete();
        }
    }

    void drop(Entry entry, String reason) {
        queue.remove(entry.id(), entry.record());
        queue.trace(TraceEvent.Step.DROPPED, entry, reason);
        countDrop(reason);
    }

    void countDrop(String reason) {
        dropped++;
        queue.changed();
        queue.discarded(Discards.Cause.DROPPED, 1);
        if (queue.steadyMillis() >= nextDropLogMillis) {
            nextDropLogMillis = queue.steadyMillis() + LOG_INTERVAL_MILLIS;
            LOG.warn("The queue {} dropped a message ({}); {} so far", Text.quote(queue.name()), reason, dropped);
        }
    }

    void holdProducers(boolean hold) {
        if (holdsProducers != hold) {
            holdsProducers = hold;
            queue.host.pressure().setFull(queue.id(), hold);
            queue.onHoldingProducers.accept(hold);
            boolean atShare = queue.state.sizeBytes() >= queue.host.diskShareBytes();
            if (hold && atShare && queue.steadyMillis() >= nextHoldLogMillis) {
                nextHoldLogMillis = queue.steadyMillis() + LOG_INTERVAL_MILLIS;
                LOG.warn(
                        "The queue {} is at its share of the disk ({}, limits.queueDiskPercent): its publishers wait",
                        Text.quote(queue.name()),
                        Quantities.size(queue.host.diskShareBytes()));
            }
        }
    }
}
