package io.crossdock.jms.failover;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Session;
import io.crossdock.api.ShardService;
import io.crossdock.api.StateChange;
import io.crossdock.jms.schedule.Schedule;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Erases one shard's marks of the connections that have been away for a day, or of the oldest if there are too many. It
 * holds a connection's lock while it does, so the marks of a client that is connected to any node stay.
 */
public final class MarkExpiry implements ShardService {
    private static final int MAX_KEPT = 10_000;
    private static final long KEEP_MILLIS = Duration.ofDays(1).toMillis();
    private static final long SWEEP_MILLIS = Duration.ofMinutes(1).toMillis();

    private final Supplier<Session> sessions;
    private final int shard;

    /** When each connection was first noticed or last found connected, oldest first. */
    private final Map<String, Long> seenAt = new LinkedHashMap<>();

    private @Nullable Session system;
    private Loop.@Nullable Timer timer;

    public MarkExpiry(Supplier<Session> sessions, int shard) {
        this.sessions = sessions;
        this.shard = shard;
    }

    @Override
    public Future<Void> start() {
        system = sessions.get();
        sweepRegularly(system);
        return Futures.done();
    }

    private void sweepRegularly(Session own) {
        timer = own.loop().schedule(SWEEP_MILLIS, () -> {
            Futures.logFailure(sweep(own, KEEP_MILLIS), "forget the marks of lost connections");
            sweepRegularly(own);
        });
    }

    Future<Void> sweep(Session own, long keepMillis) {
        return own.state().readShard(shard).compose(groups -> {
            Map<String, List<StateChange>> removals = new HashMap<>();
            groups.forEach((group, marks) -> (group.equals(Schedule.GROUP) ? Set.<String>of() : marks.keySet())
                    .forEach(key -> removals.computeIfAbsent(History.connectionOf(key), unused -> new ArrayList<>())
                            .add(StateChange.remove(group, key))));
            long nowMillis = own.loop().steadyMillis();
            seenAt.keySet().retainAll(removals.keySet());
            removals.keySet().forEach(connection -> seenAt.putIfAbsent(connection, nowMillis));
            long expired = seenAt.values().stream()
                    .takeWhile(millis -> millis + keepMillis <= nowMillis)
                    .count();
            List<String> oldest = seenAt.keySet().stream()
                    .limit(Math.max(expired, seenAt.size() - MAX_KEPT))
                    .toList();
            // A connection that turns out to be alive is noticed afresh by the next sweep.
            oldest.forEach(seenAt::remove);
            return Futures.inTurn(
                    oldest.iterator(),
                    connection -> own.lock(History.lockName(connection), false, () -> {})
                            .compose(lock -> own.state()
                                    .write(requireNonNull(removals.get(connection)))
                                    .andThen(done -> lock.release())));
        });
    }

    @Override
    public Future<Void> stop() {
        requireNonNull(timer).cancel();
        return requireNonNull(system).close();
    }
}
