package io.crossdock.core.broker.security.quota;

/** Spaces events out to a rate, after a burst of one second's worth. Any thread may use it. */
public final class Pace {
    private static final long SECOND_NANOS = 1_000_000_000;

    /** The time at which the rate will have covered all events so far. */
    private long paidNanos = System.nanoTime() - SECOND_NANOS;

    /** Takes the events unless earlier ones have used up the rate. Returns zero if it did, or else the time to wait. */
    public synchronized long tryTake(int events, double perSecond) {
        long nowNanos = System.nanoTime();
        long owedNanos = Math.max(paidNanos - nowNanos, -SECOND_NANOS);
        long earlyNanos = owedNanos + (long) (SECOND_NANOS / perSecond);
        if (earlyNanos > 0) {
            return earlyNanos / 1_000_000 + 1;
        }
        paidNanos = nowNanos + owedNanos + (long) (events * SECOND_NANOS / perSecond);
        return 0;
    }
}
