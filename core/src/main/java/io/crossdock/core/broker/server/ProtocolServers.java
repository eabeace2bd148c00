package io.crossdock.core.broker.server;

import io.crossdock.api.Adapter;
import io.crossdock.api.Cluster;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.ResourceKind;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.admin.FileSection;
import io.crossdock.core.broker.admin.NamespaceSection;
import io.crossdock.core.broker.admin.ResourceSection;
import io.crossdock.core.broker.admin.ShareSection;
import io.crossdock.core.broker.bridge.Bridges;
import io.crossdock.core.broker.bridge.Jobs;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.diagnostics.Recorder;
import io.crossdock.core.broker.log.RetentionHolds;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.net.Listeners;
import io.crossdock.core.broker.schema.SchemaKind;
import io.crossdock.core.broker.security.Site;
import io.crossdock.core.broker.storage.SiteTerm;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.NamespaceChange;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** The adapters and listeners that serve clients from one {@link Node}. Starting and closing block. */
public final class ProtocolServers implements Closeable {
    private static final long STOP_STEP_MILLIS = 10_000;
    private static final long SESSIONS_END_MILLIS = 5_000;
    private static final String STOPPING = "the broker is stopping";
    private static final String DRAINED = "this node is drained";
    private static final long RETRY_MILLIS = 1_000;

    final Host host;
    private final List<Adapter> adapters = new CopyOnWriteArrayList<>();
    private final Loop first;
    private final Declarations declarations;
    private final Recorder recorder;
    private boolean drained;
    private boolean closed;

    ProtocolServers(Host host, Declarations declarations) {
        this.declarations = declarations;
        this.host = host;
        this.first = host.loops().get(0);
        recorder = new Recorder(
                first,
                host.node::hosts,
                () -> host.node.namespaces.all().stream()
                        .map(namespace -> namespace.localState)
                        .toList());
    }

    static List<Adapter> newAdapters() {
        return Plugins.INSTALLED.addTo(ServiceLoader.load(Adapter.class).stream()
                .map(ServiceLoader.Provider::get)
                .sorted(Comparator.comparing(Adapter::name))
                .toList());
    }

    public void startAdapters() {
        for (Adapter adapter : newAdapters()) {
            adapter.limitFormats(host.limits());
            Plugins.start(adapter, () -> Blocking.on(first, () -> adapter.start(host)));
            adapters.add(adapter);
        }
        resourceKinds(adapters).forEach(kind -> host.node.parts.resourceKinds.put(kind.name(), kind));
        host.setSections(sections(adapters));
        Blocking.on(first, this::prepareNamespaces);
        for (Section section : declarations.isFile() ? host.sections() : List.<Section>of()) {
            Blocking.on(first, () -> declare(section).recover(failure -> declareLater(section, failure)));
        }
    }

    /** Makes those that the settings name, and has the adapters prepare every one, now and as they come. */
    private Future<Void> prepareNamespaces() {
        ServedNamespaces namespaces = host.node.namespaces;
        namespaces.onNew(made -> Futures.logFailure(prepare(made), "prepare a namespace"));
        Definitions definitions = namespaces.defaultNamespace.definitions;
        return Calls.forEach(List.copyOf(namespaces.all()), this::prepare)
                .compose(prepared -> Calls.forEach(
                        host.declaredNamespaces(),
                        name -> definitions.changeBroker(
                                first,
                                () -> Optional.of(new NamespaceChange.Defined(
                                                DefinitionChange.NEW_ID, name, Settings.NONE))
                                        .filter(change -> host.node.parts.catalog.namespace(name) == null))));
    }

    private Future<Void> prepare(ServedNamespace namespace) {
        return new RetainedMigration(namespace)
                .run()
                .compose(moved ->
                        Calls.forEach(adapters, adapter -> Calls.attempt(() -> adapter.prepare(host.of(namespace)))))
                .onSuccess(namespace.prepared::tryComplete)
                .onFailure(namespace.prepared::tryFail);
    }

    private Future<Void> declare(Section section) {
        Session system = host.system(Section.FILE_PROTOCOL);
        var entries = declarations.sections().getOrDefault(section.key(), Map.of());
        return Calls.attempt(() -> new FileSection(section, system, entries).apply())
                .eventually(system::close);
    }

    /** What the file said last time is stored on a shard. If that is away, the node serves the others meanwhile. */
    private Future<Void> declareLater(Section section, Throwable failure) {
        Cluster cluster = host.cluster();
        if (Refusal.from(failure).reason() != Reason.UNAVAILABLE
                || !host.node.parts.links.isWorking()
                || cluster.ownerOf(cluster.shardOf(section.key())) != 0) {
            return Future.failedFuture(failure);
        }
        first.schedule(
                RETRY_MILLIS,
                () -> Futures.logFailure(
                        declare(section).recover(again -> declareLater(section, again)),
                        "apply " + section.key() + " of the configuration file"));
        return Futures.done();
    }

    private static Stream<ResourceKind> resourceKinds(List<Adapter> adapters) {
        Bridges bridges = new Bridges(adapters.stream()
                .flatMap(adapter -> adapter.connectors().stream())
                .toList());
        return Stream.concat(
                Stream.of(new SchemaKind(), bridges),
                adapters.stream().flatMap(adapter -> adapter.resourceKinds().stream()));
    }

    static List<Section> sections(List<Adapter> adapters) {
        Comparator<Section> inOrder = Comparator.comparingInt(Section::order);
        List<Section> all = Stream.<Section>concat(
                        adapters.stream().flatMap(adapter -> adapter.sections().stream()),
                        resourceKinds(adapters).map(ResourceSection::new))
                .sorted(inOrder)
                .toList();
        Section namespaces = new NamespaceSection(
                all.stream().filter(section -> !section.isBrokerWide()).toList());
        return Stream.concat(Stream.of(namespaces, new ShareSection()), all.stream())
                .sorted(inOrder)
                .toList();
    }

    /**
     * Call it on the first loop, after the adapters have started. A single node waits for its services. In a cluster they
     * come and go with the leadership of shards, and a client waits only for the one that it needs.
     */
    public Future<Void> startServices() {
        if (isSuperseded()) {
            return Futures.done();
        }
        ServedNamespaces namespaces = host.node.namespaces;
        ServedNamespace main = namespaces.defaultNamespace;
        recorder.start();
        Promise<Void> site = Promise.promise();
        List<Future<Void>> started = new ArrayList<>();
        namespaces.all().forEach(namespace -> started.add(startServices(namespace, site.future())));
        namespaces.onNew(made -> startServices(made, site.future()));
        adapters.forEach(adapter -> started.add(main.services.addInCharge(adapter.name(), adapter::takeCharge)));
        // A crash may have come between the deletion of a namespace and the rollback of its branches.
        main.services.addInCharge("core/branches", () -> namespaces.rollBackOrphans(first));
        site.future()
                .onSuccess(made -> main.services.add(
                        "core/holds",
                        shard -> new RetentionHolds(
                                host.node.parts.catalog,
                                main.shards,
                                () -> namespaces.all().stream()
                                        .map(each -> new RetentionHolds.Bridged(each.catalog, each.shards, each.jobs)),
                                first,
                                shard)));
        Future<?> ready = host.node.parts.links instanceof SingleNode ? Calls.all(started) : Futures.done();
        return ready.compose(all -> {
            Site.create(main.definitions, first).<Void>mapEmpty().onComplete(site);
            // A full disk must not keep a broker from starting.
            return host.node.parts.storage.pressure().holdsAll() ? Futures.done() : site.future();
        });
    }

    /** Bridges need the site's id, so their service waits for that to be stored. */
    private Future<Void> startServices(ServedNamespace namespace, Future<Void> site) {
        Host own = host.of(namespace);
        site.onSuccess(made -> namespace.services.add(Jobs.SERVICE, shard -> namespace.jobs.newService(own, shard)));
        return namespace.prepared.future().compose(prepared -> {
            Future<Void> started = Futures.forEach(
                    adapters.stream()
                            .filter(adapter -> adapter.newService(own, 0).isPresent()),
                    adapter -> namespace.services.add(
                            adapter.name(),
                            shard -> adapter.newService(own, shard).orElseThrow()));
            namespace.services.setComplete();
            return started;
        });
    }

    /** Whether another site has been promoted, so that no bridge, webhook or client may be served from this data. */
    boolean isSuperseded() {
        return SiteTerm.of(host.node.parts.catalog).isSuperseded();
    }

    /** Makes the node unready, and has every node stop sending clients to it. Those that it has are still served. */
    public void stopTakingClients() {
        stopTakingClients(STOPPING);
    }

    private void stopTakingClients(String why) {
        host.listeners().refuseClients(why);
        host.cluster().announce(Cluster.CLIENTS, Cluster.LEAVING);
    }

    /** Sends the clients to other nodes, or takes clients again. The HTTP port serves operators throughout. */
    public synchronized void setDrained(boolean value) {
        if (closed) {
            return;
        }
        if (value && !drained) {
            sendClientsAway(DRAINED);
        } else if (!value && drained) {
            host.listeners().resume();
            host.cluster().announce(Cluster.CLIENTS, Cluster.TAKEN);
        }
        drained = value;
    }

    private void sendClientsAway(String why) {
        stopTakingClients(why);
        host.node.namespaces.all().forEach(namespace -> namespace.sessions.tellOfDrain());
        Blocking.upTo(Listeners.DRAIN_MILLIS, first, () -> host.listeners().drain(first, why));
        host.cluster().announce(Cluster.CLIENTS, Cluster.GONE);
    }

    /**
     * Call it, on any thread, before the requests and the consumers of a node that has lost its cluster are failed. A
     * client takes such a failure as final, whereas it repeats its work on another node if it only loses its connection.
     */
    public void dropClients() {
        host.listeners().dropClients(STOPPING);
    }

    @Override
    public synchronized void close() {
        if (closed) {
            return;
        }
        closed = true;
        host.setServing(false);
        sendClientsAway(STOPPING);
        host.admission().close();
        Blocking.upTo(STOP_STEP_MILLIS, first, host.listeners()::closeHttp);
        Blocking.on(first, () -> host.node.parts.sessions.awaitClientsEnded(first, SESSIONS_END_MILLIS));
        first.execute(host.node.namespaces::stopTelling);
        first.execute(recorder::stop);
        Blocking.upTo(STOP_STEP_MILLIS, first, host.node.services()::stop);
        while (!adapters.isEmpty()) {
            Blocking.upTo(STOP_STEP_MILLIS, first, adapters.remove(adapters.size() - 1)::stop);
        }
        host.node.namespaces.all().forEach(ServedNamespace::detach);
    }
}
