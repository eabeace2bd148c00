package io.crossdock.core.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Client;
import io.crossdock.api.Codecs;
import io.crossdock.api.Limits;
import io.crossdock.api.Loop;
import io.crossdock.api.PartitionGroups;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Session;
import io.crossdock.core.definitions.Catalog;
import io.crossdock.core.definitions.Definitions;
import io.crossdock.core.definitions.Placement;
import io.crossdock.core.definitions.QueueDefinition;
import io.crossdock.core.disk.Pressure;
import io.crossdock.core.journal.Journal;
import io.crossdock.core.journal.Workers;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.loop.TurnLoop;
import io.crossdock.core.routing.RouteCache;
import io.crossdock.core.routing.Router;
import io.crossdock.core.security.Permissions;
import io.crossdock.core.shard.Coordinator;
import io.crossdock.core.shard.Shard;
import io.crossdock.core.shard.ShardHandle;
import io.crossdock.core.shard.Storage;
import io.vertx.core.Future;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One broker's state machines and router, without sockets or threads of its own, so that a simulation can run it whole.
 * Any loop may call it.
 */
public final class Node implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Node.class);

    /** What a node is told from outside. The run id must differ from that of every earlier run. */
    public record Options(
            int shards,
            Limits limits,
            long transactionBytes,
            boolean autoCreate,
            Permissions permissions,
            String runId) {}

    final List<TurnLoop> loops;
    final Placement placement;
    final Definitions definitions;
    final Catalog catalog;
    final Router router = new Router();
    final Coordinator coordinator;
    final Pressure pressure;
    final Permissions permissions;
    final Checks checks;
    final Codecs codecs;
    final Claims claims = new Claims();
    final Destinations destinations;
    final LogPumps pumps = new LogPumps(this);
    final List<PartitionGroups> partitionGroups = new CopyOnWriteArrayList<>();

    /** The session of each temporary queue, by name. */
    final Map<String, ClientSession> temporaryOwners = new ConcurrentHashMap<>();

    private final Storage storage;
    private final Journal definitionsJournal;
    private final List<Shard> shards = new ArrayList<>();
    private final List<ShardHandle> handles = new ArrayList<>();
    private final Map<Loop, RouteCache> routes = new HashMap<>();
    private final Map<Loop, Executor> inflaters = new HashMap<>();
    private final AtomicLong lastId = new AtomicLong();

    public Node(List<TurnLoop> loops, Storage storage, Options options) {
        this.loops = loops;
        this.storage = storage;
        placement = new Placement(options.shards());
        pressure = storage.pressure();
        codecs = storage.codecs();
        loops.forEach(
                loop -> inflaters.put(loop, storage.workers().apply("batches").reader()));
        permissions = options.permissions();
        checks = new Checks(options.limits(), options.transactionBytes());
        Workers workers = storage.workers().apply("definitions");
        definitionsJournal = storage.journals().apply("definitions", workers);
        definitions = new Definitions(loops.get(0), definitionsJournal, workers, storage.space(), placement);
        catalog = definitions.catalog();
        coordinator = new Coordinator(handles, options.runId());
        destinations = new Destinations(definitions, router, coordinator, permissions, options.autoCreate());
        for (int index = 0; index < options.shards(); index++) {
            shards.add(new Shard(index, loops.get(index % loops.size()), storage, destinations));
            handles.add(new ShardHandle(shards.get(index)));
        }
        loops.forEach(loop -> routes.put(loop, new RouteCache(router, permissions::isReceivable)));
    }

    /** Blocks, before any loop uses the node. */
    public void recover() throws IOException {
        definitions.recover();
        for (Shard shard : shards) {
            shard.recover();
        }
    }

    public Future<Void> start(Loop from) {
        return definitions
                .start(from, new CatalogEffects(handles, router, pumps))
                .compose(defined -> coordinator.recover(from))
                .compose(tidying -> {
                    List<Future<Void>> pending = new ArrayList<>(List.of(tidying.get()));
                    for (QueueDefinition queue : List.copyOf(catalog.queues())) {
                        if (queue.spec().kind() == QueueSpec.Kind.TEMPORARY) {
                            pending.add(definitions.deleteQueue(from, queue).mapEmpty());
                        }
                    }
                    pumps.start(from);
                    Future<Void> tidied = Calls.all(pending).mapEmpty();
                    if (!storage.space().isLow()) {
                        return tidied;
                    }
                    // A full disk must not keep consumers from draining it.
                    tidied.onFailure(failure -> LOG.warn("Cannot finish recovery: {}", failure.getMessage()));
                    return Future.succeededFuture();
                });
    }

    /** Call it on that loop. */
    public Session open(TurnLoop loop, String user, Client client) {
        return new ClientSession(this, loop, routes(loop), user, client);
    }

    public void serveGroups(PartitionGroups groups) {
        partitionGroups.add(groups);
    }

    public boolean isWorking() {
        return definitions.isWorking() && handles.stream().allMatch(ShardHandle::isWorking);
    }

    public Future<Void> stop(Loop from) {
        return pumps.stop(from)
                .eventually(() -> definitions.close(from))
                .eventually(() -> Calls.all(
                        handles.stream().map(shard -> shard.stop(from)).toList()));
    }

    /** Only once its threads have stopped. */
    @Override
    public void close() throws IOException {
        definitionsJournal.close();
        for (Shard shard : shards) {
            shard.close();
        }
    }

    RouteCache routes(Loop loop) {
        return requireNonNull(routes.get(loop));
    }

    /** Completes once every loop has run what it was handed before. */
    Future<Void> catchUp(Loop from) {
        return Calls.all(loops.stream()
                        .map(other -> Calls.ask(from, other, Future::succeededFuture))
                        .toList())
                .mapEmpty();
    }

    /** The thread that checks compressed and large batches for a loop. */
    Executor inflater(Loop loop) {
        return requireNonNull(inflaters.get(loop));
    }

    ShardHandle shard(int index) {
        return handles.get(index);
    }

    List<ShardHandle> shards() {
        return handles;
    }

    /** For consumers and replays; unique within this run. */
    long newId() {
        return lastId.incrementAndGet();
    }
}
