package io.crossdock.core.broker.server;

import io.crossdock.api.Adapter;
import io.crossdock.api.Cluster;
import io.crossdock.api.Loop;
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
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.io.Closeable;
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
            Blocking.on(first, () -> {
                Session system = host.system(Section.FILE_PROTOCOL);
                return Calls.attempt(() -> new FileSection(
                                        section, system, declarations.sections().getOrDefault(section.key(), Map.of()))
                                .apply())
                        .eventually(system::close);
            });
        }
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

    /** On the first loop. See {@link Adapter#takeCharge}. */
    public Future<Void> takeCharge() {
        return Calls.map(adapters, adapter -> Calls.attempt(adapter::takeCharge))
                .compose(ready -> host.node.startJobs(host))
                .mapEmpty();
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
        Blocking.upTo(STOP_STEP_MILLIS, first, host.node::stopJobs);
        while (!adapters.isEmpty()) {
            Blocking.upTo(STOP_STEP_MILLIS, first, adapters.remove(adapters.size() - 1)::stop);
        }
    }
}
