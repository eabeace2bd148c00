package io.crossdock.core.broker.server;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Client;
import io.crossdock.api.Connection;
import io.crossdock.api.Futures;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Limits;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.log.Codecs;
import io.crossdock.api.log.PartitionGroups;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.consume.SharedReaders;
import io.crossdock.core.broker.lock.LoopLock;
import io.crossdock.core.broker.log.LogPumps;
import io.crossdock.core.broker.net.Disconnects;
import io.crossdock.core.broker.publish.LiveBackPressure;
import io.crossdock.core.broker.publish.OwnersGuard;
import io.crossdock.core.broker.publish.Room;
import io.crossdock.core.broker.publish.UnmatchedAddresses;
import io.crossdock.core.broker.reply.Gateway;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.Checks;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.broker.session.OpenSessions;
import io.crossdock.core.broker.session.Peers;
import io.crossdock.core.broker.session.SessionChecks;
import io.crossdock.core.broker.session.Traffic;
import io.crossdock.core.engine.catalog.Account;
import io.crossdock.core.engine.catalog.AccountChange;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.DefinitionWeights;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.disk.Pressure;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.ClientMemory;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.queue.Discards;
import io.crossdock.core.engine.replication.LiveIncarnations;
import io.crossdock.core.engine.routing.Binding;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.routing.RouteCache;
import io.crossdock.core.engine.routing.Router;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.Storage;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.engine.transaction.Coordinator;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * What one node's sessions share: the router, and the ways to the definitions and the shards. It has no sockets or
 * threads of its own, so that a simulation can run it whole. In a cluster it lasts for one incarnation. Any loop may call it.
 */
public final class Node {
    /** What a node is told from outside. */
    public record Options(
            int shards,
            Limits limits,
            long transactionBytes,
            boolean autoCreate,
            Permissions permissions,
            Settings settings) {}

    public final List<TurnLoop> loops;
    public final Peers peers;
    public final Placement placement;
    public final Definitions definitions;
    public final Catalog catalog;
    public final Router router;
    public final OpenSessions admitted;
    public final Coordinator coordinator;
    public final Pressure pressure;
    public final Permissions permissions;
    public final Checks checks;
    public final SessionChecks sessionChecks = new SessionChecks(this);
    public final MemoryBudget memory;
    public final LiveBackPressure live;
    public final int inflatedBytes;
    public final Codecs codecs;
    public final Destinations destinations;
    public final Gateway gateway;
    public final Room room;
    public final Watch watch;
    public final Disconnects disconnects = new Disconnects();

    /** The session of each consumer that is attached from here, by its id. */
    public final Map<Long, ClientSession> consumers = new ConcurrentHashMap<>();

    public final LogPumps pumps = new LogPumps(this);
    public final SharedReaders sharedReaders = new SharedReaders(this);
    public final List<PartitionGroups> partitionGroups = new CopyOnWriteArrayList<>();

    /** The session of each temporary queue that was made here, by name. */
    public final Map<String, ClientSession> temporaryOwners = new ConcurrentHashMap<>();

    private final List<ShardHost> hosts = new ArrayList<>();
    private final List<ShardHandle> handles = new ArrayList<>();
    private final Map<Loop, RouteCache> routes = new HashMap<>();
    private final Map<Loop, Executor> inflaters = new HashMap<>();
    private final Map<Loop, Map<String, Traffic>> traffic = new HashMap<>();
    private final Map<Loop, UnmatchedAddresses> unmatched = new HashMap<>();
    private final Map<Loop, ClientMemory> ownMemory = new HashMap<>();
    private final DefinitionWeights weights;
    private final AtomicLong lastId;

    /** The run id must differ from that of every other run, on any node. */
    public Node(List<TurnLoop> loops, Storage storage, Options options, Catalog catalog, Peers peers, String runId) {
        this.loops = loops;
        this.catalog = catalog;
        this.peers = peers;
        lastId = new AtomicLong(peers.incarnation() << LiveIncarnations.ID_BITS);
        placement = new Placement(options.shards());
        pressure = storage.pressure();
        codecs = storage.codecs();
        permissions = options.permissions();
        permissions.follow(catalog.accounts());
        router = new Router(new OwnersGuard(permissions, catalog));
        admitted = new OpenSessions(loops);
        checks = new Checks(options.limits(), options.transactionBytes());
        memory = storage.memory();
        live = new LiveBackPressure(memory.output);
        inflatedBytes = BrokerSettings.inflatedBytes(options.settings());
        weights = new DefinitionWeights(catalog, memory.definitions);
        definitions = new Definitions(loops.get(0), catalog, peers.definitions(), placement, permissions, weights);
        coordinator = new Coordinator(handles, runId);
        watch = new Watch(peers.cluster()::self, loops, catalog, permissions::isReceivable);
        destinations = new Destinations(
                definitions, router, coordinator, permissions, pressure, options.autoCreate(), watch, checks);
        for (int index = 0; index < options.shards(); index++) {
            hosts.add(new ShardHost(index, loopOfShard(loops, index), destinations));
            handles.add(peers.handle(hosts.get(index)));
        }
        for (Loop loop : loops) {
            inflaters.put(
                    loop, storage.workers().apply("batches-" + inflaters.size()).reader());
            ownMemory.put(loop, memory.open(loop));
            traffic.put(loop, new ConcurrentHashMap<>());
            unmatched.put(loop, new UnmatchedAddresses());
            routes.put(loop, new RouteCache(router, permissions::isReceivable, RouteCache.budgetBytes(loops.size())));
        }
        gateway = new Gateway(this, options.settings());
        room = new Room(pressure, gateway.schemas, watch.names());
    }

    public static <L extends Loop> L loopOfShard(List<L> loops, int shard) {
        return loops.get(shard % loops.size());
    }

    /** Has the router and the seats follow the definitions. */
    public Future<Void> start(Loop from) {
        return Calls.ask(from, loops.get(0), () -> {
            catalog.observe(
                    new CatalogEffects(hosts, router, pumps, weights, this::rightsChanged, sharedReaders::review));
            return Future.succeededFuture();
        });
    }

    private void rightsChanged(Optional<String> user) {
        permissions.follow(catalog.accounts());
        router.refresh();
        admitted.review(user.orElse(null));
    }

    /** Closes the sessions whose token or certificate was signed by a key that has left. Any thread may call it. */
    public void keysChanged() {
        admitted.review(null);
    }

    /** Commits or rolls back what the runs that have ended left prepared. */
    public Future<Void> finishTransactions(Loop from, Predicate<String> runs) {
        return coordinator.recover(from, runs);
    }

    /** Deletes the temporary queues of the incarnations that have ended. */
    public Future<Void> tidy(Loop from, LongPredicate incarnations) {
        List<Future<Void>> work = new ArrayList<>();
        for (QueueDefinition queue : List.copyOf(catalog.queues())) {
            if (queue.spec().kind() == QueueSpec.Kind.TEMPORARY
                    && incarnations.test(queue.owner().incarnation())) {
                work.add(definitions.deleteQueue(from, queue).<Void>mapEmpty().otherwiseEmpty());
            }
        }
        return Calls.all(work).mapEmpty();
    }

    /** Starts what runs only on the steward. */
    public void takeCharge(Loop from) {
        pumps.start(from);
    }

    public Future<Void> stop(Loop from) {
        return pumps.stop(from);
    }

    /** Call it on that loop. */
    public Session open(TurnLoop loop, String principal, Client client) {
        return new ClientSession(this, loop, principal, client);
    }

    /** Opens the session of a client that has just logged in, or throws a refusal. Call it on that loop. */
    public Session admit(TurnLoop loop, Identity identity, Client client) {
        ClientSession session = new ClientSession(this, loop, identity.principal(), client);
        try {
            session.admit(identity);
            return session;
        } catch (Refusal refusal) {
            session.close();
            throw refusal;
        }
    }

    public Traffic traffic(Loop loop, String protocol) {
        return requireNonNull(traffic.get(loop)).computeIfAbsent(protocol, Traffic::new);
    }

    public List<Traffic> traffic() {
        return traffic.values().stream()
                .flatMap(ofLoop -> ofLoop.values().stream())
                .toList();
    }

    public Discards discards() {
        return destinations.discards();
    }

    public boolean holdsPublishers() {
        return pressure.any();
    }

    public Permissions permissions() {
        return permissions;
    }

    /** Does nothing if the user's password has changed meanwhile. */
    public void replacePasswordHash(Loop from, String user, PasswordHash old, PasswordHash next) {
        Future<?> replaced = definitions.changeAccounts(
                from,
                () -> Optional.ofNullable(catalog.accounts().user(user))
                        .filter(account -> old.equals(account.password()))
                        .map(account -> new AccountChange.UserDefined(new Account(account.spec(), next))));
        Futures.logFailure(replaced, "renew the password hash of " + Text.quote(user));
    }

    public void serveGroups(PartitionGroups groups) {
        partitionGroups.add(groups);
    }

    public Gateway gateway() {
        return gateway;
    }

    public Peers peers() {
        return peers;
    }

    public List<ShardHost> hosts() {
        return hosts;
    }

    public Router router() {
        return router;
    }

    /** Hands a message that another node routed to the live subscribers here. Call it on that loop. */
    public void deliverHere(Message message, Loop loop) {
        Message seen = HomeTopic.onTopic(message);
        Route route = routes(loop).route(message.address(), seen, null);
        route.deliverHere(seen, loop);
        live.noteFromPeer(route);
    }

    /** Completes once other nodes may send more for this node's live subscribers. */
    public Future<Void> roomForPeers(Loop loop) {
        return live.roomForPeers(loop);
    }

    public MemoryBudget memory() {
        return memory;
    }

    /** The account for work that must go on when the client that began it has gone. */
    public ClientMemory ownMemory(Loop loop) {
        return requireNonNull(ownMemory.get(loop));
    }

    /** Has a new session use the account of its connection. Call it on their loop. */
    public static void chargeTo(Session session, Memory account) {
        ((ClientSession) session).chargeTo((ClientMemory) account);
    }

    public boolean isWorking() {
        return peers.isWorking();
    }

    public UnmatchedAddresses unmatched(Loop loop) {
        return requireNonNull(unmatched.get(loop));
    }

    /** Ties a session to the connection that logged in, and returns how to name its client later. Call it on their loop. */
    public static Supplier<Party> attach(Session session, Connection connection) {
        ClientSession own = (ClientSession) session;
        own.setConnection(connection);
        return own::party;
    }

    public RouteCache routes(Loop loop) {
        return requireNonNull(routes.get(loop));
    }

    public void changeLive(Collection<Binding> removed, Collection<Binding> added) {
        router.replace(removed, added);
        peers.liveChanged(removed, added);
    }

    /** Completes once every loop and node has run what this loop handed it before. */
    public Future<Void> catchUp(Loop from) {
        return Calls.all(loops.stream()
                        .map(other -> Calls.ask(from, other, Future::succeededFuture))
                        .toList())
                .compose(here -> peers.delivered(from));
    }

    public <T> Future<T> exclusively(Loop loop, String name, Supplier<Future<T>> work) {
        return new LoopLock(peers.locks(), loop, name, Permissions.SYSTEM, true, () -> {})
                .request()
                .compose(lock -> Calls.attempt(work).andThen(done -> lock.release()));
    }

    /** Only one at a time may prepare or resolve a branch. */
    public <T> Future<T> onBranch(Loop loop, String branch, Supplier<Future<T>> work) {
        return exclusively(loop, "core/branch/" + branch, work);
    }

    /** The thread that checks compressed and large batches for a loop. */
    public Executor inflater(Loop loop) {
        return requireNonNull(inflaters.get(loop));
    }

    public ShardHandle shard(int index) {
        return handles.get(index);
    }

    public List<ShardHandle> shards() {
        return handles;
    }

    /** For consumers and replays; no other node, and no earlier incarnation, makes the same. */
    public long newId() {
        return lastId.incrementAndGet();
    }
}
