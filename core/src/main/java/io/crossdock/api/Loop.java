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

    long nowMillis();

    boolean isCurrent();
}
