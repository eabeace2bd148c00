package io.crossdock.core.broker.security;

import java.util.IdentityHashMap;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Logins that wait for the processor: oldest first, and newest first once the oldest has waited long. In a storm the
 * oldest is the one about to give up, so serving it would waste the work, and nobody would ever get in. It is not
 * thread-safe.
 */
public final class StormQueue<T> {
    private static final long LONG_NANOS = TimeUnit.SECONDS.toNanos(2);

    private record Waiting<T>(T item, long sinceNanos) {}

    private final NavigableMap<Long, Waiting<T>> byArrival = new TreeMap<>();
    private final IdentityHashMap<T, Long> arrivals = new IdentityHashMap<>();
    private long lastArrival;

    public void add(T item) {
        byArrival.put(++lastArrival, new Waiting<>(item, System.nanoTime()));
        arrivals.put(item, lastArrival);
    }

    public void remove(T item) {
        Long arrival = arrivals.remove(item);
        if (arrival != null) {
            byArrival.remove(arrival);
        }
    }

    public @Nullable T poll() {
        if (byArrival.isEmpty()) {
            return null;
        }
        Waiting<T> oldest = byArrival.firstEntry().getValue();
        T next = (System.nanoTime() - oldest.sinceNanos() > LONG_NANOS
                        ? byArrival.lastEntry().getValue()
                        : oldest)
                .item();
        remove(next);
        return next;
    }
}
