package io.crossdock.core.queue;

import io.crossdock.api.Quantities;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.TraceEvent;
import io.crossdock.core.definitions.QueuePolicy;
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
    private boolean holdsProducers;
    private long lastLoggedMillis;
    private @Nullable Feeder feeder;
    long dropped;

    private record Feeder(long messages, long sizeBytes, Promise<Void> room) {}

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

    void enforce() {
        QueuePolicy policy = queue.policy();
        while (policy.overflow() != QueueSettings.Overflow.REFUSE
                && policy.isOverLimit(queue.backlog.waitingMessages(), queue.backlog.waitingBytes())
                && !queue.deadLetters.isBusy()) {
            Entry entry = queue.dispatcher.entry(queue.backlog.leastWanted());
            if (entry == null) {
                break;
            }
            if (policy.overflow() == QueueSettings.Overflow.DEAD_LETTER) {
                queue.deadLetters.send(entry, REASON, "");
            } else {
                drop(entry, REASON);
            }
            queue.host.ledger().allowCut();
        }
        holdProducers(queue.state.sizeBytes() >= queue.host.diskShareBytes());
        if (feeder != null && hasRoom(feeder)) {
            releaseFeeder();
        }
    }

    Future<Void> awaitRoom(long messages, long sizeBytes) {
        releaseFeeder();
        Feeder waiting = new Feeder(messages, sizeBytes, Promise.promise());
        feeder = waiting;
        queue.changed();
        return waiting.room().future();
    }

    /** Messages that wait for a retry or behind a key do not count, so that the rest go on. */
    private boolean hasRoom(Feeder waiting) {
        Backlog backlog = queue.backlog;
        long ready = backlog.waitingMessages() - backlog.delayed.size() - backlog.parked.size();
        long readyBytes = backlog.waitingBytes() / Math.max(1, backlog.waitingMessages()) * ready;
        boolean wanted = queue.consumers.pick(any -> true) != null;
        long counted = wanted ? ready : backlog.waitingMessages();
        return counted < waiting.messages()
                && readyBytes < waiting.sizeBytes()
                && backlog.parked.size() < KeyOrder.MAX_PARKED;
    }

    void releaseFeeder() {
        Feeder waiting = feeder;
        feeder = null;
        if (waiting != null) {
            waiting.room().complete();
        }
    }

    void drop(Entry entry, String reason) {
        queue.remove(entry.id(), entry.record());
        queue.trace(TraceEvent.Step.DROPPED, entry, reason);
        dropped++;
        if (queue.nowMillis() - lastLoggedMillis >= LOG_INTERVAL_MILLIS) {
            lastLoggedMillis = queue.nowMillis();
            LOG.warn("The queue {} dropped a message ({}); {} so far", Text.quote(queue.name()), reason, dropped);
        }
    }

    void holdProducers(boolean hold) {
        if (holdsProducers != hold) {
            holdsProducers = hold;
            queue.host.pressure().setFull(queue.id(), hold);
        }
    }
}
