package io.crossdock.mqtt.delivery;

import io.crossdock.api.Delivery;
import io.crossdock.api.Loop;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.Transaction;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import org.jspecify.annotations.Nullable;

/**
 * Stores the steps of QoS 2 that one read of a connection brings in one transaction, and in order. They all lie on the
 * session's own shard. Owned by the connection's loop.
 */
public final class SessionWrites {
    private static final long LINGER_MILLIS = 50;

    private static final class Gathering {
        final Transaction transaction;
        final Promise<Void> stored = Promise.promise();
        Loop.@Nullable Timer lingering;
        boolean urgent;

        Gathering(Transaction transaction) {
            this.transaction = transaction;
        }
    }

    private final Session session;
    private @Nullable Gathering gathering;

    public SessionWrites(Session session) {
        this.session = session;
    }

    public Future<Void> store(StateChange change) {
        Gathering open = open();
        open.transaction.change(change);
        hurry();
        return open.stored.future();
    }

    /** For a change that the client does not wait for. It goes with the next write, or alone after a moment. */
    Future<Void> storeLater(StateChange change) {
        Gathering open = open();
        open.transaction.change(change);
        if (!open.urgent && open.lingering == null) {
            open.lingering = session.loop().schedule(LINGER_MILLIS, this::flush);
        }
        return open.stored.future();
    }

    /** Does both or neither. */
    Future<Void> acceptAndStore(Delivery delivery, StateChange change) {
        open().transaction.settle(delivery, Settlement.ACCEPT);
        return store(change);
    }

    /** Has what was gathered written at the end of this read. */
    void hurry() {
        if (gathering != null && !gathering.urgent) {
            gathering.urgent = true;
            session.loop().execute(this::flush);
        }
    }

    /** Starts the write now, so that it comes before whatever the session stores next. */
    public void flush() {
        Gathering open = gathering;
        gathering = null;
        if (open != null) {
            if (open.lingering != null) {
                open.lingering.cancel();
            }
            open.transaction.commit().<Void>mapEmpty().onComplete(open.stored);
        }
    }

    private Gathering open() {
        if (gathering == null) {
            gathering = new Gathering(session.begin());
        }
        return gathering;
    }
}
