package io.crossdock.core.broker.server;

import io.crossdock.api.Client;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.NamespaceSettings;
import io.crossdock.api.admin.Namespaces;
import io.crossdock.core.broker.bridge.Jobs;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.consume.ResidentQueues;
import io.crossdock.core.broker.consume.RetainedReplay;
import io.crossdock.core.broker.consume.SharedReaders;
import io.crossdock.core.broker.diagnostics.Inspected;
import io.crossdock.core.broker.diagnostics.LocalState;
import io.crossdock.core.broker.diagnostics.OpenConnections;
import io.crossdock.core.broker.diagnostics.Timeline;
import io.crossdock.core.broker.lock.Locks;
import io.crossdock.core.broker.log.BatchChecks;
import io.crossdock.core.broker.log.HomePump;
import io.crossdock.core.broker.log.LogPump;
import io.crossdock.core.broker.log.LogPumps;
import io.crossdock.core.broker.log.LogReads;
import io.crossdock.core.broker.net.Disconnects;
import io.crossdock.core.broker.publish.Crossings;
import io.crossdock.core.broker.publish.DeadLetterRouter;
import io.crossdock.core.broker.publish.LiveBackPressure;
import io.crossdock.core.broker.publish.OwnersGuard;
import io.crossdock.core.broker.publish.Preconditions;
import io.crossdock.core.broker.publish.Room;
import io.crossdock.core.broker.publish.Routing;
import io.crossdock.core.broker.publish.SendChecks;
import io.crossdock.core.broker.reply.Gateway;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.service.ShardServices;
import io.crossdock.core.broker.session.ClientQuotas;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.broker.session.GeneratedQueues;
import io.crossdock.core.broker.session.OpenSessions;
import io.crossdock.core.broker.session.SessionHost;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.DefinitionWeights;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.disk.DiskQuota;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.memory.MemoryQuota;
import io.crossdock.core.engine.queue.Discards;
import io.crossdock.core.engine.routing.Router;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Wires the parts that serve one namespace on one node, and hands each the few others that it uses. No part has a way to
 * another namespace's, apart from those that follow shares and replies. It is made on the first loop, and any loop may use it.
 */
final class ServedNamespace {
    final NodeParts node;
    final ServedNamespaces all;
    final Catalog catalog;
    final NamespaceLinks links;
    final Permissions permissions;
    final OpenSessions sessions;
    final SessionHost sessionHost;
    final Shards shards;
    final Definitions definitions;
    final Destinations destinations;
    final Router router;
    final Routing routing;
    final Watch watch;
    final Gateway gateway;
    final Schemas schemas;
    final SendChecks sendChecks;
    final Preconditions preconditions;
    final RetainedReplay retained;
    final SharedReaders sharedReaders;
    final LogReads logReads;
    final BatchChecks batchChecks;
    final LogPumps pumps;
    final Jobs jobs;
    final ShardServices services;
    final DiskQuota disk;
    final DeadLetterRouter deadLetters;
    final DefinitionWeights weights;
    final LocalState localState;
    final Inspected inspected;
    final Crossings.Inlet inlet;
    final Disconnects disconnects = new Disconnects();

    /** Completes on the first loop once the adapters are ready for its clients. */
    final Promise<Void> prepared = Promise.promise();

    private volatile @Nullable Host host;

    ServedNamespace(NodeParts node, ServedNamespaces all, Catalog catalog, Permissions permissions) {
        this.node = node;
        this.all = all;
        this.catalog = catalog;
        this.permissions = permissions;
        Settings settings = node.options.settings();
        MemoryBudget memory = node.storage.memory();
        MemoryQuota quota = memory.quotaOf(catalog.id());
        Placement placement = new Placement(node.catalog::layout, catalog.id());
        Locks locks = new Locks(node.links.locks(), placement);
        links = new NamespaceLinks(node.links, placement);
        shards = new Shards(node.handles, placement, node.coordinator, node.gates);
        sessions = new OpenSessions(node.loops);
        watch = new Watch(node.links::self, node.loops, catalog, permissions::isReceivable, node.options.spans());
        weights = new DefinitionWeights(catalog, memory.definitionsOf(catalog.id()));
        definitions = new Definitions(
                node.first,
                catalog,
                node.links.definitions(),
                placement,
                permissions,
                (from, owner) -> new ResidentQueues(catalog, shards, from).count(owner),
                weights,
                node.changing);
        GeneratedQueues generated = new GeneratedQueues(placement, sessions, node.links);
        destinations = new Destinations(definitions, generated, node.options.autoCreate());
        ClientQuotas quotas = new ClientQuotas(catalog, node.sessions.usage);
        sessionHost = new SessionHost(
                node.sessions,
                sessions,
                quotas,
                definitions,
                permissions,
                node.limits,
                memory,
                quota,
                watch,
                node.links,
                locks);

        router = new Router(new OwnersGuard(permissions, catalog), generated::find);
        LiveBackPressure backPressure =
                quota == null ? node.backPressure : new LiveBackPressure(node.backPressure, quota.output);
        Crossings crossings = new Crossings(node.loops, all.part(other -> other.inlet));
        routing = new Routing(catalog, node.routeBudgets, router, permissions, node.links, backPressure, crossings);
        inlet = new Crossings.Inlet(routing, destinations, watch);
        gateway = new Gateway(destinations, permissions, settings, all.part(other -> other.gateway));
        schemas = new Schemas(catalog, node.background::executor, all.part(other -> other.schemas));
        disk = new DiskQuota(catalog.id(), node.storage.pressure());
        Room room = new Room(catalog, node.storage.pressure(), disk, schemas, watch.names());
        sendChecks = new SendChecks(catalog, destinations, gateway);
        preconditions = new Preconditions(node.links, destinations, schemas, room, backPressure, quotas);
        deadLetters = new DeadLetterRouter(
                destinations, catalog, router, shards, permissions, room, node.limits, watch, new Discards());

        retained = new RetainedReplay(catalog, shards, permissions, node.links, node.background);
        sharedReaders = new SharedReaders(catalog, permissions);
        logReads = new LogReads(catalog, shards, gateway);
        batchChecks = new BatchChecks(
                node.storage.codecs(),
                node.options.limits().messageBytes(),
                BrokerSettings.inflatedBytes(settings),
                schemas,
                node.background);
        LogPump.Context context = new LogPump.Context(logReads, node.background);
        pumps = new LogPumps(
                node.loops,
                definitions,
                shards,
                context,
                room,
                (loop, log, stored) -> new HomePump(
                        context, routing, schemas, room, permissions, node.limits, watch, loop, log, stored));
        jobs = new Jobs(
                catalog,
                node.resourceKinds,
                links,
                node.first,
                (session, stallTimeouts, evictor) -> ((ClientSession) session).chargeAsJob(stallTimeouts, evictor));
        services = node.services.open(locks);

        OpenConnections connections = new OpenConnections(sessions, memory, node.links::self);
        localState = new LocalState(
                sessions, connections, disconnects, routing, watch, catalog, permissions, new Timeline());
        inspected = new Inspected(catalog, permissions, routing, schemas, room, shards, links);
    }

    ClientSession open(TurnLoop loop, String principal, Client client) {
        return new WiredSession(this, loop, principal, client);
    }

    /** Takes up the quotas that the catalog has now. */
    void reviewQuotas() {
        Settings quotas = catalog.settings();
        long diskBytes = quotas.get(NamespaceSettings.MAX_DISK);
        disk.setLimit(diskBytes > 0 || catalog.isDefault() ? diskBytes : node.storage.namespaceShareBytes());
        MemoryQuota memory = sessionHost.memoryQuota();
        if (memory != null) {
            long memoryBytes = quotas.get(NamespaceSettings.MAX_MEMORY);
            int percent = node.options.settings().get(BrokerSettings.NAMESPACE_PERCENT);
            memory.setLimit(memoryBytes > 0 ? memoryBytes : memory.wholeBytes() / 100 * percent);
        }
        sessionHost.quotas().review();
    }

    /** Sessions follow by {@link OpenSessions#review}. */
    void rightsChanged() {
        permissions.follow(catalog);
        router.refresh();
        sharedReaders.review(null);
    }

    /** Completes on the calling loop. */
    Future<Void> whenPrepared(Loop from) {
        return prepared.future().isComplete() ? prepared.future() : Futures.on(from, prepared.future());
    }

    Namespaces.Status status() {
        Map<String, String> quotas = new HashMap<>(catalog.settings().values());
        quotas.keySet().removeIf(key -> key.startsWith("$"));
        MemoryQuota memory = sessionHost.memoryQuota();
        return new Namespaces.Status(
                catalog.name(),
                new Settings(quotas),
                catalog.queues().size(),
                catalog.logs().size(),
                sessionHost.quotas().connections(),
                disk.usedBytes(),
                disk.limitBytes(),
                memory == null ? 0 : memory.usedBytes(),
                memory == null ? 0 : memory.limitBytes());
    }

    /** Its one host for adapters, which the function makes on first use. */
    Host host(Function<ServedNamespace, Host> maker) {
        Host known = host;
        return known != null ? known : makeHost(maker);
    }

    private synchronized Host makeHost(Function<ServedNamespace, Host> maker) {
        Host made = host != null ? host : maker.apply(this);
        host = made;
        return made;
    }

    /** Closes what the adapters have attached to it. */
    void detach() {
        Optional.ofNullable(host).ifPresent(Host::detach);
    }
}
