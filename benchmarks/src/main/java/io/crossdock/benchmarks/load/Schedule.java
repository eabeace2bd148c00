package io.crossdock.benchmarks.load;

import java.util.concurrent.locks.LockSupport;
import org.HdrHistogram.Recorder;

/**
 * When each message of one producer is meant to leave. Latency counts from that moment, so a broker that stalls its
 * producer is charged for every message that had to wait.
 */
public final class Schedule {
    private final double intervalNanos;
    private final Recorder latencyNanos;
    private volatile long startNanos;

    Schedule(double perSecond, Recorder latencyNanos) {
        this.intervalNanos = 1e9 / perSecond;
        this.latencyNanos = latencyNanos;
    }

    /** Waits until the message of that number is due, and returns how many are due from it on. */
    public long awaitDue(long number) {
        if (number == 0) {
            startNanos = System.nanoTime();
        }
        while (lateNanos(number) < 0) {
            LockSupport.parkNanos(-lateNanos(number));
        }
        return 1 + (long) (lateNanos(number) / intervalNanos);
    }

    public void arrived(long number) {
        latencyNanos.recordValue(lateNanos(number));
    }

    private long lateNanos(long number) {
        return System.nanoTime() - startNanos - (long) (number * intervalNanos);
    }
}
