package io.crossdock.mqtt.store;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.Transaction;
import io.crossdock.mqtt.codec.Violation;
import io.crossdock.mqtt.codec.Will;
import io.crossdock.mqtt.config.Counters;
import io.crossdock.mqtt.config.MqttSettings;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps sessions between connections: stores them, publishes their wills and ends them on time, also after a restart.
 * Any loop may call it. Whoever changes a session holds the lock on its name.
 */
public final class SessionStore {
    private static final Logger LOG = LoggerFactory.getLogger(SessionStore.class);
    private static final long MAX_WAITING_WILL_BYTES = 16 << 20;
    private static final long WAITING_WILL_OVERHEAD_BYTES = 2_048;

    private static final int PAGE_GROUPS = 2_000;

    /** How often each shard's sessions are looked over. Only those that end before the next time but one get a timer. */
    static final long SURVEY_MILLIS = 300_000;

    private final AdapterHost host;
    private final Supplier<Session> system;
    private final SharedGroups groups;
    private final Counters counters;
    private final SessionTimers timers;
    private final AtomicLong waitingWillBytes = new AtomicLong();

    /** The supplier gives the system session of the calling loop. */
    public SessionStore(AdapterHost host, Supplier<Session> system, SharedGroups groups, Counters counters) {
        this.host = host;
        this.system = system;
        this.groups = groups;
        this.counters = counters;
        timers = new SessionTimers(host.currentLoop());
    }

    /**
     * Recovers a shard's sessions of a broker that stopped or died, and sets the timers of those that will soon be due. Any session
     * that is not locked may be one. It reads a page at a time, for as long as {@code goesOn} says so.
     *
     * @param beforeNextPage runs before each page but the first
     */
    Future<Void> recover(int shard, Predicate<String> onShard, BooleanSupplier goesOn, Runnable beforeNextPage) {
        Map<String, Map<String, byte[]>> shares = new HashMap<>();
        Promise<Void> read = Promise.promise();
        BooleanSupplier readsOn = () -> {
            beforeNextPage.run();
            return goesOn.getAsBoolean();
        };
        recover(shard, null, shares, readsOn, read);
        return read.future()
                .compose(ignored ->
                        goesOn.getAsBoolean() ? groups.tidy(shares, onShard, this::leaveUnlessStored) : Futures.done());
    }

    private void recover(
            int shard,
            @Nullable String after,
            Map<String, Map<String, byte[]>> shares,
            BooleanSupplier goesOn,
            Promise<Void> read) {
        system.get()
                .state()
                .readShard(shard, after, PAGE_GROUPS)
                .onFailure(read::fail)
                .onSuccess(page -> {
                    List<Future<Void>> writes = new ArrayList<>();
                    page.forEach((name, entries) -> {
                        if (name.startsWith(StoredSession.PREFIX)) {
                            writes.add(Futures.attempt(
                                    () -> StoredSession.parse(name.substring(StoredSession.PREFIX.length()), entries)
                                            .map(this::recover)
                                            .orElseGet(Futures::done)));
                        } else {
                            shares.put(name, entries);
                        }
                    });
                    // A write that fails, as on a stopped shard, must not keep the other sessions from being served.
                    Futures.settled(writes).onComplete(ignored -> {
                        if (page.size() == PAGE_GROUPS && goesOn.getAsBoolean()) {
                            recover(shard, Collections.max(page.keySet()), shares, goesOn, read);
                        } else {
                            read.complete();
                        }
                    });
                });
    }

    private Future<Void> recover(StoredSession found) {
        if (!found.isConnected()) {
            setTimer(found);
            return Futures.done();
        }
        return whileLocked(
                found.clientId(),
                () -> loadLocked(found.clientId())
                        .onSuccess(session -> session.ifPresent(this::setTimer))
                        .mapEmpty());
    }

    private Future<Void> leaveUnlessStored(String group, String clientId) {
        return whileLocked(
                clientId,
                () -> load(clientId).compose(found -> {
                    boolean stored = found.isPresent() && sharesOf(found.get()).contains(group);
                    return stored ? Futures.done() : groups.leave(group, clientId);
                }));
    }

    private Future<Optional<StoredSession>> loadLocked(String clientId) {
        return load(clientId).compose(found -> {
            Optional<StoredSession> offline =
                    found.filter(StoredSession::isConnected).map(session -> session.abandoned(nowMillis()));
            return offline.isEmpty()
                    ? Future.succeededFuture(found)
                    : save(offline.get()).map(offline);
        });
    }

    /** The user whose connection holds the client id now. */
    public Future<Optional<String>> connectedUser(String clientId) {
        Session own = system.get();
        return own.lockHolder(StoredSession.name(clientId))
                .map(holder -> holder.filter(user -> !user.equals(own.user())));
    }

    public Future<Optional<StoredSession>> load(String clientId) {
        return system.get()
                .state()
                .read(StoredSession.name(clientId))
                .map(entries -> StoredSession.parse(clientId, entries));
    }

    public Future<Void> save(StoredSession session) {
        return system.get().state().write(session.changes());
    }

    /** Stores a new session with its queue, as that client. Returns false, and stores nothing, if there may be one already. */
    public Future<Boolean> begin(Session client, StoredSession session, QueueSpec queue) {
        return client.queues().beginSession(queue, session.changes());
    }

    /** Empty also once an operator has deleted the queue, which ends the session. */
    public Future<Optional<QueueSpec>> queueOf(StoredSession session) {
        return session.persistent()
                ? system.get().queues().lookUp(session.name())
                : Future.succeededFuture(Optional.empty());
    }

    /**
     * Stores that the client has gone. A will that is due at once is stored as due first, so that a crash cannot delay
     * it.
     *
     * @param hadQueue whether the connection was reading the session's queue until its end
     */
    public Future<Void> disconnected(StoredSession session, boolean hadQueue) {
        if (hadQueue && session.will() == null && session.expirySeconds() > 0) {
            return save(session).onComplete(ignored -> setTimer(session));
        }
        boolean nothingRemains = !session.persistent() && session.will() == null;
        Future<Void> stored =
                nothingRemains ? clear(session) : save(session).compose(ignored -> runDue(session.clientId(), 0));
        return stored.onFailure(ignored -> setTimer(session));
    }

    public Future<StoredSession> publishWillIfDue(StoredSession session) {
        return session.willDueAtMillis() <= nowMillis() ? publishWill(session) : Future.succeededFuture(session);
    }

    /** Ends a session. Its record goes last, so that a crash on the way leaves the rest to be done again. */
    public Future<Void> discard(StoredSession session) {
        return publishWill(session)
                .compose(ignored -> session.persistent()
                        ? Futures.unless(Reason.NOT_FOUND, system.get().queues().delete(session.name()), Futures::done)
                        : Futures.done())
                .compose(ignored -> clear(session))
                .compose(ignored -> Futures.settled(sharesOf(session).stream()
                        .map(group -> groups.leave(group, session.clientId()))
                        .toList()))
                .onSuccess(ignored -> cancelTimer(session.clientId()));
    }

    /**
     * Ends the sessions of a group that was set aside, which is the only way to tell its members that they have missed
     * messages.
     */
    public void endMembersOf(String group) {
        system.get()
                .state()
                .read(group)
                .compose(members -> Futures.forEach(
                        members.keySet().stream(),
                        clientId -> whileLocked(clientId, () -> endKeepingBacklog(clientId))))
                .onFailure(failure -> LOG.warn(
                        "A member of the abandoned group {} keeps its session: {}",
                        Text.quote(group),
                        Violation.detail(failure)));
    }

    private Future<Void> endKeepingBacklog(String clientId) {
        Queues queues = system.get().queues();
        String name = StoredSession.name(clientId);
        Future<Void> ending = queues.describe(name)
                .compose(queue -> queue.messages() > 0 ? queues.setAside(name) : queues.delete(name));
        return Futures.unless(Reason.NOT_FOUND, ending, Futures::done).compose(ended -> runDue(clientId, nowMillis()));
    }

    public void cancelTimer(String clientId) {
        timers.cancel(clientId);
    }

    public void stopTimers() {
        timers.stop();
    }

    private void setTimer(StoredSession session) {
        String clientId = session.clientId();
        long dueAtMillis = Math.min(session.willDueAtMillis(), session.expiresAtMillis());
        // A session that has expired cannot be resumed, so only a will must be on time.
        boolean hasWill = session.will() != null;
        if (dueAtMillis != Long.MAX_VALUE && (hasWill || dueAtMillis < nowMillis() + 2 * SURVEY_MILLIS)) {
            timers.set(clientId, dueAtMillis, hasWill, () -> lockAndRunDue(clientId, dueAtMillis));
        }
    }

    /** The timer is not retried if the client has reconnected, on this node or another. */
    private Future<Void> lockAndRunDue(String clientId, long reachedMillis) {
        return whileLocked(clientId, () -> runDue(clientId, reachedMillis))
                .recover(failure -> load(clientId)
                        .compose(found -> found.map(StoredSession::isConnected).orElse(true)
                                ? Futures.done()
                                : Future.failedFuture(failure)));
    }

    /** Fails if a connection holds the client id. A connection that arrives meanwhile waits for the work. */
    private Future<Void> whileLocked(String clientId, Supplier<Future<Void>> work) {
        return system.get()
                .lock(StoredSession.name(clientId), false, () -> {})
                .compose(lock -> work.get().onComplete(ignored -> lock.release()));
    }

    /** The time for which a timer was set counts as reached, even if the wall clock has been set back since. */
    private Future<Void> runDue(String clientId, long reachedMillis) {
        return loadLocked(clientId)
                .compose(found ->
                        found.map(session -> runDue(session, reachedMillis)).orElseGet(Futures::done));
    }

    private Future<Void> runDue(StoredSession session, long reachedMillis) {
        if (session.expiresAtMillis() <= nowMillis() || session.expiresAtMillis() == reachedMillis) {
            if (session.expirySeconds() > 0) {
                counters.sessionsExpired().increment();
            }
            return discard(session);
        }
        return queueOf(session)
                .compose(queue -> queue.isEmpty()
                        ? discard(session)
                        : (session.willDueAtMillis() == reachedMillis
                                        ? publishWill(session)
                                        : publishWillIfDue(session))
                                .onSuccess(this::setTimer)
                                .mapEmpty());
    }

    private Future<Void> clear(StoredSession session) {
        return system.get().state().write(List.of(StateChange.clear(session.name())));
    }

    /** Publishes and forgets the will in one transaction, so that it goes out once however the broker stops. */
    private Future<StoredSession> publishWill(StoredSession session) {
        Will will = session.will();
        if (will == null) {
            return Future.succeededFuture(session);
        }
        Message message = will.toMessage(nowMillis());
        StateChange forget = StateChange.remove(session.name(), StoredSession.WILL_KEY);
        return asOwner(session, owner -> {
                    // Waiting for disk space would hold the lock, and keep out the client that could free some.
                    owner.refuseWhenBlocked();
                    Transaction transaction = owner.begin();
                    transaction.publish(message);
                    transaction.change(forget);
                    return transaction.commit().mapEmpty();
                })
                .onSuccess(ignored -> counters.willsPublished().increment())
                .recover(failure -> {
                    Refusal refusal = Refusal.from(failure);
                    if (refusal.reason() == Reason.UNAVAILABLE) {
                        return Future.failedFuture(refusal);
                    }
                    if (refusal.reason() == Reason.BUSY) {
                        publishWhenThereIsRoom(session, message);
                    } else {
                        willEnded(session, refusal);
                    }
                    return system.get().state().write(List.of(forget));
                })
                .map(session.withoutWill());
    }

    private void publishWhenThereIsRoom(StoredSession session, Message will) {
        long bytes = will.sizeBytes() + will.address().name().length() + WAITING_WILL_OVERHEAD_BYTES;
        if (waitingWillBytes.addAndGet(bytes) > MAX_WAITING_WILL_BYTES) {
            waitingWillBytes.addAndGet(-bytes);
            willEnded(session, Refusal.busy("too many wills are waiting for room on the disk"));
            return;
        }
        asOwner(session, owner -> {
                    Promise<Void> ended = Promise.promise();
                    owner.publish(will, outcome -> {
                        willEnded(session, outcome);
                        ended.complete();
                    });
                    return ended.future();
                })
                .onComplete(ignored -> waitingWillBytes.addAndGet(-bytes));
    }

    private void willEnded(StoredSession session, Outcome outcome) {
        if (outcome instanceof Refusal refusal) {
            counters.willsRefused().increment();
            LOG.warn("The will of MQTT client {} was refused: {}", Text.quote(session.clientId()), refusal.detail());
        } else {
            counters.willsPublished().increment();
        }
    }

    private Future<Void> asOwner(StoredSession session, Function<Session, Future<Void>> action) {
        return Futures.attempt(() -> {
            Session owner = host.actAs(session.owner(), new Client(MqttSettings.PROTOCOL, session.clientId(), "will"));
            return Futures.attempt(() -> action.apply(owner)).onComplete(ignored -> owner.close());
        });
    }

    private static List<String> sharesOf(StoredSession session) {
        return session.feeds().stream()
                .filter(FeedSubscription::isShare)
                .map(FeedSubscription::text)
                .toList();
    }

    private long nowMillis() {
        return host.currentLoop().nowMillis();
    }
}
