package io.crossdock.api;

/** One event loop. Never block it. */
public interface Loop {
    /** A scheduled task. */
    @FunctionalInterface
    interface Timer {
        void cancel();
    }

    /** From any thread. Tasks run in the order in which they were handed over, and never within this call. */
    void execute(Runnable task);

    /** Only from this loop. */
    Timer schedule(long delayMillis, Runnable task);

    /** The wall clock, in epoch milliseconds. It can be set back or forward, so use it only for times that are stored or shown. */
    long nowMillis();

    /** A monotonic clock, for durations. It is positive, the same on all loops, and means nothing to another process. */
    long steadyMillis();

    boolean isCurrent();
}
