package io.crossdock.core.broker.session;

import io.crossdock.api.Loop;
import io.crossdock.core.broker.security.quota.Usage;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.vertx.core.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** What the sessions of all namespaces on this node have in common. Any loop may call it. */
public final class NodeSessions {
    public final Usage usage = new Usage();

    private static final long POLL_MILLIS = 5;

    /** The sessions of connections and requests that are open, or still release what they held. */
    final AtomicInteger ofClients = new AtomicInteger();

    private final AtomicLong lastId;
    private volatile boolean ending;

    public NodeSessions(long incarnation) {
        lastId = new AtomicLong(incarnation << LiveIncarnations.ID_BITS);
    }

    long newId() {
        return lastId.incrementAndGet();
    }

    /**
     * Completes once the clients' sessions have stored their last state, or the time is up. Call it when their connections
     * have closed. From then on publishes that have not started are refused, since a long line of them would use up the time.
     */
    public Future<Void> awaitClientsEnded(Loop loop, long timeoutMillis) {
        ending = true;
        long deadlineMillis = loop.steadyMillis() + timeoutMillis;
        return Calls.repeat(() -> ofClients.get() == 0 || loop.steadyMillis() >= deadlineMillis
                ? Future.succeededFuture(false)
                : Calls.after(loop, POLL_MILLIS).map(true));
    }

    boolean isEnding() {
        return ending;
    }
}
