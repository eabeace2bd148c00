package io.crossdock.mqtt.store;

import io.crossdock.api.Loop;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;

/**
 * At most one timer for each offline session. Any loop may call it; the timers live and fire on one. A task that fails is
 * tried again until it is replaced or cancelled.
 */
final class SessionTimers {
    private static final long RETRY_MILLIS = 1_000;
    private static final int MAX_TIMERS = 20_000;

    private final Loop loop;
    private final Map<String, Loop.Timer> timers = new HashMap<>();
    private boolean stopped;

    SessionTimers(Loop loop) {
        this.loop = loop;
    }

    /** While there are many timers, one that is not urgent is left to a later call. */
    void set(String clientId, long dueAtMillis, boolean urgent, Supplier<Future<Void>> task) {
        loop.execute(() -> {
            remove(clientId);
            if (urgent || timers.size() < MAX_TIMERS) {
                schedule(clientId, dueAtMillis - loop.nowMillis(), task);
            }
        });
    }

    void cancel(String clientId) {
        loop.execute(() -> remove(clientId));
    }

    void stop() {
        loop.execute(() -> {
            stopped = true;
            timers.values().forEach(Loop.Timer::cancel);
            timers.clear();
        });
    }

    private void schedule(String clientId, long delayMillis, Supplier<Future<Void>> task) {
        remove(clientId);
        if (!stopped) {
            timers.put(clientId, loop.schedule(Math.max(1, delayMillis), () -> fire(clientId, task)));
        }
    }

    private void fire(String clientId, Supplier<Future<Void>> task) {
        Loop.Timer fired = timers.get(clientId);
        task.get().onComplete(result -> {
            if (timers.remove(clientId, fired) && result.failed()) {
                schedule(clientId, RETRY_MILLIS, task);
            }
        });
    }

    private void remove(String clientId) {
        Loop.Timer timer = timers.remove(clientId);
        if (timer != null) {
            timer.cancel();
        }
    }
}
