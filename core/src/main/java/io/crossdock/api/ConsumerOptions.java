package io.crossdock.api;

import org.jspecify.annotations.Nullable;

/**
 * How to consume a queue.
 *
 * @param priority consumers with a higher one get messages while they have credit
 * @param leaseMillis if above zero, each delivery outlives its consumer and fails if it is not settled in this time
 * @param create whether a missing queue is created, if the operator allows that
 */
public record ConsumerOptions(Mode mode, @Nullable String selector, int priority, long leaseMillis, boolean create) {
    public static final ConsumerOptions DEFAULT = new ConsumerOptions(Mode.COMPETE, null, 0, 0, true);

    /** How a consumer stands to the others. */
    public enum Mode {
        COMPETE,
        /** Competes, and in its turn takes all that is ready and that it has credit for. For a protocol that pulls batches. */
        COMPETE_IN_RUNS,
        /** Refused if the queue has a consumer; later ones are refused. */
        EXCLUSIVE,
        /** The first such consumer gets everything, and the others stand by. */
        SINGLE_ACTIVE,
        /** Sees the waiting messages, and takes none. */
        BROWSE,
        /** Competes, and keeps each key that it is given until it closes or a message ends the key, as a JMS group does. */
        COMPETE_KEEPING_KEYS
    }

    public ConsumerOptions withMode(Mode value) {
        return new ConsumerOptions(value, selector, priority, leaseMillis, create);
    }

    public ConsumerOptions withSelector(@Nullable String value) {
        return new ConsumerOptions(mode, value, priority, leaseMillis, create);
    }

    public ConsumerOptions withPriority(int value) {
        return new ConsumerOptions(mode, selector, value, leaseMillis, create);
    }

    public ConsumerOptions withLeaseMillis(long value) {
        return new ConsumerOptions(mode, selector, priority, value, create);
    }

    public ConsumerOptions withCreate(boolean value) {
        return new ConsumerOptions(mode, selector, priority, leaseMillis, value);
    }
}
