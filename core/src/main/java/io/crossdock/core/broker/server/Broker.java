package io.crossdock.core.broker.server;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Namespace;
import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.config.GatewaySettings;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.core.broker.config.StartupFailure;
import io.crossdock.core.broker.config.StoreSettings;
import io.crossdock.core.broker.config.TracingSettings;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.security.SecureRandom;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running broker, with every adapter on the class path. Starting and closing block, so keep them off event loops. */
public final class Broker implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Broker.class);
    private static final long STOP_MILLIS = 10_000;

    /** What has started, newest first. */
    private final Deque<Closeable> started;

    private final NodeResources resources;

    private Broker(Deque<Closeable> started, NodeResources resources) {
        this.started = started;
        this.resources = resources;
    }

    /** The broker's settings, and those of each adapter. */
    public static List<Setting<?>> settings() {
        List<Setting<?>> all = new ArrayList<>(BrokerSettings.all());
        all.addAll(GatewaySettings.all());
        all.addAll(SecuritySettings.all());
        all.addAll(ClusterSettings.all());
        all.addAll(StoreSettings.all());
        all.addAll(StandbySettings.all());
        all.addAll(TracingSettings.all());
        ProtocolServers.newAdapters().forEach(adapter -> all.addAll(adapter.settings()));
        return List.copyOf(all);
    }

    /** What a configuration file may declare beside settings. */
    public static List<Section> sections() {
        return ProtocolServers.sections(ProtocolServers.newAdapters());
    }

    /** Returns once clients can connect, or throws {@link StartupFailure}. */
    public static Broker start(Settings settings) {
        return start(settings, Declarations.NONE);
    }

    public static Broker start(Settings settings, Declarations declarations) {
        Broker broker = launch(settings, declarations);
        broker.awaitReady();
        return broker;
    }

    /** As {@link #start}, but a node of a cluster may still be waiting for the others, and a standby for its promotion; see {@link #ready}. */
    public static Broker launch(Settings settings, Declarations declarations) {
        Deque<Closeable> started = new ArrayDeque<>();
        try {
            Offline.checkListeners(settings);
            StandbySettings.check(settings);
            TracingSettings.check(settings);
            NodeResources resources = new NodeResources(settings, declarations);
            started.push(resources);
            boolean mayFollow = !settings.get(StandbySettings.OF).isEmpty();
            if (!mayFollow && Files.exists(resources.folder().root().resolve(DataFolder.STANDBY))) {
                throw new IOException(
                        "it is a standby's copy; start it with standby.of, and run 'crossdock standby promote'");
            } else if (resources.isClustered()) {
                started.push(ServiceLoader.load(Clustering.class)
                        .findFirst()
                        .orElseThrow(() ->
                                new StartupFailure("Cannot join a cluster: crossdock-cluster is not on the class path"))
                        .join(resources));
            } else if (!mayFollow) {
                startAlone(resources, started);
            }
            if (StandbySettings.isOn(settings)) {
                // A standby starts to serve on a thread of its own, which has ended by the time that these are stopped.
                Deque<Closeable> later = new ConcurrentLinkedDeque<>();
                started.push(() -> stop(later));
                started.push(ServiceLoader.load(Sites.class)
                        .findFirst()
                        .orElseThrow(() -> new StartupFailure(
                                "Cannot reach another site: crossdock-cluster is not on the class path"))
                        .open(resources, () -> startAlone(resources, later)));
            }
            return new Broker(started, resources);
        } catch (IOException e) {
            stop(started);
            String folder = Text.printable(settings.get(BrokerSettings.DATA));
            String cause = e instanceof java.nio.file.FileSystemException ? e.toString() : e.getMessage();
            throw new StartupFailure("Cannot use the data folder " + folder + ": " + cause, e);
        } catch (RuntimeException e) {
            stop(started);
            throw e instanceof Refusal refusal ? new StartupFailure("Cannot start: " + refusal.detail(), e) : e;
        }
    }

    private static void startAlone(NodeResources resources, Deque<Closeable> started) throws IOException {
        if (Files.exists(resources.folder().root().resolve(DataFolder.MEMBERSHIP))) {
            throw new IOException("it belongs to a node of a cluster; start it with --cluster");
        }
        Loop first = resources.loops().get(0);
        SingleNode single = new SingleNode(
                List.copyOf(resources.loops()),
                resources.storage(),
                resources.nodeOptions(),
                Long.toHexString(new SecureRandom().nextLong()));
        started.push(() -> {
            resources.stopThreads();
            single.close();
        });
        String history = LocalJournals.history(resources.folder(), StandbySettings.isOn(resources.settings()));
        ExecutorService readers =
                Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors());
        try {
            single.recover(readers);
        } finally {
            readers.shutdown();
        }
        Blocking.on(first, () -> single.start(first));
        started.push(() -> Blocking.upTo(STOP_MILLIS, first, () -> single.stop(first)));
        ProtocolServers servers = resources.newServers(single.node());
        started.push(servers);
        servers.startAdapters();
        Blocking.on(first, servers::startServices);
        resources
                .role()
                .offer(new LocalJournals(history, first, () -> single.replicas().toList(), resources.role()));
        resources.serve(servers);
    }

    /** Completes when clients can first connect, or fails with {@link StartupFailure}. */
    public CompletableFuture<Void> ready() {
        return resources.ready().copy();
    }

    /** If it cannot start, this closes it and throws {@link StartupFailure}. */
    public void awaitReady() {
        try {
            resources.ready().join();
        } catch (java.util.concurrent.CompletionException e) {
            close();
            throw e.getCause() instanceof StartupFailure failure ? failure : e;
        }
    }

    /** Completes with a notice for the operator once the node has been removed from its cluster, and should be closed. */
    public CompletableFuture<String> removed() {
        return resources.removed().copy();
    }

    /** Completes with the reason if the broker can never serve again. */
    public CompletableFuture<String> failed() {
        return resources.failed().copy();
    }

    /** By the listener's name. */
    public Map<String, InetSocketAddress> listeners() {
        return resources.host().listeners().addresses();
    }

    public int port(String listener) {
        return requireNonNull(listeners().get(listener), "no such listener").getPort();
    }

    /** Runs the action on a loop with a session that may do anything, and waits for it. A failure is a {@link Refusal}. */
    public <T> T call(Function<Session, Future<T>> action) {
        return call(Namespace.DEFAULT, action);
    }

    /** The same, in a namespace that exists. */
    public <T> T call(String namespace, Function<Session, Future<T>> action) {
        Host host = resources.host().of(namespace);
        return Blocking.on(host.loops().get(0), () -> {
            Session session = host.system("embedded");
            return Calls.attempt(() -> action.apply(session)).eventually(session::close);
        });
    }

    public boolean loginsRequired() {
        return resources.host().loginsRequired();
    }

    public Map<String, Long> counters() {
        return resources.host().counters();
    }

    /** Closes connections, syncs and checkpoints. A second call does nothing. */
    @Override
    public synchronized void close() {
        stop(started);
    }

    private static void stop(Deque<Closeable> started) {
        while (!started.isEmpty()) {
            try {
                started.pop().close();
            } catch (IOException | RuntimeException e) {
                LOG.warn("A step of stopping failed: {}", e.toString());
            }
        }
    }
}
