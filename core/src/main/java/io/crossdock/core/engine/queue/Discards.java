package io.crossdock.core.engine.queue;

import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Counts the messages that the queues led by one node have discarded. Unlike a queue's own figures, these counters
 * outlast the queue and start at zero, so that an alert sees the first loss. Any thread may use it.
 */
public final class Discards {
    /** Why a message was discarded. */
    public enum Cause {
        EXPIRED,
        /** By overflow, or as a dead letter with nowhere to go. */
        DROPPED,
        /** With a queue that reached its {@code expiresAfter}. */
        UNUSED_QUEUE,
        /** By an operator, or with a queue or a subscription that was deleted. */
        DELETED,
        /** By a later value of its key. */
        REPLACED,
        /** Its id was within the duplicate window. */
        DUPLICATE
    }

    private final AtomicLongArray counts = new AtomicLongArray(Cause.values().length);

    @SuppressWarnings("EnumOrdinal") // The index never leaves this class.
    public void add(Cause cause, long messages) {
        counts.addAndGet(cause.ordinal(), messages);
    }

    @SuppressWarnings("EnumOrdinal")
    public long of(Cause cause) {
        return counts.get(cause.ordinal());
    }
}
