package io.crossdock.core.disk;

import java.util.concurrent.atomic.LongAdder;

/** How long a disk's syncs have taken. Any thread may use it. */
public record SyncTimes(LongAdder count, LongAdder nanos, LongAdder slow) {
    private static final long SLOW_NANOS = 100_000_000;

    SyncTimes() {
        this(new LongAdder(), new LongAdder(), new LongAdder());
    }

    void add(long tookNanos) {
        count.increment();
        nanos.add(tookNanos);
        slow.add(tookNanos > SLOW_NANOS ? 1 : 0);
    }
}
