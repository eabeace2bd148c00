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
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.ClientMemory;
import io.crossdock.core.engine.selector.Selector;
import io.crossdock.core.engine.trace.Spans;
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
    private final SessionHost host;
    private final SessionLogin login;
    private final TurnLoop loop;
    private final String principal;
    private final String user;
    private Client client;
    private final List<Resource> resources = new ArrayList<>(1);
    public final Traffic traffic;

    /** Whether it may subscribe to a filter of which it may receive only a part. */
    public boolean widerFilters;

    public final ListenerQuota listenerQuota;
    Settings newQueueSettings = Settings.NONE;
    private Runnable onPressure = () -> {};
    private Runnable onDrain = () -> {};
    private List<LoopLock> locks = List.of();
    private @Nullable TemporaryQueues temporaryQueues;

    /** The queue of a persistent session that this one has begun, as it was made. */
    public @Nullable QueueDefinition ownQueue;

    private @Nullable Future<Void> closed;
    private @Nullable Connection connection;
    private @Nullable ClientMemory account;
    private @Nullable SessionReads reads;
    private boolean ownsAccount;
    private boolean ofClient;
    private int connectionBytes;
    private String clientName = "";
    private @Nullable Party party;

    protected ClientSession(SessionHost host, TurnLoop loop, String principal, Client client) {
        this.host = host;
        this.loop = loop;
        this.principal = principal;
        this.user = Principal.name(principal);
        this.client = client;
        openedMillis = loop.nowMillis();
        openedSteadyMillis = loop.steadyMillis();
        traffic = host.sessions().traffic(loop, client.protocol());
        listenerQuota = host.permissions().listenerQuota(principal, client.protocol());
        login = new SessionLogin(this, host.permissions().of(principal, client.id()));
        if (!principal.equals(Permissions.SYSTEM)) {
            host.sessions().on(loop).add(this);
        }
    }

    /** Opens another session on the same loop, which the caller must close. */
    public abstract ClientSession openAs(String otherPrincipal, Client otherClient);

    /** Opens one for the same user in another namespace, once that serves. The caller must close it. */
    public abstract Future<ClientSession> openIn(Catalog namespace);

    /** Runs when the user has lost a right, so that no cached check outlives it. */
    protected abstract void rightsRevoked();

    /** Runs once, before the session's resources are released. */
    protected abstract void closing();

    /** Counts the session as a connection of its user, or throws a refusal. */
    public void admit(Identity identity) {
        login.admit(identity);
    }

    /** Takes a new proof of the same principal, one at a time. What the session has stored names its roles, so they cannot change. */
    public Future<Void> renew(Supplier<Future<Identity>> check) {
        return login.renew(check);
    }

    @Override
    public long expiresAtMillis() {
        return login.expiresAtMillis;
    }

    void review() {
        login.review();
    }

    public SessionHost host() {
        return host;
    }

    public int subscriptions() {
        return resources.stream().mapToInt(Resource::subscriptionCount).sum();
    }

    /** The subscriptions of each of its live subscribers. */
    public Stream<List<Subscription>> liveSubscribers() {
        return resources.stream().map(Resource::subscriptions).filter(held -> !held.isEmpty());
    }

    public boolean isAdmitted() {
        return login.admitted;
    }

    public @Nullable Connection connection() {
        return connection;
    }

    /** Throws a refusal if there is no memory for another connection. */
    public void setConnection(Connection value) {
        int sizeBytes = CONNECTION_BYTES + (value.isSecure() ? TLS_BYTES : 0);
        host.definitionMemory().take("connection", sizeBytes);
        connectionBytes = sizeBytes;
        connection = value;
        chargeTo((ClientMemory) value.memory());
    }

    public void chargeTo(ClientMemory shared) {
        account = shared;
        shared.countAgainst(host.memoryQuota());
        if (!ofClient && !isClosed()) {
            ofClient = true;
            host.node().ofClients.incrementAndGet();
        }
    }

    /** Whether the node is stopping, and has closed the connection that would have had this session's answers. */
    public boolean hasLostClientToStop() {
        return ofClient && host.node().isEnding();
    }

    public void chargeAsJob(int stallTimeouts, Handler<Refusal> evictor) {
        account = host.budget().openForJob(loop, stallTimeouts, evictor);
        ownsAccount = true;
    }

    public ClientMemory account() {
        if (account == null) {
            account = host.budget().open(loop);
            account.countAgainst(host.memoryQuota());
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
            reads = new SessionReads(loop, account().output(), login.admitted && connection == null && !isClosed());
            resources.add(reads);
        }
        return reads;
    }

    @Override
    public void setClientId(String id) {
        client = new Client(client.protocol(), id, client.remoteAddress());
        party = party == null ? null : describe(party.connection());
        login.clientChanged();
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
        return new Party(id, host.peers().self(), client.protocol(), shown, user, client.remoteAddress());
    }

    public boolean hasConnectionId(String id) {
        return party != null && party.connection().equals(id);
    }

    /** Closes its connection, or ends its HTTP request. */
    public void hangUp(String reason) {
        if (connection != null) {
            connection.close(reason);
        } else if (login.onRevoked != null) {
            login.onRevoked.handle(Refusal.gone(reason));
        }
    }

    /** Call it only while {@link #isWatched}. The place is null for a live subscriber. */
    public void noteDelivered(@Nullable String place, Message message, String detail) {
        host.watch().delivered(loop, party(), place, message, detail);
    }

    public Spans spans() {
        return host.watch().spans();
    }

    public boolean isWatched() {
        return host.watch().isOn();
    }

    public LimitChecks limits() {
        return host.limits();
    }

    public SubscriptionChecks subscriptionChecks() {
        return new SubscriptionChecks(this);
    }

    /** An id for a consumer or a replay, which no other node and no earlier incarnation makes. */
    public long newId() {
        return host.node().newId();
    }

    /** Lets operators see whose consumer this is, until {@link #removeConsumer}. */
    public void addConsumer(long id) {
        host.sessions().consumers.put(id, this);
    }

    public void removeConsumer(long id) {
        host.sessions().consumers.remove(id);
    }

    public Rights rights() {
        return login.rights;
    }

    public Access access() {
        return new Access(host.definitions().catalog(), rights());
    }

    /** Records a change once it has been made, if logins are on. */
    public <T> Future<T> audited(String event, Object what, Future<T> change) {
        return !host.permissions().loginsRequired() || isSystem()
                ? change
                : change.onSuccess(made -> audit(event, what.toString()));
    }

    public void audit(String event, String detail) {
        Audit.record(event, namespace(), user, client, detail);
    }

    @Override
    public String principal() {
        return Principal.placed(host.catalog().id(), principal);
    }

    /** The principal without its namespace, as the owners in that namespace's catalog have it. */
    public String actor() {
        return principal;
    }

    public boolean isSystem() {
        return principal.equals(Permissions.SYSTEM);
    }

    @Override
    public String namespace() {
        return host.catalog().name();
    }

    @Override
    public boolean owns(String stored) {
        return Principal.name(Principal.withoutNamespace(stored)).equals(user);
    }

    @Override
    public void onRevoked(Handler<Refusal> handler) {
        login.onRevoked = handler;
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
        if (!rights().grants(action, kind, name)) {
            throw rights().forbidden(action, kind.spell(name));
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
        return new Owner(principal, client.id(), client.protocol(), host.peers().incarnation());
    }

    @Override
    public void onPressure(Runnable changed) {
        onPressure = changed;
    }

    @Override
    public void checkSelector(String selector) {
        limits().selector(selector);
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
            temporaryQueues = new TemporaryQueues(host.definitions(), host.sessions(), this);
            resources.add(temporaryQueues);
        }
        return temporaryQueues;
    }

    @Override
    public Future<Lock> lock(String name, boolean takeOver, Runnable displaced) {
        return Calls.attempt(() -> {
            requireOpen();
            LoopLock holder = host.locks().of(loop, name, user, takeOver, displaced);
            locks = List.copyOf(Stream.concat(locks.stream().filter(held -> !held.isReleased()), Stream.of(holder))
                    .toList());
            return holder.request();
        });
    }

    @Override
    public Future<Optional<String>> lockHolder(String name) {
        return host.locks().holder(loop, name);
    }

    @Override
    public <T> Future<T> exclusively(String name, Supplier<Future<T>> work) {
        return host.locks().exclusively(loop, name, work);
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

    public void requireOpen() {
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
        host.sessions().on(loop).remove(this);
        login.end();
        host.definitionMemory().add(-connectionBytes);
        if (ownsAccount) {
            account().close();
        }

        closing();
        Calls.map(List.copyOf(resources), Resource::release).onComplete(released -> {
            locks.forEach(Lock::release);
            done.complete();
            if (ofClient) {
                host.node().ofClients.decrementAndGet();
            }
        });
        return done.future();
    }
}
