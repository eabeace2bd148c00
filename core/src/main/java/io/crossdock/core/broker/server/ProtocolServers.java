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
import io.crossdock.core.broker.admin.FileSection;
import io.crossdock.core.broker.admin.ResourceSection;
import io.crossdock.core.broker.bridge.Bridges;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.net.Listeners;
import io.crossdock.core.broker.schema.SchemaKind;
import io.crossdock.core.broker.service.ShardServices;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.io.Closeable;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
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
    private boolean drained;

    ProtocolServers(Host host, Declarations declarations) {
        this.declarations = declarations;
        this.host = host;
        this.first = host.loops().get(0);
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
        resourceKinds(adapters).forEach(host.node.jobs::serve);
        host.setSections(sections(adapters));
        for (Section section : declarations.isFile() ? host.sections() : List.<Section>of()) {
            Blocking.on(first, () -> declare(section).recover(failure -> declareLater(section, failure)));
        }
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
                || !host.node.links.isWorking()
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
        return Stream.<Section>concat(
                        adapters.stream().flatMap(adapter -> adapter.sections().stream()),
                        resourceKinds(adapters).map(ResourceSection::new))
                .sorted(Comparator.comparingInt(Section::order))
                .toList();
    }

    /**
     * Call it on the first loop, after the adapters have started. A single node waits for its services. In a cluster they
     * come and go with the leadership of shards, and a client waits only for the one that it needs.
     */
    public Future<Void> startServices() {
        ShardServices services = host.node.services();
        List<Future<Void>> started = new ArrayList<>();
        for (Adapter adapter : adapters) {
            if (adapter.newService(0).isPresent()) {
                started.add(services.add(
                        adapter.name(), shard -> adapter.newService(shard).orElseThrow()));
            }
            started.add(services.addInCharge(adapter.name(), adapter::takeCharge));
        }
        services.setComplete();
        Future<?> ready = host.node.links instanceof SingleNode ? Calls.all(started) : Futures.done();
        return ready.compose(all -> host.node.startJobs(host)).mapEmpty();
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
    public void setDrained(boolean value) {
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
        host.node.sessions.tellOfDrain();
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
    public void close() {
        host.setServing(false);
        sendClientsAway(STOPPING);
        host.admission().close();
        Blocking.upTo(STOP_STEP_MILLIS, first, host.listeners()::closeHttp);
        Blocking.on(first, () -> host.node.sessions.awaitClientsEnded(first, SESSIONS_END_MILLIS));
        Blocking.upTo(STOP_STEP_MILLIS, first, host.node.services()::stop);
        while (!adapters.isEmpty()) {
            Blocking.upTo(STOP_STEP_MILLIS, first, adapters.remove(adapters.size() - 1)::stop);
        }
    }
}
