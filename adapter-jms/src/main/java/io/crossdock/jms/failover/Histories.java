package io.crossdock.jms.failover;

import io.crossdock.api.Loop;
import io.crossdock.api.Session;
import io.vertx.core.Future;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.activemq.command.ConnectionInfo;
import org.jspecify.annotations.Nullable;

/** The histories of connections that were lost, until their clients come back or a day has passed. Any loop calls it. */
public final class Histories {
    private static final int MAX_KEPT = 10_000;
    private static final long KEEP_MILLIS = Duration.ofDays(1).toMillis();
    private static final long SWEEP_MILLIS = Duration.ofHours(1).toMillis();

    private record Kept(History history, long sinceMillis) {}

    private final Session system;
    private final Map<String, Kept> kept = new LinkedHashMap<>();

    private Loop.@Nullable Timer timer;

    public Histories(Session system) {
        this.system = system;
    }

    public Future<Void> recover() {
        return system.state().readAll().onSuccess(this::restore).mapEmpty();
    }

    private void restore(Map<String, Map<String, byte[]>> groups) {
        Map<String, History> found = new HashMap<>();
        groups.forEach((group, marks) -> marks.forEach((key, value) ->
                found.computeIfAbsent(History.connectionOf(key), History::new).recover(group, key, value)));
        found.forEach(this::keep);
        sweepRegularly();
    }

    /** A client that comes back may have been on another node meanwhile, so its stored marks are read again. */
    public Future<History> resume(String connection, ConnectionInfo info, Session session) {
        History history = take(connection);
        if (info.isFaultTolerant() || info.isFailoverReconnect()) {
            history.begin(session.state(), info.isFailoverReconnect());
        }
        if (!info.isFailoverReconnect()) {
            return Future.succeededFuture(history);
        }
        return session.state()
                .readAll()
                .compose(groups -> {
                    groups.forEach((group, marks) -> marks.forEach((key, value) -> {
                        if (History.connectionOf(key).equals(connection)) {
                            history.recover(group, key, value);
                        }
                    }));
                    return session.preparedBranches().otherwise(List.of());
                })
                .map(branches -> {
                    history.setPrepared(branches);
                    return history;
                });
    }

    private synchronized History take(String connection) {
        Kept earlier = kept.remove(connection);
        return earlier == null ? new History(connection) : earlier.history();
    }

    public synchronized void keep(String connection, History history) {
        if (!history.isEmpty()) {
            kept.put(connection, new Kept(history, system.loop().steadyMillis()));
        }
        if (kept.size() > MAX_KEPT) {
            system.loop().execute(this::sweep);
        }
    }

    private void sweepRegularly() {
        sweep();
        timer = system.loop().schedule(SWEEP_MILLIS, this::sweepRegularly);
    }

    public void stop() {
        Optional.ofNullable(timer).ifPresent(Loop.Timer::cancel);
    }

    private synchronized void sweep() {
        for (Iterator<Kept> oldest = kept.values().iterator(); oldest.hasNext(); ) {
            Kept next = oldest.next();
            if (kept.size() <= MAX_KEPT
                    && next.sinceMillis() + KEEP_MILLIS > system.loop().steadyMillis()) {
                return;
            }
            oldest.remove();
            next.history().erase(system.state());
        }
    }
}
