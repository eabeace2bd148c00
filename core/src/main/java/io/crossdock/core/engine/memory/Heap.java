package io.crossdock.core.engine.memory;

import io.netty.util.internal.PlatformDependent;

/**
 * The memory from which the budget is sized. Sockets use direct memory and the rest uses the heap, and the same message
 * passes through both, so the lower of the two limits counts.
 *
 * @param clustered a node of a cluster also holds what the other nodes send it, so its own clients get half as much
 */
public record Heap(long sizeBytes, boolean clustered) {
    private static final long BROKER_BYTES = 32 << 20;
    private static final long MIB = 1 << 20;

    public static Heap ofThisProcess(boolean clustered) {
        return new Heap(Math.min(Runtime.getRuntime().maxMemory(), PlatformDependent.maxDirectMemory()), clustered);
    }

    /** The largest buffer that a shard or a link keeps for its next use. */
    public static long idleBufferBytes() {
        return Math.min(4 * MIB, Runtime.getRuntime().maxMemory() / 512);
    }

    /** A message is copied a few times on its way in and out, and one may be going each way. */
    public long largestMessageBytes() {
        return whole(sizeBytes / (clustered ? 32 : 16));
    }

    /** A compressed batch is stored as it came, and inflated only for one reader at a time. */
    public long largestInflatedBytes() {
        return whole(sizeBytes / 8);
    }

    /** A fraction of what the broker does not need for itself. */
    long part(int divisor) {
        return whole(Math.max(sizeBytes / 2, sizeBytes - BROKER_BYTES) / divisor);
    }

    long partForTraffic(int divisor) {
        return part(clustered ? 2 * divisor : divisor);
    }

    /** Rounds a size, so that an error message can state it briefly. */
    private static long whole(long sizeBytes) {
        long unit = sizeBytes >= 4 * MIB ? MIB : MIB / 16;
        return Math.max(unit, sizeBytes / unit * unit);
    }
}
