package io.crossdock.core.broker.session;

import io.crossdock.api.Address;
import io.crossdock.api.Client;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Connection;
import io.crossdock.api.Consumer;
import io.crossdock.api.Exchanges;
import io.crossdock.api.Grant;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Lock;
import io.crossdock.api.Logs;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Queues;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.StateStore;
import io.crossdock.api.Subscription;
import io.crossdock.api.Transaction;
import io.crossdock.api.admin.Insight;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.api.admin.Nodes;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.Resources;
import io.crossdock.api.admin.Users;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.broker.admin.SessionExchanges;
import io.crossdock.core.broker.admin.SessionResources;
import io.crossdock.core.broker.admin.SessionUsers;
import io.crossdock.core.broker.consume.LiveSubscriptions;
import io.crossdock.core.broker.consume.SessionQueues;
import io.crossdock.core.broker.diagnostics.SessionInsight;
import io.crossdock.core.broker.lock.LoopLock;
import io.crossdock.core.broker.log.SessionGroups;
import io.crossdock.core.broker.log.SessionLogs;
import io.crossdock.core.broker.log.SessionPartitions;
import io.crossdock.core.broker.publish.Publisher;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.ListenerQuota;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.security.Rights;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.broker.transaction.OpenTransaction;
import io.crossdock.core.broker.transaction.SessionTransactions;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.ClientMemory;
import io.crossdock.core.engine.selector.Selector;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A session, and what must be let go when it closes. Its parts are made on first use, since most sessions idle. */
public final class ClientSession implements Session {
    /** Something that ends with the session. */
    public interface Resource {
        Future<Void> release();
    }

    private static final int MAX_NAME_CHARS = 200;
    /** The heap that an idle connection takes, with its session and its adapter's state. */
    private static final int CONNECTION_BYTES = 3_500;

    private static final int TLS_BYTES = 8_000;

    public final long openedMillis;
    public final long openedSteadyMillis;
    private final Node node;
    private final TurnLoop loop;
    private final String principal;
    private final String user;
    private final Client client;
    private final List<Resource> resources = new ArrayList<>(1);
    public final Traffic traffic;
    public final ListenerQuota listenerQuota;
    private Rights rights;
    Settings newQueueSettings = Settings.NONE;
    private boolean admitted;
    private Supplier<@Nullable String> withdrawal = () -> null;
    private @Nullable Handler<Refusal> onRevoked;
    private Loop.@Nullable Timer expiry;
    private @Nullable Publisher publisher;
    private Runnable onPressure = () -> {};
    private List<LoopLock> locks = List.of();
    private @Nullable TemporaryQueues temporaryQueues;
    private @Nullable Future<Void> closed;
    private @Nullable SessionTransactions transactions;
    private @Nullable Connection connection;
    private @Nullable ClientMemory account;
    private @Nullable SessionReads reads;
    private boolean ownsAccount;
    private int connectionBytes;
    private String clientName = "";
    private @Nullable Party party;

    public ClientSession(Node node, TurnLoop loop, String principal, Client client) {
        this.node = node;
        this.loop = loop;
        this.principal = principal;
        this.user = Principal.name(principal);
        this.client = client;
        openedMillis = loop.nowMillis();
        openedSteadyMillis = loop.steadyMillis();
        traffic = node.traffic(loop, client.protocol());
        listenerQuota = node.permissions.listenerQuota(principal, client.protocol());
        rights = node.permissions.of(principal, client.id());
        if (!principal.equals(Permissions.SYSTEM)) {
            node.admitted.on(loop).add(this);
        }
    }

    /** Counts it as a connection of its user. */
    public void admit(Identity identity) {
        withdrawal = identity.withdrawal();
        String withdrawn = withdrawal.get();
        if (withdrawn != null) {
            throw new Refusal(Reason.BAD_LOGIN, withdrawn);
        }
        long expiresAtMillis = identity.expiresAtMillis();
        if (!rights.isKnown() || (principal.equals(Principal.OPEN) && node.permissions.loginsRequired())) {
            throw new Refusal(Reason.BAD_LOGIN, "there is no such user");
        }
        node.admitted.connect(user, rights.quota().connections());
        admitted = true;
        if (expiresAtMillis > 0) {
            expiry = loop.schedule(
                    Math.max(0, expiresAtMillis - loop.nowMillis()),
                    () -> revoke(node.permissions.none(), "its token has expired"));
        }
    }

    /** Takes the rights that the user has now. Finding what rests on one that was lost is left to the client's next login. */
    void review() {
        String withdrawn = withdrawal.get();
        if (withdrawn != null) {
            revoke(node.permissions.none(), withdrawn);
            return;
        }
        boolean shutOut = admitted && principal.equals(Principal.OPEN) && node.permissions.loginsRequired();
        Rights now = shutOut ? node.permissions.none() : node.permissions.of(principal, client.id());
        if (now.includes(rights)) {
            rights = now;
        } else {
            revoke(
                    now,
                    shutOut
                            ? "logins have been turned on"
                            : now.isKnown() ? "its user has lost a right" : "its user has been deleted");
        }
    }

    private void revoke(Rights left, String why) {
        rights = left;
        node.admitted.on(loop).remove(this);
        if (publisher != null) {
            publisher.forgetChecks();
        }
        if (admitted) {
            Audit.record("revoked", user, client, why);
        }
        if (onRevoked == null) {
            close();
        } else {
            onRevoked.handle(new Refusal(Reason.FORBIDDEN, why));
        }
    }

    public int subscriptions() {
        return resources.stream()
                .mapToInt(resource ->
                        resource instanceof LiveSubscriptions live ? live.size() : resource instanceof Consumer ? 1 : 0)
                .sum();
    }

    /** The subscriptions of each. */
    public Stream<List<Subscription>> liveSubscribers() {
        return resources.stream()
                .filter(LiveSubscriptions.class::isInstance)
                .map(live -> ((LiveSubscriptions) live).subscriptions());
    }

    public boolean isAdmitted() {
        return admitted;
    }

    public @Nullable Connection connection() {
        return connection;
    }

    /** Throws a refusal if there is no memory for another connection. */
    public void setConnection(Connection value) {
        int sizeBytes = CONNECTION_BYTES + (value.isSecure() ? TLS_BYTES : 0);
        node.memory.definitions.take("connection", sizeBytes);
        connectionBytes = sizeBytes;
        connection = value;
        chargeTo((ClientMemory) value.memory());
    }

    public void chargeTo(ClientMemory shared) {
        account = shared;
    }

    public void chargeAsJob(int stallTimeouts, Handler<Refusal> evictor) {
        account = node.memory.openForJob(loop, stallTimeouts, evictor);
        ownsAccount = true;
    }

    public ClientMemory account() {
        if (account == null) {
            account = node.memory.open(loop);
            ownsAccount = true;
            if (isClosed()) {
                account.close();
            }
        }
        return account;
    }

    @Override
    public Memory memory() {
        return account();
    }

    public SessionReads reads() {
        if (reads == null) {
            reads = new SessionReads(loop, account().output(), admitted && connection == null && !isClosed());
            resources.add(reads);
        }
        return reads;
    }

    @Override
    public void setClientName(String name) {
        if (!name.equals(clientName)) {
            clientName = name;
            party = party == null ? null : describe(party.connection());
        }
    }

    /** It gets its id only now, since nobody asks about most sessions. */
    public Party party() {
        if (party == null) {
            // The time keeps an id from before a restart from naming another client.
            party = describe(
                    principal.equals(Permissions.SYSTEM)
                            ? ""
                            : Long.toHexString(node.newId() << 16 | (openedMillis & 0xffff)));
        }
        return party;
    }

    private Party describe(String id) {
        boolean hasId = !client.id().isEmpty()
                && !client.id().equals(client.remoteAddress())
                && !client.id().equals(Permissions.SYSTEM);
        String name = hasId ? client.id() : clientName;
        return new Party(
                id,
                node.peers.cluster().self(),
                client.protocol(),
                name.substring(0, Math.min(name.length(), MAX_NAME_CHARS)),
                user,
                client.remoteAddress());
    }

    public boolean hasConnectionId(String id) {
        return party != null && party.connection().equals(id);
    }

    /** Closes its connection, or ends its HTTP request. */
    public void hangUp(String reason) {
        if (connection != null) {
            connection.close(reason);
        } else if (onRevoked != null) {
            onRevoked.handle(new Refusal(Reason.GONE, reason));
        }
    }

    @Override
    public Insight insight() {
        return new SessionInsight(node, this);
    }

    /** Call it only while the watch is on. The place is null for a live subscriber. */
    public void noteDelivered(@Nullable String place, Message message, String detail) {
        node.watch.delivered(loop, party(), place, message, detail);
    }

    public Rights rights() {
        return rights;
    }

    public Access access() {
        return new Access(node.catalog, rights);
    }

    /** Records a change once it has been made, if logins are on. */
    public <T> Future<T> audited(String event, Object what, Future<T> change) {
        return !node.permissions.loginsRequired() || principal.equals(Permissions.SYSTEM)
                ? change
                : change.onSuccess(made -> Audit.record(event, user, client, what.toString()));
    }

    @Override
    public String principal() {
        return principal;
    }

    @Override
    public boolean owns(String stored) {
        return Principal.name(stored).equals(user);
    }

    @Override
    public void onRevoked(Handler<Refusal> handler) {
        onRevoked = handler;
    }

    @Override
    public void checkUse(Grant.Kind kind, String name) {
        Action action = kind == Grant.Kind.GROUP ? Action.RECEIVE : Action.SEND;
        if (!rights.grants(action, kind, name)) {
            throw rights.forbidden(action, kind.spell(name));
        }
    }

    @Override
    public Users users() {
        return new SessionUsers(node, this);
    }

    @Override
    public String user() {
        return user;
    }

    @Override
    public Client client() {
        return client;
    }

    @Override
    public Loop loop() {
        return loop;
    }

    public Publisher publisher() {
        if (publisher == null) {
            publisher = new Publisher(node, this, node.routes(loop));
        }
        return publisher;
    }

    public void pressureChanged() {
        onPressure.run();
    }

    public Owner owner() {
        return new Owner(principal, client.id(), client.protocol(), node.peers.incarnation());
    }

    @Override
    public void publish(Message message, Confirmation confirmation) {
        assert loop.isCurrent();
        publisher().publish(message, confirmation);
    }

    @Override
    public void checkPublish(Address address) {
        node.sessionChecks.send(this, address);
    }

    @Override
    public boolean isCongested() {
        return publisher != null && publisher.isCongested();
    }

    @Override
    public boolean isBlocked() {
        return publisher != null && publisher.isBlocked();
    }

    @Override
    public void onPressure(Runnable changed) {
        onPressure = changed;
    }

    @Override
    public void refuseWhenBlocked() {
        publisher().refuseWhenBlocked();
    }

    @Override
    public LiveSubscriber live(LiveSubscriber.Sink sink) {
        return keep(new LiveSubscriptions(node, this, sink));
    }

    @Override
    public void checkSelector(String selector) {
        node.checks.selector(selector);
    }

    @Override
    public Predicate<Message> selector(String accepted) {
        Selector parsed = Selector.parseStored(accepted);
        return message -> parsed == null || parsed.matches(message, 0);
    }

    @Override
    public Queues queues() {
        return new SessionQueues(node, this);
    }

    @Override
    public Logs logs() {
        return new SessionLogs(node, this);
    }

    public Partitions partitions() {
        return new SessionPartitions(node, this, publisher());
    }

    @Override
    public LogGroups groups() {
        return new SessionGroups(node, this);
    }

    @Override
    public Exchanges exchanges() {
        return new SessionExchanges(node, this, publisher());
    }

    @Override
    public Resources resources() {
        return new SessionResources(node, this);
    }

    @Override
    public void createQueuesWith(Settings settings) {
        newQueueSettings = settings;
    }

    @Override
    public StateStore state() {
        return new SessionState(node, loop, client);
    }

    public TemporaryQueues temporaryQueues() {
        if (temporaryQueues == null) {
            temporaryQueues = new TemporaryQueues(node, this);
            resources.add(temporaryQueues);
        }
        return temporaryQueues;
    }

    @Override
    public Transaction begin() {
        OpenTransaction transaction = new OpenTransaction(node, this, publisher());
        resources.add(transaction);
        return transaction;
    }

    public SessionTransactions transactions() {
        if (transactions == null) {
            transactions = new SessionTransactions(node, this);
        }
        return transactions;
    }

    @Override
    public Future<Nodes.Status> clusterStatus() {
        return Calls.attempt(() -> {
            users().checkMonitor();
            return node.peers.nodes().status(loop);
        });
    }

    @Override
    public Future<Void> setDesiredState(int id, Nodes.DesiredState desiredState) {
        return Calls.attempt(() -> {
            users().checkAdmin();
            return audited(
                    "node-changed",
                    id + " is to be " + desiredState,
                    node.peers.nodes().setDesiredState(loop, id, desiredState));
        });
    }

    @Override
    public Future<List<String>> preparedBranches() {
        return transactions().preparedBranches();
    }

    @Override
    public Future<Void> resolve(String branch, boolean commit) {
        Future<Void> resolved = transactions().resolve(branch, commit);
        return commit ? resolved : audited("transaction-rolled-back", branch, resolved);
    }

    @Override
    public Future<Lock> lock(String name, boolean takeOver, Runnable displaced) {
        return Calls.attempt(() -> {
            requireOpen();
            LoopLock holder = new LoopLock(node.peers.locks(), loop, name, user, takeOver, displaced);
            locks = List.copyOf(Stream.concat(locks.stream().filter(held -> !held.isReleased()), Stream.of(holder))
                    .toList());
            return holder.request();
        });
    }

    @Override
    public Future<Optional<String>> lockHolder(String name) {
        return node.peers.locks().holder(loop, name);
    }

    @Override
    public <T> Future<T> exclusively(String name, Supplier<Future<T>> work) {
        return node.exclusively(loop, name, work);
    }

    public <R extends Resource> R keep(R resource) {
        requireOpen();
        if (resource instanceof Consumer) {
            node.sessionChecks.oneMoreSubscription(this);
        }
        resources.add(resource);
        return resource;
    }

    public void forget(Resource resource) {
        resources.remove(resource);
    }

    public boolean isClosed() {
        return closed != null;
    }

    void requireOpen() {
        if (isClosed()) {
            throw new Refusal(Reason.GONE, "the session has closed");
        }
    }

    /** Claims go last, so that whoever takes a name over finds this session's deliveries back in their queues. */
    @Override
    public Future<Void> close() {
        if (closed != null) {
            return closed;
        }
        Promise<Void> done = Promise.promise();
        closed = done.future();
        node.admitted.on(loop).remove(this);
        if (admitted) {
            node.admitted.disconnect(user);
        }
        node.memory.definitions.add(-connectionBytes);
        if (ownsAccount) {
            account().close();
        }
        if (expiry != null) {
            expiry.cancel();
        }
        if (publisher != null) {
            publisher.sessionClosed();
        }
        Calls.all(List.copyOf(resources).stream().map(Resource::release).toList())
                .onComplete(released -> {
                    locks.forEach(Lock::release);
                    done.complete();
                });
        return done.future();
    }
}
