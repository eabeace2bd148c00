package io.crossdock.core.broker.session;

import io.crossdock.api.Client;
import io.crossdock.api.Connection;
import io.crossdock.api.Consumer;
import io.crossdock.api.Grant;
import io.crossdock.api.Lock;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.admin.Party;
import io.crossdock.core.broker.lock.LoopLock;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.security.Rights;
import io.crossdock.core.broker.security.quota.ListenerQuota;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.ClientMemory;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.selector.Selector;
import io.crossdock.core.engine.trace.Watch;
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

/**
 * The state of one session: its user and rights, its memory account, and what must be released when it closes. The
 * packages above this one supply what it can do, in a subclass that {@code server} wires.
 */
public abstract class ClientSession implements Session {
    /** Something that ends with the session. */
    public interface Resource {
        Future<Void> release();

        /** The live subscriptions that it holds. */
        default List<Subscription> subscriptions() {
            return List.of();
        }

        /** How much it counts against the limit on subscriptions. */
        default int subscriptionCount() {
            return this instanceof Consumer ? 1 : 0;
        }
    }

    private static final int MAX_NAME_CHARS = 200;
    /** The heap that an idle connection takes, with its session and its adapter's state. */
    private static final int CONNECTION_BYTES = 3_500;

    private static final int TLS_BYTES = 8_000;

    public final long openedMillis;
    public final long openedSteadyMillis;
    private final OpenSessions sessions;
    private final Definitions definitions;
    private final Permissions permissions;
    private final LimitChecks limits;
    private final MemoryBudget budget;
    private final Watch watch;
    private final Peers peers;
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
    private boolean renewing;
    private long expiresAtMillis;
    private Supplier<@Nullable String> withdrawal = () -> null;
    private @Nullable Handler<Refusal> onRevoked;
    private Loop.@Nullable Timer expiry;
    private Runnable onPressure = () -> {};
    private Runnable onDrain = () -> {};
    private List<LoopLock> locks = List.of();
    private @Nullable TemporaryQueues temporaryQueues;
    private @Nullable Future<Void> closed;
    private @Nullable Connection connection;
    private @Nullable ClientMemory account;
    private @Nullable SessionReads reads;
    private boolean ownsAccount;
    private boolean ofClient;
    private int connectionBytes;
    private String clientName = "";
    private @Nullable Party party;

    protected ClientSession(
            OpenSessions sessions,
            Definitions definitions,
            Permissions permissions,
            LimitChecks limits,
            MemoryBudget budget,
            Watch watch,
            Peers peers,
            TurnLoop loop,
            String principal,
            Client client) {
        this.sessions = sessions;
        this.definitions = definitions;
        this.permissions = permissions;
        this.limits = limits;
        this.budget = budget;
        this.watch = watch;
        this.peers = peers;
        this.loop = loop;
        this.principal = principal;
        this.user = Principal.name(principal);
        this.client = client;
        openedMillis = loop.nowMillis();
        openedSteadyMillis = loop.steadyMillis();
        traffic = sessions.traffic(loop, client.protocol());
        listenerQuota = permissions.listenerQuota(principal, client.protocol());
        rights = permissions.of(principal, client.id());
        if (!principal.equals(Permissions.SYSTEM)) {
            sessions.on(loop).add(this);
        }
    }

    /** Opens another session on the same loop, which the caller must close. */
    public abstract ClientSession openAs(String otherPrincipal, Client otherClient);

    /** Runs when the user has lost a right, so that no cached check outlives it. */
    protected abstract void rightsRevoked();

    /** Runs once, before the session's resources are released. */
    protected abstract void closing();

    /** Counts the session as a connection of its user, or throws a refusal. */
    public void admit(Identity identity) {
        checkNotWithdrawn(identity);
        if (!rights.isKnown() || (principal.equals(Principal.OPEN) && permissions.loginsRequired())) {
            throw Refusal.badLogin("there is no such user");
        }
        sessions.usage.connect(user, rights.quota().connections());
        admitted = true;
        relyOn(identity);
    }

    /** Takes a new proof of the same principal, one at a time. What the session has stored names its roles, so they cannot change. */
    public Future<Void> renew(Supplier<Future<Identity>> check) {
        if (renewing) {
            return Future.failedFuture(Refusal.badLogin("an earlier renewal has not been answered"));
        }
        renewing = true;
        return check.get().andThen(checked -> renewing = false).compose(identity -> {
            requireOpen();
            checkNotWithdrawn(identity);
            if (!identity.principal().equals(principal)) {
                throw Refusal.badLogin("the new token is for another user or other roles; connect again with it");
            }
            relyOn(identity);
            return Future.succeededFuture();
        });
    }

    private static void checkNotWithdrawn(Identity identity) {
        String withdrawn = identity.withdrawal().get();
        if (withdrawn != null) {
            throw Refusal.badLogin(withdrawn);
        }
    }

    @Override
    public long expiresAtMillis() {
        return expiresAtMillis;
    }

    private void relyOn(Identity identity) {
        withdrawal = identity.withdrawal();
        expiresAtMillis = identity.expiresAtMillis();
        if (expiry != null) {
            expiry.cancel();
        }
        if (expiresAtMillis > 0) {
            expiry = loop.schedule(
                    Math.max(0, expiresAtMillis - loop.nowMillis()),
                    () -> revoke(permissions.none(), "its token has expired"));
        }
    }

    /**
     * Takes up the user's current rights. If any was lost the session ends, rather than finding out what relied on it.
     */
    void review() {
        String withdrawn = withdrawal.get();
        if (withdrawn != null) {
            revoke(permissions.none(), withdrawn);
            return;
        }
        boolean shutOut = admitted && principal.equals(Principal.OPEN) && permissions.loginsRequired();
        Rights now = shutOut ? permissions.none() : permissions.of(principal, client.id());
        if (now.includes(rights)) {
            rights = now;
            if (admitted) {
                sessions.usage.setLimit(user, now.quota().connections());
            }
        } else {
            String why = now.isKnown() ? "its user has lost a right" : "its user has been deleted";
            revoke(now, shutOut ? "logins have been turned on" : why);
        }
    }

    private void revoke(Rights left, String why) {
        rights = left;
        sessions.on(loop).remove(this);
        rightsRevoked();
        if (admitted) {
            Audit.record("revoked", user, client, why);
        }
        if (onRevoked == null) {
            close();
        } else {
            onRevoked.handle(Refusal.forbidden(why));
        }
    }

    public int subscriptions() {
        return resources.stream().mapToInt(Resource::subscriptionCount).sum();
    }

    /** The subscriptions of each of its live subscribers. */
    public Stream<List<Subscription>> liveSubscribers() {
        return resources.stream().map(Resource::subscriptions).filter(held -> !held.isEmpty());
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
        budget.definitions.take("connection", sizeBytes);
        connectionBytes = sizeBytes;
        connection = value;
        chargeTo((ClientMemory) value.memory());
    }

    public void chargeTo(ClientMemory shared) {
        account = shared;
        if (!ofClient && !isClosed()) {
            ofClient = true;
            sessions.ofClients.incrementAndGet();
        }
    }

    /** Whether the node is stopping, and has closed the connection that would have had this session's answers. */
    public boolean hasLostClientToStop() {
        return ofClient && sessions.isEnding();
    }

    public void chargeAsJob(int stallTimeouts, Handler<Refusal> evictor) {
        account = budget.openForJob(loop, stallTimeouts, evictor);
        ownsAccount = true;
    }

    public ClientMemory account() {
        if (account == null) {
            account = budget.open(loop);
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

    /** Describes the client to operators. Its id is made only now, since nobody asks about most sessions. */
    public Party party() {
        if (party == null) {
            // The time keeps an id from before a restart from naming another client.
            boolean system = principal.equals(Permissions.SYSTEM);
            party = describe(system ? "" : Long.toHexString(newId() << 16 | (openedMillis & 0xffff)));
        }
        return party;
    }

    private Party describe(String id) {
        boolean hasId = !client.id().isEmpty()
                && !client.id().equals(client.remoteAddress())
                && !client.id().equals(Permissions.SYSTEM);
        String name = hasId ? client.id() : clientName;
        String shown = name.substring(0, Math.min(name.length(), MAX_NAME_CHARS));
        return new Party(id, peers.cluster().self(), client.protocol(), shown, user, client.remoteAddress());
    }

    public boolean hasConnectionId(String id) {
        return party != null && party.connection().equals(id);
    }

    /** Closes its connection, or ends its HTTP request. */
    public void hangUp(String reason) {
        if (connection != null) {
            connection.close(reason);
        } else if (onRevoked != null) {
            onRevoked.handle(Refusal.gone(reason));
        }
    }

    /** Call it only while {@link #isWatched}. The place is null for a live subscriber. */
    public void noteDelivered(@Nullable String place, Message message, String detail) {
        watch.delivered(loop, party(), place, message, detail);
    }

    public boolean isWatched() {
        return watch.isOn();
    }

    public LimitChecks limits() {
        return limits;
    }

    public SubscriptionChecks subscriptionChecks() {
        return new SubscriptionChecks(this);
    }

    public MemoryBudget budget() {
        return budget;
    }

    /** An id for a consumer or a replay, which no other node and no earlier incarnation makes. */
    public long newId() {
        return sessions.newId();
    }

    /** Lets operators see whose consumer this is, until {@link #removeConsumer}. */
    public void addConsumer(long id) {
        sessions.consumers.put(id, this);
    }

    public void removeConsumer(long id) {
        sessions.consumers.remove(id);
    }

    public Rights rights() {
        return rights;
    }

    public Access access() {
        return new Access(definitions.catalog(), rights);
    }

    /** Records a change once it has been made, if logins are on. */
    public <T> Future<T> audited(String event, Object what, Future<T> change) {
        return !permissions.loginsRequired() || principal.equals(Permissions.SYSTEM)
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
    public void onDrain(Runnable task) {
        onDrain = task;
    }

    void drainBegan() {
        onDrain.run();
    }

    @Override
    public void checkUse(Grant.Kind kind, String name) {
        Action action = kind == Grant.Kind.GROUP ? Action.RECEIVE : Action.SEND;
        if (!rights.grants(action, kind, name)) {
            throw rights.forbidden(action, kind.spell(name));
        }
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

    public void pressureChanged() {
        onPressure.run();
    }

    public Owner owner() {
        return new Owner(principal, client.id(), client.protocol(), peers.incarnation());
    }

    @Override
    public void onPressure(Runnable changed) {
        onPressure = changed;
    }

    @Override
    public void checkSelector(String selector) {
        limits.selector(selector);
    }

    @Override
    public Predicate<Message> selector(String accepted) {
        Selector parsed = Selector.parseStored(accepted);
        return message -> parsed == null || parsed.matches(message, 0);
    }

    @Override
    public void createQueuesWith(Settings settings) {
        newQueueSettings = settings;
    }

    public TemporaryQueues temporaryQueues() {
        if (temporaryQueues == null) {
            temporaryQueues = new TemporaryQueues(definitions, sessions, this);
            resources.add(temporaryQueues);
        }
        return temporaryQueues;
    }

    @Override
    public Future<Lock> lock(String name, boolean takeOver, Runnable displaced) {
        return Calls.attempt(() -> {
            requireOpen();
            LoopLock holder = new LoopLock(peers.locks(), loop, name, user, takeOver, displaced);
            locks = List.copyOf(Stream.concat(locks.stream().filter(held -> !held.isReleased()), Stream.of(holder))
                    .toList());
            return holder.request();
        });
    }

    @Override
    public Future<Optional<String>> lockHolder(String name) {
        return peers.locks().holder(loop, name);
    }

    @Override
    public <T> Future<T> exclusively(String name, Supplier<Future<T>> work) {
        return peers.locks().exclusively(loop, name, work);
    }

    public <R extends Resource> R keep(R resource) {
        requireOpen();
        if (resource instanceof Consumer) {
            subscriptionChecks().oneMore();
        }
        return hold(resource);
    }

    /** As {@link #keep}, but also after the session has closed, as the work that ends a connection needs. */
    public <R extends Resource> R hold(R resource) {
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
            throw Refusal.gone("the session has closed");
        }
    }

    /** Locks are released last, so that whoever takes one over finds this session's deliveries back in their queues. */
    @Override
    public Future<Void> close() {
        if (closed != null) {
            return closed;
        }
        Promise<Void> done = Promise.promise();
        closed = done.future();
        sessions.on(loop).remove(this);
        if (admitted) {
            sessions.usage.disconnect(user);
        }
        budget.definitions.add(-connectionBytes);
        if (ownsAccount) {
            account().close();
        }
        if (expiry != null) {
            expiry.cancel();
        }
        closing();
        Calls.map(List.copyOf(resources), Resource::release).onComplete(released -> {
            locks.forEach(Lock::release);
            done.complete();
            if (ofClient) {
                sessions.ofClients.decrementAndGet();
            }
        });
        return done.future();
    }
}
