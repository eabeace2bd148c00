package io.crossdock.core.engine.disk;

import java.util.concurrent.atomic.LongAdder;

/** How long a disk's syncs have taken. Any thread may use it. */
public record SyncTimes(LongAdder count, LongAdder nanos, LongAdder slow) {
    private static final long SLOW_NANOS = 100_000_000;

    public SyncTimes() {
        this(new LongAdder(), new LongAdder(), new LongAdder());
    }

    public void add(long tookNanos) {
        count.increment();
        nanos.add(tookNanos);
        slow.add(tookNanos > SLOW_NANOS ? 1 : 0);
    }
}
