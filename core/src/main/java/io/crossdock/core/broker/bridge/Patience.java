package io.crossdock.core.broker.bridge;

import io.crossdock.api.Loop;
import org.jspecify.annotations.Nullable;

/** A bridge's two timers: the back-off from a full target, and the time-out on a silent one. Owned by one loop. */
final class Patience {
    private static final long FIRST_REST_MILLIS = 25;
    private static final long MAX_REST_MILLIS = 2_000;
    private static final long SILENCE_MILLIS = 3_000;

    private final Loop loop;
    private final Runnable rested;
    private final Runnable silent;
    private Loop.@Nullable Timer resting;
    private Loop.@Nullable Timer watching;
    private long restMillis = FIRST_REST_MILLIS;

    /** Since when an answer is awaited, or zero if none is. */
    private long awaitedMillis;

    Patience(Loop loop, Runnable rested, Runnable silent) {
        this.loop = loop;
        this.rested = rested;
        this.silent = silent;
    }

    /** Starts a back-off unless one is running, and returns the most that it can last. */
    long rest() {
        if (resting == null) {
            resting = loop.schedule(restMillis, () -> {
                resting = null;
                restMillis = Math.min(MAX_REST_MILLIS, restMillis * 2);
                rested.run();
            });
        }
        return restMillis;
    }

    boolean isResting() {
        return resting != null;
    }

    void progressed() {
        restMillis = FIRST_REST_MILLIS;
    }

    void awaitAnswer() {
        if (awaitedMillis == 0) {
            awaitedMillis = loop.steadyMillis();
        }
        if (watching == null) {
            watching = loop.schedule(1_000, this::check);
        }
    }

    void answered(boolean awaitsMore) {
        awaitedMillis = awaitsMore ? loop.steadyMillis() : 0;
    }

    private void check() {
        watching = awaitedMillis == 0 ? null : loop.schedule(1_000, this::check);
        if (awaitedMillis != 0 && loop.steadyMillis() - awaitedMillis >= SILENCE_MILLIS) {
            silent.run();
        }
    }

    void close() {
        if (resting != null) {
            resting.cancel();
        }
        if (watching != null) {
            watching.cancel();
        }
    }
}
