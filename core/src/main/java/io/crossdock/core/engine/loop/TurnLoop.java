package io.crossdock.core.engine.loop;

import io.crossdock.api.Loop;

/** A loop that works in turns, so that what many tasks ask for (a flush, a batch) happens once. */
public interface TurnLoop extends Loop {
    /** Runs the task after those that are waiting now. Only from this loop. */
    void afterTurn(Runnable task);

    /** The wall clock, as finely as it can be read. From any thread. */
    default long nowMicros() {
        return nowMillis() * 1_000;
    }
}
