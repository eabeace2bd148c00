package io.crossdock.core.broker.server;

import io.crossdock.api.Adapter;
import io.crossdock.api.Cluster;
import io.crossdock.api.Loop;
import io.crossdock.api.Quantities;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.Nodes;
import io.crossdock.api.log.Codecs;
import io.crossdock.api.log.LogAdapter;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.config.StartupFailure;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.loop.EventLoop;
import io.crossdock.core.broker.net.Listeners;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.quota.Usage;
import io.crossdock.core.broker.storage.Backup;
import io.crossdock.core.broker.storage.DataFolder;
import io.crossdock.core.broker.tracing.SpanExport;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.shard.Storage;
import io.netty.util.NetUtil;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a broker has for as long as it runs: its settings, data folder, threads and loops. A single node is served by one
 * {@link ProtocolServers}, and a node of a cluster by a new one each time that it joins. Its methods block.
 */
public final class NodeResources implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(NodeResources.class);
    private static final int CLUSTER_SHARDS = 6;

    private final Settings settings;
    private final MemoryBudget memory;
    private final DataFolder folder;
    private final Vertx vertx;
    private final List<EventLoop> loops;
    private final Map<String, LongAdder> counters = new ConcurrentHashMap<>();
    private final Map<String, InetSocketAddress> bound = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> ready = new CompletableFuture<>();
    private final CompletableFuture<String> failed = new CompletableFuture<>();
    private final CompletableFuture<String> removed = new CompletableFuture<>();
    private final SiteRole role = new SiteRole(this);
    private final Declarations declarations;
    private final Secrets secrets;
    private final @Nullable SpanExport spans;
    private @Nullable LocalStorage storage;
    private @Nullable Listeners waitingRoom;
    private volatile @Nullable ProtocolServers servers;
    private volatile Supplier<Nodes.Status> clusterStatus = () -> Nodes.Status.UNKNOWN;
    private volatile Function<Loop, Future<Backup.Snapshot>> clusterSnapshots =
            from -> Future.failedFuture(Refusal.unavailable("the node is starting"));

    NodeResources(Settings settings, Declarations declarations) throws IOException {
        this.declarations = declarations;
        this.settings = settings;
        memory = new MemoryBudget(settings, BrokerSettings.heap(settings));
        int cores = Runtime.getRuntime().availableProcessors();
        int shards = settings.get(BrokerSettings.SHARDS);
        int usualShards = isClustered() ? CLUSTER_SHARDS : Math.max(2, Math.min(8, cores));
        folder = DataFolder.open(Path.of(settings.get(BrokerSettings.DATA)), shards > 0 ? shards : usualShards);
        int loopCount = settings.get(BrokerSettings.LOOPS) > 0 ? settings.get(BrokerSettings.LOOPS) : cores;
        vertx = Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(loopCount)
                .setPreferNativeTransport(true)
                .setFileSystemOptions(
                        new FileSystemOptions().setFileCachingEnabled(false).setClassPathResolvingEnabled(false)));
        loops = Stream.generate(() -> new EventLoop(vertx)).limit(loopCount).toList();
        try {
            secrets = new Secrets(vertx, settings);
            spans = SpanExport.start(settings, counters);
        } catch (Refusal refusal) {
            vertx.close().await();
            folder.close();
            throw refusal;
        }
    }

    private void logLargestMessage() {
        int largestBytes = BrokerSettings.limits(settings).messageBytes();
        if (largestBytes < settings.get(BrokerSettings.MESSAGE_SIZE)) {
            LOG.info(
                    "The largest message is {}: limits.messageSize is {}, but the heap is only {} MiB",
                    Quantities.size(largestBytes),
                    Quantities.size(settings.get(BrokerSettings.MESSAGE_SIZE)),
                    BrokerSettings.heap(settings).sizeBytes() >> 20);
        } else {
            LOG.info("The largest message is {}", Quantities.size(largestBytes));
        }
    }

    MemoryBudget memory() {
        return memory;
    }

    Secrets secrets() {
        return secrets;
    }

    boolean isClustered() {
        return !settings.get(ClusterSettings.NODES).isEmpty();
    }

    public Settings settings() {
        return settings;
    }

    public SiteRole role() {
        return role;
    }

    public DataFolder folder() {
        return folder;
    }

    public Vertx vertx() {
        return vertx;
    }

    public List<EventLoop> loops() {
        return loops;
    }

    public Map<String, LongAdder> counters() {
        return counters;
    }

    /** What counts against the limits in the latest period of serving, or null before the first. */
    public @Nullable Usage usage() {
        ProtocolServers latest = servers;
        return latest == null ? null : latest.host.node.parts.sessions.usage;
    }

    /** The first call fixes the data folder's format. */
    public synchronized Storage storage() throws IOException {
        if (storage == null) {
            List<Adapter> adapters = ProtocolServers.newAdapters();
            adapters.forEach(adapter -> adapter.limitFormats(BrokerSettings.limits(settings)));
            var formats = adapters.stream()
                    .flatMap(adapter -> adapter.formats().stream())
                    .toList();
            Codecs codecs = adapters.stream()
                    .filter(LogAdapter.class::isInstance)
                    .map(adapter -> ((LogAdapter) adapter).codecs())
                    .findFirst()
                    .orElse(Codecs.NONE);
            storage = new LocalStorage(settings, folder, memory, new MessageCodec(formats), codecs);
        }
        return storage.storage();
    }

    public Node.Options nodeOptions() {
        return new Node.Options(
                folder.format().shards(),
                BrokerSettings.limits(settings),
                Math.min(
                        BrokerSettings.bytes(settings, BrokerSettings.TRANSACTION_SIZE),
                        memory.transactions.limitBytes()),
                settings.get(BrokerSettings.AUTO_CREATE),
                new Permissions(settings),
                settings,
                spans);
    }

    /** Only the first servers apply the configuration file, since it may be out of date by the time of later ones. */
    public ProtocolServers newServers(Node node) {
        ProtocolServers next =
                new ProtocolServers(Host.of(this, node), servers == null ? declarations : Declarations.NONE);
        role.starting(next);
        return next;
    }

    /** Opens the listeners, on the ports that they had before. */
    public synchronized void serve(ProtocolServers next) {
        if (next.isSuperseded()) {
            role.watch(next);
            return;
        }
        closeWaitingRoom();
        Listeners listeners = next.host.listeners();
        listeners.open(bound);
        bound.putAll(listeners.addresses());
        listeners
                .addresses()
                .forEach((name, address) -> next.host.cluster().announce(name, NetUtil.toSocketAddressString(address)));
        next.host.cluster().announce(Cluster.LISTENING, "");
        if (!ready.isDone()) {
            logLargestMessage();
        }
        next.host.setServing(true);
        servers = next;
        role.watch(next);
        ready.complete(null);
    }

    /** Until it serves, the HTTP port answers that the node is alive, and tells why it is not ready. */
    public synchronized void waitToServe(Supplier<String> why) {
        closeWaitingRoom();
        Listeners listeners = new Listeners(vertx, loops, settings, memory, () -> true, secrets.tls());
        waitingRoom = listeners;
        listeners.serveHttp(() -> new WaitingRoom(vertx, why, () -> clusterStatus.get(), role));
        listeners.open(bound);
        bound.putAll(listeners.addresses());
    }

    /** Gives the state of the cluster that the node tells while it waits. The supplier must not block. */
    public void showCluster(Supplier<Nodes.Status> status) {
        clusterStatus = status;
    }

    /** Gives the way to take a backup's files from the whole cluster. It answers on the loop that it is given. */
    public void backUpWith(Function<Loop, Future<Backup.Snapshot>> snapshots) {
        clusterSnapshots = snapshots;
    }

    Future<Backup.Snapshot> snapshotCluster(Loop from) {
        return clusterSnapshots.apply(from);
    }

    private void closeWaitingRoom() {
        Listeners listeners = waitingRoom;
        waitingRoom = null;
        if (listeners != null) {
            Blocking.on(loops.get(0), listeners::closeHttp);
        }
    }

    /** The broker cannot go on. The text is fit for the operator. */
    public void fail(String why) {
        ready.completeExceptionally(new StartupFailure(why));
        failed.complete(why);
    }

    /** The node is no member any more. That is the end that its operator asked for, unless it has never served. */
    public void removedFromCluster(String notice) {
        ready.completeExceptionally(new StartupFailure(notice));
        removed.complete(notice);
    }

    CompletableFuture<String> removed() {
        return removed;
    }

    CompletableFuture<Void> ready() {
        return ready;
    }

    CompletableFuture<String> failed() {
        return failed;
    }

    Host host() {
        ProtocolServers latest = servers;
        if (latest == null) {
            throw Refusal.unavailable("the broker is starting");
        }
        return latest.host;
    }

    /** Once this returns, no file is in use. */
    public synchronized void stopThreads() {
        if (storage != null) {
            storage.stopThreads();
        }
    }

    @Override
    public void close() throws IOException {
        secrets.close();
        stopThreads();
        if (spans != null) {
            spans.close();
        }
        vertx.close().await();
        folder.close();
    }
}
