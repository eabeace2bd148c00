package io.crossdock.mqtt.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.Lock;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.mqtt.codec.Packet;
import io.crossdock.mqtt.codec.PacketType;
import io.crossdock.mqtt.codec.PropertyId;
import io.crossdock.mqtt.codec.ReasonCode;
import io.crossdock.mqtt.codec.Violation;
import io.crossdock.mqtt.codec.Will;
import io.crossdock.mqtt.delivery.Outbox;
import io.crossdock.mqtt.delivery.Peer;
import io.crossdock.mqtt.delivery.Subscriptions;
import io.crossdock.mqtt.delivery.SystemFeed;
import io.crossdock.mqtt.delivery.SystemFigures;
import io.crossdock.mqtt.store.SessionStore;
import io.crossdock.mqtt.store.StoredSession;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An MQTT session while its client is connected, owned by the connection's loop.
 *
 * <p>It holds the lock on its client id from before it reads stored state until its last write has ended, so a
 * connection that takes over always finds that state complete. A session is <em>persistent</em> if it has a queue, and
 * <em>live</em> otherwise. A live session stores only its will.
 */
final class MqttSession {
    private static final Logger LOG = LoggerFactory.getLogger(MqttSession.class);

    final MqttServer server;
    private final SessionStore store;
    private final Peer peer;
    private final Inbox inbox;
    private final Outbox outbox;
    private final Subscriptions subscriptions;
    private Future<?> opening = Futures.done();
    private @Nullable StoredSession stored;
    private @Nullable Will will;
    private @Nullable SystemFeed systemFeed;
    private long expirySeconds;

    MqttSession(MqttServer server, Peer peer, Handshake handshake) {

        this.server = server;
        store = server.sessions;
        AdminSession.of(peer.session()).users().allowWiderFilters();
        this.peer = peer;
        inbox = new Inbox(peer);
        outbox = new Outbox(peer, handshake.window());
        subscriptions = new Subscriptions(peer, outbox);
        expirySeconds = handshake.sessionExpirySeconds();
    }

    /** Locks the client id, and resumes or replaces its stored session. The result is Session Present. */
    Future<Boolean> open(Handshake handshake, Runnable displaced) {
        // Set before any step runs, since a step can end the connection.
        Promise<Boolean> opened = Promise.promise();
        opening = opened.future();
        Futures.attempt(() -> checkWill(handshake.will()))
                .compose(ignored -> lock(displaced))
                .compose(ignored -> createIfNew(handshake.will()))
                .compose(created -> created
                        ? Future.succeededFuture(false)
                        : loadOwnSession().compose(found -> begin(found, handshake)))
                .onComplete(opened::handle);
        return opened.future();
    }

    private Future<Void> checkWill(@Nullable Will given) {
        if (given != null && !peer.isDeniedBridgeState(given.toMessage(0).address())) {
            peer.session().checkPublish(given.toMessage(0).address());
        }
        return Futures.done();
    }

    /** Takes over from another connection only after checking that the client id belongs to this user. */
    private Future<Lock> lock(Runnable displaced) {
        String name = peer.sessionName();
        return Futures.unless(
                Reason.CONFLICT,
                peer.session().lock(name, false, displaced),
                () -> store.connectedUser(peer.clientId())
                        .compose(user -> {
                            checkOwner(user.orElse(null));
                            return loadOwnSession();
                        })
                        .compose(ignored -> peer.session().lock(name, true, displaced)));
    }

    /** A client id that is new takes one commit. Returns whether it was. */
    private Future<Boolean> createIfNew(@Nullable Will given) {
        if (expirySeconds == 0) {
            return Future.succeededFuture(false);
        }
        StoredSession connected = connected(true, given);
        QueueSpec queue = newQueue();
        return store.begin(peer.session(), connected, queue).compose(created -> {
            if (!created) {
                return Future.succeededFuture(false);
            }
            stored = connected;
            return attachQueue(connected, queue).map(true);
        });
    }

    private QueueSpec newQueue() {
        return peer.options().subscriptionQueue(peer.sessionName()).withScope(QueueSpec.Scope.SESSION);
    }

    private StoredSession connected(boolean persistent, @Nullable Will given) {
        return StoredSession.connected(peer.clientId(), peer.session().principal(), persistent, expirySeconds, given);
    }

    /** A stored session, with its queue if it can be resumed. An operator may have deleted that, which ends the session. */
    private record Earlier(StoredSession session, @Nullable QueueSpec queue) {}

    private Future<Optional<Earlier>> loadOwnSession() {
        return store.load(peer.clientId())
                .compose(found -> found.isEmpty()
                        ? Future.succeededFuture(Optional.empty())
                        : store.queueOf(found.get()).map(queue -> {
                            boolean resumable = queue.isPresent() && found.get().expiresAtMillis() > nowMillis();
                            if (resumable) {
                                checkOwner(found.get().owner());
                            }
                            return Optional.of(new Earlier(found.get(), resumable ? queue.get() : null));
                        }));
    }

    private void checkOwner(@Nullable String owner) {
        if (owner != null && !peer.session().owns(owner)) {
            throw new Violation(ReasonCode.NOT_AUTHORIZED, "the session with this client id belongs to another user");
        }
    }

    private Future<Boolean> begin(Optional<Earlier> found, Handshake handshake) {
        if (found.isEmpty()) {
            return create(handshake.will()).map(false);
        }
        StoredSession earlier = found.get().session().abandoned(nowMillis());
        QueueSpec queue = found.get().queue();
        if (queue != null && earlier.expiresAtMillis() > nowMillis() && !handshake.cleanStart()) {
            // Nothing is delivered before both have ended, so they can share a commit.
            return store.publishWillIfDue(earlier)
                    .compose(ignored -> Future.join(
                            record(true, handshake.will()), Futures.attempt(() -> attachQueue(earlier, queue))))
                    .map(true);
        }
        return store.discard(earlier)
                .compose(ignored -> create(handshake.will()))
                .map(false);
    }

    /** The record comes before the queue, so that a crash between the two leaves nothing that is never cleaned up. */
    private Future<Void> create(@Nullable Will given) {
        if (expirySeconds == 0) {
            return given == null ? Futures.done() : record(false, given);
        }
        QueueSpec queue = newQueue();
        return record(true, given)
                .compose(ignored -> peer.session().queues().define(queue))
                .compose(ignored -> attachQueue(requireNonNull(stored), queue));
    }

    private Future<Void> record(boolean persistent, @Nullable Will given) {
        StoredSession connected = connected(persistent, given);
        stored = connected;
        store.cancelTimer(peer.clientId());
        return store.save(connected);
    }

    private Future<Void> attachQueue(StoredSession earlier, QueueSpec queue) {
        inbox.persist(earlier.receivedPacketIds());
        queue.subscriptions().stream()
                .filter(kept ->
                        SystemFeed.isMeant(kept.id()) && peer.connection().isOpen())
                .forEach(kept -> systemFeed().resume(kept));
        return subscriptions.persist(earlier, queue);
    }

    /** The CONNACK has been written. Only from now on can the will be published. */
    void connected() {
        will = stored == null ? null : stored.will();
        subscriptions.begin();
    }

    boolean isCongested() {
        return peer.session().isCongested();
    }

    Inbox inbox() {
        return inbox;
    }

    Future<Void> subscribe(Packet.Subscribe packet) {
        return subscriptions
                .subscribe(packet)
                .onSuccess(answered -> packet.filters().stream()
                        .filter(filter -> SystemFeed.isMeant(filter.text())
                                && peer.connection().isOpen())
                        .forEach(filter -> systemFeed()
                                .subscribe(filter, packet.properties().number(PropertyId.SUBSCRIPTION_IDENTIFIER, 0))));
    }

    private SystemFeed systemFeed() {
        systemFeed = systemFeed != null ? systemFeed : new SystemFeed(peer, outbox, SystemFigures.of(server.host));
        return systemFeed;
    }

    Future<Void> unsubscribe(Packet.Unsubscribe packet) {
        if (systemFeed != null) {
            systemFeed.unsubscribe(packet.filters());
        }
        return subscriptions.unsubscribe(packet);
    }

    void acknowledged(Packet.Ack ack) {
        if (ack.type() == PacketType.PUBREL) {
            inbox.release(ack.packetId());
        } else {
            outbox.acknowledged(ack);
        }
    }

    void writable() {
        outbox.sendWaiting();
    }

    /** The client sent a DISCONNECT. */
    void leaving(Packet.Disconnect goodbye) {
        long wanted = goodbye.properties().number(PropertyId.SESSION_EXPIRY, expirySeconds);
        if (expirySeconds == 0 && wanted != 0) {
            throw Violation.protocolError("a DISCONNECT cannot give an expiry to a session that had none");
        }
        expirySeconds = peer.options().sessionExpirySeconds(wanted);
        if (!goodbye.keepsWill()) {
            will = null;
        }
    }

    /** Called once, when the connection ends, whether or not the session had opened. */
    void end(boolean broken) {
        long disconnectedAtMillis = nowMillis();
        outbox.close();
        if (systemFeed != null) {
            systemFeed.close();
        }
        opening.transform(ignored -> Futures.settled(List.of(subscriptions.close(broken), inbox.close())))
                .compose(ignored -> leaveBehind(disconnectedAtMillis))
                .onFailure(failure -> LOG.warn(
                        "The end of MQTT session {} was not stored: {}",
                        Text.quote(peer.clientId()),
                        Violation.detail(failure)))
                .onComplete(ignored -> peer.session().close());
    }

    private Future<Void> leaveBehind(long disconnectedAtMillis) {
        if (stored == null) {
            return Futures.done();
        }
        return store.disconnected(
                stored.disconnected(disconnectedAtMillis, expirySeconds, will, subscriptions.unreceivedSequences()),
                subscriptions.hadQueue());
    }

    private long nowMillis() {
        return peer.connection().loop().nowMillis();
    }
}
