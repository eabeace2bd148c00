package io.crossdock.core.engine.loop;

import io.crossdock.api.Loop;
import org.jspecify.annotations.Nullable;

/** A timer that fires at the earliest time for which it has been set. Owned by its loop. */
public final class Alarm {
    private static final long MAX_DELAY_MILLIS = 3_600_000;

    private final Loop loop;
    private final Runnable task;
    private Loop.@Nullable Timer timer;
    private long dueMillis = Long.MAX_VALUE;

    /** The task may run early, and sets the alarm again for whatever is not yet due. */
    public Alarm(Loop loop, Runnable task) {
        this.loop = loop;
        this.task = task;
    }

    /** For a time on the wall clock. Should that clock be set meanwhile, the task finds out when it runs. */
    public void ringByWallClock(long epochMillis) {
        if (epochMillis != Long.MAX_VALUE) {
            ringBy(loop.steadyMillis() + Math.min(MAX_DELAY_MILLIS, epochMillis - loop.nowMillis()));
        }
    }

    /** For a time on {@link Loop#steadyMillis}. */
    public void ringBy(long timeMillis) {
        if (timeMillis >= dueMillis) {
            return;
        }
        cancel();
        dueMillis = timeMillis;
        timer = loop.schedule(Math.max(0, Math.min(MAX_DELAY_MILLIS, timeMillis - loop.steadyMillis())), () -> {
            timer = null;
            dueMillis = Long.MAX_VALUE;
            task.run();
        });
    }

    public void cancel() {
        if (timer != null) {
            timer.cancel();
            timer = null;
        }
        dueMillis = Long.MAX_VALUE;
    }
}
