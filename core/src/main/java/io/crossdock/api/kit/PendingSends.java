package io.crossdock.api.kit;

import io.crossdock.api.Confirmation;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.Transaction;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The unconfirmed publishes of a client that sends and acknowledges on one connection, and has no credit to wait for. */
public final class PendingSends {
    /** Up to this much may wait for room while acknowledgements, which make the room, are still read. */
    private static final long MAX_WAITING_BYTES = 32 << 20;

    private final Session session;
    private final Runnable pressureChanged;
    private long unconfirmedBytes;
    private @Nullable Promise<Void> arrival;

    /** It takes the session's {@link Session#onPressure}, and tells of each change. */
    public PendingSends(Session session, Runnable pressureChanged) {
        this.session = session;
        this.pressureChanged = pressureChanged;
        session.onPressure(() -> {
            pressureChanged.run();
            if (session.isBlocked()) {
                session.loop().execute(this::stopWaiting);
            }
        });
    }

    /**
     * Publishes the copies of one message, and makes the change of state, all or none. A refusal is either thrown at once
     * or confirmed in its turn.
     */
    public void publish(List<Message> copies, @Nullable StateChange change, Confirmation confirmation) {
        // An empty message must count too.
        int sizeBytes = 1 + copies.get(0).sizeBytes();
        Confirmation counting = outcome -> {
            confirmation.confirmed(outcome);
            confirmed(sizeBytes);
        };
        if (copies.size() == 1 && change == null) {
            unconfirmedBytes += sizeBytes;
            session.publish(copies.get(0), counting);
            return;
        }
        Transaction together = session.begin();
        try {
            copies.forEach(together::publish);
        } catch (Refusal refusal) {
            together.rollback(null);
            throw refusal;
        }
        if (change != null) {
            together.change(change);
        }
        unconfirmedBytes += sizeBytes;
        together.commit().onSuccess(counting::confirmed).onFailure(why -> counting.confirmed(Refusal.from(why)));
    }

    private void confirmed(int sizeBytes) {
        if (unconfirmedBytes > MAX_WAITING_BYTES) {
            pressureChanged.run();
        }
        unconfirmedBytes -= sizeBytes;
        if (unconfirmedBytes == 0) {
            stopWaiting();
        }
    }

    /** Whether reading must stop until sends are confirmed. */
    public boolean isFull() {
        return session.isCongested() && (!session.isBlocked() || unconfirmedBytes > MAX_WAITING_BYTES);
    }

    /** Completes when all sends are confirmed or blocked. Blocked sends may need this client's consumers to make room. */
    public Future<Void> arrived() {
        if (unconfirmedBytes == 0 || session.isBlocked()) {
            return Future.succeededFuture();
        }
        if (arrival == null) {
            arrival = Promise.promise();
        }
        return arrival.future();
    }

    private void stopWaiting() {
        Promise<Void> waiting = arrival;
        arrival = null;
        if (waiting != null) {
            waiting.complete();
        }
    }
}
