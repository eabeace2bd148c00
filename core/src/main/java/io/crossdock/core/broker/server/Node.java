package io.crossdock.core.broker.server;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.Client;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Exchanges;
import io.crossdock.api.Limits;
import io.crossdock.api.LiveSubscriber;
import io.crossdock.api.Logs;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Queues;
import io.crossdock.api.Settings;
import io.crossdock.api.StateStore;
import io.crossdock.api.Transaction;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.Insight;
import io.crossdock.api.admin.Nodes;
import io.crossdock.api.admin.Resources;
import io.crossdock.api.admin.Users;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.broker.admin.SessionExchanges;
import io.crossdock.core.broker.admin.SessionResources;
import io.crossdock.core.broker.admin.SessionUsers;
import io.crossdock.core.broker.bridge.Jobs;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.consume.LiveSubscriptions;
import io.crossdock.core.broker.consume.QueueAccess;
import io.crossdock.core.broker.consume.RetainedReplay;
import io.crossdock.core.broker.consume.SessionQueues;
import io.crossdock.core.broker.consume.SharedReaders;
import io.crossdock.core.broker.diagnostics.DryRun;
import io.crossdock.core.broker.diagnostics.LocalState;
import io.crossdock.core.broker.diagnostics.NodeQuery;
import io.crossdock.core.broker.diagnostics.OpenConnections;
import io.crossdock.core.broker.diagnostics.SessionInsight;
import io.crossdock.core.broker.log.BatchChecks;
import io.crossdock.core.broker.log.Duty;
import io.crossdock.core.broker.log.HomePump;
import io.crossdock.core.broker.log.LogPump;
import io.crossdock.core.broker.log.LogPumps;
import io.crossdock.core.broker.log.LogReads;
import io.crossdock.core.broker.log.RetentionHolds;
import io.crossdock.core.broker.log.SessionGroups;
import io.crossdock.core.broker.log.SessionLogs;
import io.crossdock.core.broker.log.SessionPartitions;
import io.crossdock.core.broker.log.ShardGroups;
import io.crossdock.core.broker.net.Disconnects;
import io.crossdock.core.broker.publish.DeadLetterRouter;
import io.crossdock.core.broker.publish.OwnersGuard;
import io.crossdock.core.broker.publish.Preconditions;
import io.crossdock.core.broker.publish.Publisher;
import io.crossdock.core.broker.publish.Room;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.publish.SendChecks;
import io.crossdock.core.broker.publish.SessionRouter;
import io.crossdock.core.broker.reply.Gateway;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Site;
import io.crossdock.core.broker.service.ShardServices;
import io.crossdock.core.broker.session.Background;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.broker.session.LimitChecks;
import io.crossdock.core.broker.session.OpenSessions;
import io.crossdock.core.broker.session.SessionState;
import io.crossdock.core.broker.transaction.SessionTransactions;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.DefinitionWeights;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.queue.Discards;
import io.crossdock.core.engine.routing.Router;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.Storage;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.engine.transaction.Coordinator;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Wires the parts that serve a node's sessions, and hands each the few others that it uses. It has no sockets or threads,
 * so a simulation can run it whole. In a cluster it lasts for one incarnation. Any loop may call it.
 */
public final class Node implements Admission.Sessions {
    /** What a node is told from outside. */
    public record Options(
            int shards,
            Limits limits,
            long transactionBytes,
            boolean autoCreate,
            Permissions permissions,
            Settings settings) {}

    final NodeLinks links;
    final Storage storage;
    final Definitions definitions;
    final Permissions permissions;
    final OpenSessions sessions;
    final DeadLetterRouter deadLetters;
    final Gateway gateway;
    final Jobs jobs;
    private final ShardServices services;
    final Disconnects disconnects = new Disconnects();

    private final List<ShardHost> hosts = new ArrayList<>();
    private final Loop first;
    private final Catalog catalog;
    private final DefinitionWeights weights;
    private final Shards shards;
    private final Router router;
    private final Routing routing;
    private final Watch watch;
    private final LimitChecks limits;
    private final Background background;
    private final Destinations destinations;
    private final Schemas schemas;
    private final Room room;
    private final SendChecks sendChecks;
    private final Preconditions preconditions;
    private final RetainedReplay retained;
    private final SharedReaders sharedReaders;
    private final LogReads logReads;
    private final BatchChecks batchChecks;
    private final LogPumps pumps;

    private final LocalState localState;

    /** The run id must differ from that of every other run, on any node. */
    public Node(
            List<TurnLoop> loops, Storage storage, Options options, Catalog catalog, NodeLinks links, String runId) {
        this.storage = storage;
        this.catalog = catalog;
        this.links = links;
        first = loops.get(0);
        MemoryBudget memory = storage.memory();
        permissions = options.permissions();
        permissions.follow(catalog.accounts());
        limits = new LimitChecks(options.limits(), options.transactionBytes());
        sessions = new OpenSessions(loops, links.incarnation());
        background = new Background(loops, storage);
        watch = new Watch(links.cluster()::self, loops, catalog, permissions::isReceivable);

        Placement placement = new Placement(options.shards());
        List<ShardHandle> handles = new ArrayList<>();
        shards = new Shards(handles, placement, new Coordinator(handles, runId));
        weights = new DefinitionWeights(catalog, memory.definitions);
        definitions = new Definitions(first, catalog, links.definitions(), placement, permissions, weights);
        destinations = new Destinations(definitions, options.autoCreate());
        router = new Router(new OwnersGuard(permissions, catalog));
        deadLetters = new DeadLetterRouter(
                destinations, catalog, router, shards, permissions, storage.pressure(), limits, watch, new Discards());
        for (int index = 0; index < options.shards(); index++) {
            hosts.add(new ShardHost(index, loopOfShard(loops, index), deadLetters));
            handles.add(links.handle(hosts.get(index)));
        }

        routing = new Routing(loops, router, permissions, links, memory.output);
        gateway = new Gateway(catalog, permissions, options.settings());
        schemas = new Schemas(catalog, background::executor);
        room = new Room(storage.pressure(), schemas, watch.names());
        sendChecks = new SendChecks(catalog, destinations, gateway);
        preconditions = new Preconditions(links, destinations, schemas, room, routing.backPressure(), sessions);
        retained = new RetainedReplay(shards, permissions, links, background);
        sharedReaders = new SharedReaders(catalog, permissions);

        logReads = new LogReads(catalog, shards, gateway);
        var inflatedBytes = BrokerSettings.inflatedBytes(options.settings());
        batchChecks =
                new BatchChecks(storage.codecs(), options.limits().messageBytes(), inflatedBytes, schemas, background);
        LogPump.Context context = new LogPump.Context(logReads, background);
        pumps = new LogPumps(
                loops,
                definitions,
                shards,
                context,
                room,
                (loop, log, stored) ->
                        new HomePump(context, routing, schemas, room, permissions, limits, watch, loop, log, stored));
        jobs = new Jobs(
                catalog,
                links.cluster(),
                first,
                (session, stallTimeouts, evictor) -> ((ClientSession) session).chargeAsJob(stallTimeouts, evictor));
        services = new ShardServices(first, links.locks(), placement);
        OpenConnections connections = new OpenConnections(sessions, memory, links.cluster());
        localState = new LocalState(sessions, connections, disconnects, routing, watch, catalog, permissions);
    }

    /** Has the router and the shards follow the definitions. */
    public Future<Void> start(Loop from) {
        return Calls.ask(from, first, () -> {
            catalog.observe(
                    new CatalogEffects(hosts, router, pumps, weights, this::rightsChanged, sharedReaders::review));
            return services.add(LogPumps.SERVICE, pumps::newService);
        });
    }

    private void rightsChanged(Optional<String> user) {
        permissions.follow(catalog.accounts());
        router.refresh();
        sessions.review(user.orElse(null));
    }

    /** Commits or rolls back what the runs that have ended left prepared on a shard. */
    public Future<Void> finishTransactions(Loop from, int shard, Predicate<String> runs) {
        return shards.coordinator().recover(from, shard, runs);
    }

    public static <L extends Loop> L loopOfShard(List<L> loops, int shard) {
        return loops.get(shard % loops.size());
    }

    /** Deletes a temporary queue whose session ended without notice. It does nothing if another node has done so. */
    public Future<Void> deleteOrphan(Loop from, QueueDefinition queue) {
        return definitions.deleteQueue(from, queue).<Void>mapEmpty().otherwiseEmpty();
    }

    /** Use it only on the first loop. */
    public ShardServices services() {
        return services;
    }

    public Future<Void> stop(Loop from) {
        return Calls.ask(from, first, services::close);
    }

    /** On the first loop. A full disk must not keep a broker from starting, so nothing is waited for then. */
    Future<?> startJobs(AdapterHost host) {
        Future<?> ready = Site.create(definitions, first).onSuccess(made -> {
            services.add("core/jobs", shard -> jobs.newService(host, shard));
            services.add("core/holds", shard -> new RetentionHolds(catalog, shards, jobs, first, shard));
        });
        return storage.pressure().holdsAll() ? Future.succeededFuture() : ready;
    }

    /** On the first loop. The result is empty if this node does not own the shard. */
    public <T> Future<Optional<T>> perform(int shard, Duty<T> duty) {
        return Calls.attempt(() -> duty.run(new ShardGroups(catalog, pumps, services, first, shard)));
    }

    /** As {@link #perform}, for a request to an adapter's service. */
    public Future<Optional<byte[]>> callService(String adapter, int shard, byte[] request) {
        return ShardServices.ask(services.running(adapter, shard), service -> service.answer(request));
    }

    public <T> Future<T> answer(NodeQuery<T> query, Loop loop) {
        return Calls.attempt(() -> query.run(localState, loop));
    }

    public List<ShardHost> hosts() {
        return hosts;
    }

    public Router router() {
        return router;
    }

    public Routing routing() {
        return routing;
    }

    @Override
    public ClientSession open(TurnLoop loop, String principal, Client client) {
        return new WiredSession(loop, principal, client);
    }

    /** Gives a session its parts. Each is made on first use, since most sessions idle. */
    private final class WiredSession extends ClientSession implements AdminSession, Partitions.Source {
        private @Nullable Publisher publisher;
        private @Nullable SessionTransactions transactions;

        WiredSession(TurnLoop loop, String principal, Client client) {
            super(sessions, definitions, permissions, limits, storage.memory(), watch, links, loop, principal, client);
        }

        private Publisher publisher() {
            if (publisher == null) {
                SessionRouter own = new SessionRouter(this, catalog, sendChecks, gateway, schemas, routing, watch);
                publisher = new Publisher(this, own, preconditions, routing, shards);
            }
            return publisher;
        }

        private SessionTransactions transactions() {
            if (transactions == null) {
                transactions = new SessionTransactions(shards, routing, publisher(), this);
            }
            return transactions;
        }

        private QueueAccess queueAccess() {
            return new QueueAccess(this, permissions, sharedReaders);
        }

        @Override
        public ClientSession openAs(String principal, Client client) {
            return open((TurnLoop) loop(), principal, client);
        }

        @Override
        protected void rightsRevoked() {
            if (publisher != null) {
                publisher.router().forgetChecks();
            }
        }

        @Override
        protected void closing() {
            if (publisher != null) {
                publisher.sessionClosed();
            }
        }

        @Override
        public void publish(Message message, Confirmation confirmation) {
            publisher().publish(message, confirmation);
        }

        @Override
        public void checkPublish(Address address) {
            sendChecks.check(this, address);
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
        public void refuseWhenBlocked() {
            publisher().refuseWhenBlocked();
        }

        @Override
        public LiveSubscriber live(LiveSubscriber.Sink sink) {
            return keep(new LiveSubscriptions(routing, retained, this, sink));
        }

        @Override
        public Queues queues() {
            return new SessionQueues(
                    definitions, shards, destinations, retained, schemas, jobs, links, queueAccess(), this);
        }

        @Override
        public Logs logs() {
            return new SessionLogs(definitions, logReads, destinations, groups(), this);
        }

        @Override
        public Partitions partitions() {
            return new SessionPartitions(catalog, shards, destinations, batchChecks, links, watch, this, publisher());
        }

        @Override
        public Exchanges exchanges() {
            return new SessionExchanges(definitions, this, publisher().router());
        }

        @Override
        public StateStore state() {
            return new SessionState(shards, loop(), client());
        }

        @Override
        public Transaction begin() {
            return transactions().begin();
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
        public Users users() {
            return new SessionUsers(definitions, permissions, sessions, routing, this);
        }

        @Override
        public SessionGroups groups() {
            return new SessionGroups(catalog, shards, links, queueAccess(), this);
        }

        @Override
        public Resources resources() {
            return new SessionResources(definitions, jobs, background, this);
        }

        @Override
        public Insight insight() {
            Function<Message, DryRun> dryRuns =
                    message -> new DryRun(catalog, router, permissions, schemas, room, shards, links, loop(), message);
            return new SessionInsight(catalog, permissions, shards, watch, retained, links, dryRuns, this);
        }

        @Override
        public Future<Nodes.Status> clusterStatus() {
            return Calls.attempt(() -> {
                rights().checkMonitor();
                return links.nodes().status(loop());
            });
        }

        @Override
        public Future<Void> setDesiredState(int id, Nodes.DesiredState state) {
            return Calls.attempt(() -> {
                rights().checkAdmin();
                return audited(
                        "node-changed", id + " is to be " + state, links.nodes().setDesiredState(loop(), id, state));
            });
        }
    }
}
