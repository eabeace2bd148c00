package io.crossdock.core.engine.disk;

import java.util.concurrent.atomic.AtomicLong;

/**
 * What one namespace keeps on the disks, against its limit. Each leader counts its own shard, and the other nodes tell their
 * sums. At the limit, the namespace's id counts as full in {@link Pressure}. Any thread may use it.
 */
public final class DiskQuota {
    private static final long LEAST_STEP_BYTES = 4 << 10;
    private static final long GREATEST_STEP_BYTES = 1 << 20;

    private final long namespace;
    private final Pressure pressure;
    private final AtomicLong hereBytes = new AtomicLong();
    private volatile long elsewhereBytes;
    private volatile long limitBytes;
    private volatile boolean full;

    public DiskQuota(long namespace, Pressure pressure) {
        this.namespace = namespace;
        this.pressure = pressure;
    }

    public long usedBytes() {
        return hereBytes.get() + elsewhereBytes;
    }

    /** Zero is no limit. */
    public long limitBytes() {
        return limitBytes;
    }

    public void setLimit(long sizeBytes) {
        limitBytes = sizeBytes;
        review();
    }

    /** A negative size gives it back. */
    public void add(long sizeBytes) {
        if (sizeBytes != 0) {
            hereBytes.addAndGet(sizeBytes);
            if (isAtLimit() != full) {
                review();
            }
        }
    }

    /** What the shards that are led here hold, rounded down so that it seldom needs telling. */
    public long roughlyHere() {
        long stepBytes = limitBytes == 0
                ? GREATEST_STEP_BYTES
                : Math.max(LEAST_STEP_BYTES, Math.min(GREATEST_STEP_BYTES, limitBytes / 256));
        return hereBytes.get() / stepBytes * stepBytes;
    }

    public void setElsewhere(long sizeBytes) {
        if (elsewhereBytes != sizeBytes) {
            elsewhereBytes = sizeBytes;
            review();
        }
    }

    private boolean isAtLimit() {
        return limitBytes > 0 && usedBytes() >= limitBytes;
    }

    /** It looks again after each change, since a thread that adds meanwhile may still have seen the old state. */
    private synchronized void review() {
        while (isAtLimit() != full) {
            full = !full;
            pressure.setFull(namespace, full);
        }
    }
}
