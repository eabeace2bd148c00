package io.crossdock.jms.artemis.session;

import io.crossdock.api.Connection;
import io.crossdock.api.Futures;
import io.crossdock.api.Limits;
import io.crossdock.api.Lock;
import io.crossdock.api.Reason;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.api.kit.PendingSends;
import io.crossdock.jms.artemis.codec.CoreError;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.activemq.artemis.api.core.ActiveMQExceptionType;
import org.jspecify.annotations.Nullable;

/** What the sessions of one connection that has logged in share. All of them run on its loop. */
final class Peer {
    final ArtemisServer server;
    final Connection socket;
    final Session broker;
    final int version;
    final PendingSends sends;
    final Names names;
    final Branches branches;
    private boolean resumed;
    private final Set<Future<?>> underWay = new HashSet<>();
    private @Nullable String clientId;

    /** The lock on the client id, and the session that gave it. */
    private record Claim(Object session, Lock lock) {}

    private @Nullable Claim claim;

    /** It is resumed if the client has come back after losing a socket. */
    Peer(
            ArtemisServer server,
            Connection socket,
            Session broker,
            int version,
            boolean resumed,
            Runnable pressureChanged) {
        this.server = server;
        this.socket = socket;
        this.broker = broker;
        this.version = version;
        this.resumed = resumed;
        sends = new PendingSends(broker, pressureChanged);
        names = new Names(broker);
        branches = new Branches(broker);
    }

    /** The most that a message's fields and properties may take, at two bytes for each character. */
    int maxHeaderBytes() {
        Limits limits = server.host.limits();
        return 2 * (limits.propertiesBytes() + limits.topicBytes());
    }

    /** Only a client that has come back makes a consumer without waiting for the answer. */
    void noteResumed() {
        resumed = true;
    }

    /** Whether the id may be this client's. One that comes back makes its consumers again before it gives its id. */
    boolean mayBe(String id) {
        return clientId == null ? resumed : clientId.equals(id);
    }

    /** A resource adapter gives one id to several connections, and so asks for no check. */
    Future<?> identify(Object session, String id, boolean unique) {
        if (clientId != null) {
            return Futures.done();
        }
        String name = JmsNames.clientLock(id);
        Runnable displaced = () -> socket.close("its client connected again");
        Future<Lock> locked = Future.succeededFuture();
        if (unique) {
            locked = Futures.unless(
                    Reason.CONFLICT,
                    broker.lock(name, false, displaced),
                    () -> Future.failedFuture(new CoreError(
                            ActiveMQExceptionType.DUPLICATE_METADATA,
                            "the client id " + Text.quote(id) + " is in use by another connection")));
        } else if (resumed) {
            locked = broker.lock(name, false, displaced).otherwiseEmpty();
        }
        return locked.onSuccess(lock -> {
            claim = lock == null ? null : new Claim(session, lock);
            clientId = id;
            broker.setClientId(id);
        });
    }

    /**
     * The client waits for its sessions to close but not for its socket, and may use its id again at once. So the id is free before the
     * session that gave it is answered, as in Artemis.
     */
    @SuppressWarnings("ReferenceEquality")
    void sessionClosed(Object session) {
        if (claim != null && claim.session() == session) {
            claim.lock().release();
            claim = null;
        }
    }

    /** A node that is going answers this before it closes the socket. */
    <T> Future<T> owing(Future<T> work) {
        if (!work.isComplete()) {
            underWay.add(work);
            work.onComplete(done -> underWay.remove(work));
        }
        return work;
    }

    boolean isBusy() {
        return !underWay.isEmpty();
    }

    Future<?> close(List<? extends Future<?>> sessionsClosed) {
        broker.refuseWhenBlocked();
        return Futures.settled(sessionsClosed)
                .compose(closed -> Futures.settled(List.copyOf(underWay)))
                .compose(done -> broker.close());
    }
}
