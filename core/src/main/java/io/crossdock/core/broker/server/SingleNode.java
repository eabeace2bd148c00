package io.crossdock.core.broker.server;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.core.broker.diagnostics.NodeQuery;
import io.crossdock.core.broker.lock.LocalLockService;
import io.crossdock.core.broker.lock.LockService;
import io.crossdock.core.broker.log.Duty;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.catalog.DefinitionChange;
import io.crossdock.core.engine.catalog.DefinitionLog;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.catalog.VirtualHostMigration;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.FrozenFiles;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.shard.LocalHandle;
import io.crossdock.core.engine.shard.Shard;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.ShardLeader;
import io.crossdock.core.engine.shard.Storage;
import io.vertx.core.Future;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A broker without a cluster: it has a copy of every shard, and leads and owns them all. */
public final class SingleNode implements NodeLinks, DefinitionLog, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(SingleNode.class);
    private static final int ID = 1;

    private final Storage storage;
    private final String runId;
    private final CatalogReplica definitions;
    private final BatchAccumulator<DefinitionChange> accumulator;
    private final List<TurnLoop> loops;
    private final List<Shard> shards = new CopyOnWriteArrayList<>();
    private final LocalLockService locks = new LocalLockService();
    private final Map<String, String> facts = new ConcurrentHashMap<>();

    private final Loop first;
    private final Node node;

    /** Whether the shards that it started with have their leaders. It belongs to the first loop. */
    private boolean leading;

    /** The run id must differ from that of every earlier run. */
    public SingleNode(List<TurnLoop> loops, Storage storage, Node.Options options, String runId) {
        this.storage = storage;
        this.runId = runId;

        first = loops.get(0);
        definitions = storage.newCatalog(loops.get(0));
        accumulator = definitions.replica().lead(null, () -> {});
        node = new Node(loops, storage, options, definitions.catalog(), this, runId);
        this.loops = loops;
    }

    public Node node() {
        return node;
    }

    /** Blocks, before any loop uses the node. The executor reads the shards, several at once if it can. */
    public void recover(Executor readers) throws IOException {
        definitions.replica().recover();
        List<CompletableFuture<Void>> reads = new ArrayList<>();
        while (shards.size() < definitions.catalog().layout().shards()) {
            Shard shard = nextShard();
            shards.add(shard);
            reads.add(CompletableFuture.runAsync(() -> recover(shard), readers));
        }
        try {
            CompletableFuture.allOf(reads.toArray(CompletableFuture[]::new)).join();
        } catch (CompletionException failed) {
            if (failed.getCause() instanceof UncheckedIOException unread) {
                throw unread.getCause();
            } else if (failed.getCause() instanceof Error error) {
                throw error;
            }
            throw failed.getCause() instanceof RuntimeException cause ? cause : failed;
        }
    }

    private void recover(Shard shard) {
        try {
            shard.recover();
            shard.checkDefined(definitions.catalog().lastId());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private Shard nextShard() {
        return new Shard(shards.size(), Node.loopOfShard(loops, shards.size()), storage);
    }

    /** Opens the files of the shards that are about to be added, so that each can be led as soon as the catalog has it. */
    private Future<Void> open(int count) {
        if (shards.size() >= count) {
            return Futures.done();
        }
        Shard shard = nextShard();
        return Calls.offLoop(
                        first, storage.workers().apply(CatalogReplica.FOLDER).housekeeper(), () -> {
                            shard.recover();
                            return shard;
                        })
                .recover(failure -> Future.failedFuture(
                        Refusal.unavailable("cannot make a shard's files: " + failure.getMessage())))
                .compose(opened -> {
                    shard.replica().loop().execute(shard.replica()::start);
                    shards.add(shard);
                    return open(count);
                });
    }

    public Future<Void> start(Loop from) {
        return onEach(from, replica -> {
                    replica.start();
                    return Future.succeededFuture();
                })
                .compose(started -> Calls.ask(from, first, this::migrate))
                .compose(migrated -> node.start(from))
                .compose(started -> Calls.map(
                        node.hosts(),
                        host -> Calls.get(from, host.loop, () -> host.lead(shards.get(host.index), null))))
                .compose(led -> {
                    Future<Void> tidied = tidy(from);
                    first.execute(() -> {
                        node.hosts().forEach(host -> node.services().lead(host.index));
                        leading = true;
                        node.mover().wake();
                    });
                    if (!storage.space().isLow()) {
                        return tidied;
                    }
                    // A full disk must not keep consumers from draining it.
                    tidied.onFailure(failure -> LOG.warn("Cannot finish recovery: {}", failure.getMessage()));
                    return Future.succeededFuture();
                });
    }

    private Future<Boolean> migrate() {
        return VirtualHostMigration.due(definitions.catalog())
                .map(change -> commit("", change))
                .orElseGet(() -> Future.succeededFuture(false));
    }

    private Future<Void> tidy(Loop from) {
        List<Future<Void>> work = new ArrayList<>();
        node.hosts().forEach(host -> work.add(node.finishTransactions(from, host.index, run -> !run.equals(runId))));
        for (Catalog namespace : definitions.catalog().namespaces()) {
            namespace.queues().stream()
                    .filter(queue -> queue.spec().kind() == QueueSpec.Kind.TEMPORARY)
                    .toList()
                    .forEach(queue -> work.add(node.deleteOrphan(from, namespace, queue)));
        }
        return Calls.all(work).mapEmpty();
    }

    public Future<Void> stop(Loop from) {
        return node.stop(from)
                .eventually(() -> Calls.map(
                        node.hosts(),
                        host -> Calls.ask(from, host.loop, () -> {
                            Optional.ofNullable(host.leader()).ifPresent(ShardLeader::prepareToStop);
                            return Future.succeededFuture();
                        })))
                .eventually(() -> onEach(from, Replica::close));
    }

    /**
     * The files of all its state machines as of one moment, as a crash would have left them. Writes wait only while
     * the files are opened. Close each when it has been copied.
     */
    public Future<List<FrozenFiles>> freeze(Loop from) {
        List<FrozenFiles> frozen = new CopyOnWriteArrayList<>();
        List<Replica<?>> all = replicas().toList();
        return onEach(from, all, Replica::hold)
                .compose(held -> onEach(from, all, replica -> replica.freeze().onSuccess(frozen::add)))
                .eventually(() -> onEach(from, all, replica -> {
                    replica.release();
                    return Future.succeededFuture();
                }))
                .onFailure(failure -> frozen.forEach(files -> Calls.offLoop(
                        from, storage.workers().apply(CatalogReplica.FOLDER).housekeeper(), () -> {
                            files.close();
                            return files;
                        })))
                .map(frozen);
    }

    private <T> Future<Void> onEach(Loop from, Function<Replica<?>, Future<T>> step) {
        return onEach(from, replicas().toList(), step);
    }

    private static <T> Future<Void> onEach(Loop from, List<Replica<?>> replicas, Function<Replica<?>, Future<T>> step) {
        return Calls.forEach(replicas, replica -> Calls.ask(from, replica.loop(), () -> step.apply(replica)));
    }

    Stream<Replica<?>> replicas() {
        return Stream.concat(Stream.of(definitions.replica()), shards.stream().map(Shard::replica));
    }

    /** Call it only once the storage threads have stopped. */
    @Override
    public void close() throws IOException {
        definitions.close();
        for (Shard shard : shards) {
            shard.close();
        }
    }

    @Override
    public Future<Boolean> commit(String key, DefinitionChange change) {
        if (change instanceof Layout layout && layout.shards() > shards.size()) {
            return open(layout.shards()).compose(opened -> commit(key, change));
        }
        accumulator.append(change);
        Future<Boolean> stored = accumulator.synced().map(true);
        accumulator.allowCut();
        return stored;
    }

    @Override
    public Future<Void> settled() {
        return Future.succeededFuture();
    }

    @Override
    public long incarnation() {
        return 0;
    }

    @Override
    public Nodes nodes() {
        return new LoneNode(ID, replicas().toList());
    }

    @Override
    public ShardHandle handle(ShardHost host) {
        if (leading) {
            host.loop.execute(() -> host.lead(shards.get(host.index), null));
            first.execute(() -> node.services().lead(host.index));
        }
        return new LocalHandle(host);
    }

    @Override
    public boolean isInChargeOfMoves() {
        return leading;
    }

    @Override
    public Future<Void> gatesStepped(Loop from) {
        return node.gates().stepped(from);
    }

    @Override
    public Future<Void> subscribed(Loop from) {
        return node.gates().retainedSent(from);
    }

    @Override
    public DefinitionLog definitions() {
        return this;
    }

    @Override
    public LockService locks() {
        return locks;
    }

    @Override
    public <T> Future<T> askOwner(Loop from, long namespace, int shard, Duty<T> duty) {
        return unlessStopping(from, () -> node.perform(namespace, shard, duty));
    }

    @Override
    public Future<byte[]> callService(Loop from, long namespace, String adapter, int shard, byte[] request) {
        return unlessStopping(from, () -> node.callService(namespace, adapter, shard, request));
    }

    private <T> Future<T> unlessStopping(Loop from, Supplier<Future<Optional<T>>> request) {
        return Calls.ask(from, first, request)
                .map(answer -> answer.orElseThrow(() -> Refusal.unavailable("the broker is stopping")));
    }

    @Override
    public <T> Future<Map<Integer, T>> askEveryNode(Loop from, long namespace, NodeQuery<T> query) {
        return node.answer(namespace, query, from).map(answer -> Map.of(ID, answer));
    }

    @Override
    public boolean isWorking() {
        return replicas().allMatch(replica -> replica.failure() == null);
    }

    @Override
    public int self() {
        return ID;
    }

    @Override
    public int ownerOf(int shard) {
        return ID;
    }

    @Override
    public int members() {
        return 1;
    }

    @Override
    public Map<Integer, Map<String, String>> facts() {
        return Map.of(ID, Map.copyOf(facts));
    }

    @Override
    public void announce(String key, String value) {
        facts.put(key, value);
    }
}
