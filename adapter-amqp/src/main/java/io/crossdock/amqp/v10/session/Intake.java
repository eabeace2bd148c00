package io.crossdock.amqp.v10.session;

import io.crossdock.api.Limits;
import io.crossdock.api.Memory;

/**
 * Bounds the memory that one connection's incoming messages take. Link credit counts messages and cannot be taken back
 * from those on their way, so bytes need bounds of their own.
 */
final class Intake {
    private static final long MAX_UNCONFIRMED_BYTES = 32 << 20;

    private final long maxPartialBytes;
    private final Memory memory;
    private final Runnable fullnessChanged;
    private long partialBytes;
    private long unconfirmedBytes;

    Intake(Limits limits, Memory memory, Runnable fullnessChanged) {
        this.memory = memory;
        this.maxPartialBytes = Math.max(4 << 20, 2L * limits.messageBytes());
        this.fullnessChanged = fullnessChanged;
    }

    /** Counts bytes of messages that are still arriving, and returns whether all of those are within the bound. */
    boolean addPartial(long sizeBytes) {
        partialBytes += sizeBytes;
        memory.holdInput(sizeBytes);
        return partialBytes <= maxPartialBytes;
    }

    /** Counts the bytes of a publish, and takes them off again with a negative size. */
    void addUnconfirmed(long sizeBytes) {
        boolean wasFull = isFull();
        unconfirmedBytes += sizeBytes;
        if (wasFull != isFull()) {
            fullnessChanged.run();
        }
    }

    /** Whether the connection must stop reading. */
    boolean isFull() {
        return unconfirmedBytes > MAX_UNCONFIRMED_BYTES;
    }
}
