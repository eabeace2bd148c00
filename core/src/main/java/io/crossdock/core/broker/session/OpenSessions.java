package io.crossdock.core.broker.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.UserSettings;
import io.crossdock.core.broker.security.quota.ListenerQuota;
import io.crossdock.core.broker.security.quota.Quota;
import io.crossdock.core.broker.security.quota.Usage;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The open sessions on this node. It counts them, holds them to their rates, and has them follow changes of rights. Any
 * loop may call it.
 */
public final class OpenSessions {
    public final Usage usage = new Usage();
    private static final long POLL_MILLIS = 5;

    /** Each set belongs to its loop. */
    private final Map<Loop, Set<ClientSession>> sessions = new LinkedHashMap<>();

    private final Map<Loop, Map<String, Traffic>> traffic = new HashMap<>();
    private final AtomicLong lastId;

    /** The sessions of connections and requests that are open, or still release what they held. */
    final AtomicInteger ofClients = new AtomicInteger();

    private volatile boolean ending;

    /** The session of each consumer that is attached from this node, by the consumer's id. */
    final Map<Long, ClientSession> consumers = new ConcurrentHashMap<>();

    /** The session of each temporary queue that was made on this node, by the queue's name. */
    final Map<String, ClientSession> temporaryOwners = new ConcurrentHashMap<>();

    public OpenSessions(List<? extends Loop> loops, long incarnation) {
        lastId = new AtomicLong(incarnation << LiveIncarnations.ID_BITS);
        for (Loop loop : loops) {
            sessions.put(loop, Collections.newSetFromMap(new IdentityHashMap<>()));
            traffic.put(loop, new ConcurrentHashMap<>());
        }
    }

    long newId() {
        return lastId.incrementAndGet();
    }

    Traffic traffic(Loop loop, String protocol) {
        return requireNonNull(traffic.get(loop)).computeIfAbsent(protocol, Traffic::new);
    }

    public List<Traffic> traffic() {
        return traffic.values().stream()
                .flatMap(ofLoop -> ofLoop.values().stream())
                .toList();
    }

    public @Nullable ClientSession ofConsumer(long id) {
        return consumers.get(id);
    }

    /** Runs a question on each loop, which alone may look at its sessions. */
    public <T> Future<List<T>> onEachLoop(Loop from, Function<Loop, Future<T>> question) {
        return Calls.map(sessions.keySet(), loop -> Calls.ask(from, loop, () -> question.apply(loop)));
    }

    public Set<ClientSession> on(Loop loop) {
        return requireNonNull(sessions.get(loop));
    }

    /**
     * Counts messages against the rates of a session's user and listener. Returns zero, or else how many milliseconds they
     * are early, which is a refusal for a session that cannot wait.
     */
    public long charge(ClientSession session, int messages, boolean cannotWait) {
        long rate = session.rights().quota().rate();
        ListenerQuota listener = session.listenerQuota;
        if (rate == 0 && listener.rate() == 0) {
            return 0;
        }
        // The listener is asked first and charged last, so that neither pays for messages that the other holds back.
        boolean userMayPay = rate > 0 && listener.tryTake(usage, 0) == 0;
        long userMillis = userMayPay ? usage.userRates.tryTake(session.user(), messages, rate) : 0;
        long waitMillis = userMillis > 0 ? userMillis : listener.tryTake(usage, messages);
        if (waitMillis > 0 && cannotWait) {
            throw userMillis == 0
                    ? listener.reached(Reason.BUSY, ListenerSettings::maxRate)
                    : Refusal.busy(Quota.reached(session.user(), UserSettings.MAX_RATE, rate)
                            .detail());
        }
        return waitMillis;
    }

    /** Has the user's sessions take up their current rights. Null stands for every user. */
    public void review(@Nullable String user) {
        sessions.forEach((loop, open) -> loop.execute(() -> open.stream()
                .filter(session -> user == null || session.user().equals(user))
                .toList()
                .forEach(ClientSession::review)));
    }

    public void tellOfDrain() {
        sessions.forEach((loop, open) -> loop.execute(() -> List.copyOf(open).forEach(ClientSession::drainBegan)));
    }

    /**
     * Completes once the clients' sessions have stored their last state, or the time is up. Call it when their connections
     * have closed. From then on publishes that have not started are refused, since a long line of them would use up the time.
     */
    public Future<Void> awaitClientsEnded(Loop loop, long timeoutMillis) {
        ending = true;
        long deadlineMillis = loop.steadyMillis() + timeoutMillis;
        return Calls.repeat(() -> {
            if (ofClients.get() == 0 || loop.steadyMillis() >= deadlineMillis) {
                return Future.succeededFuture(false);
            }
            Promise<Boolean> again = Promise.promise();
            loop.schedule(POLL_MILLIS, () -> again.complete(true));
            return again.future();
        });
    }

    boolean isEnding() {
        return ending;
    }
}
