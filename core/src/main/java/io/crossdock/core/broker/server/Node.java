package io.crossdock.core.broker.server;

import io.crossdock.api.Client;
import io.crossdock.api.Futures;
import io.crossdock.api.Limits;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.diagnostics.NodeQuery;
import io.crossdock.core.broker.log.Duty;
import io.crossdock.core.broker.log.ShardGroups;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.service.NodeServices;
import io.crossdock.core.broker.service.ShardServices;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.move.Gates;
import io.crossdock.core.engine.move.Mover;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.Storage;
import io.crossdock.core.engine.trace.SpanSink;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Serves a node's namespaces. It has no sockets or threads, so a simulation can run it whole. In a cluster it lasts for one
 * incarnation. Any loop may call it.
 */
public final class Node {
    /** What a node is told from outside. The permissions become those of {@code default}. */
    public record Options(
            int shards,
            Limits limits,
            long transactionBytes,
            boolean autoCreate,
            Permissions permissions,
            Settings settings,
            @Nullable SpanSink spans) {}

    final NodeParts parts;
    final ServedNamespaces namespaces;

    /** The run id must differ from that of every other run, on any node. */
    public Node(
            List<TurnLoop> loops,
            Storage storage,
            Options options,
            BrokerCatalog catalog,
            NodeLinks links,
            String runId) {
        parts = new NodeParts(loops, storage, options, catalog, links, runId);
        namespaces = new ServedNamespaces(parts);
    }

    /** Has the routers and the shards follow the definitions. */
    public Future<Void> start(Loop from) {
        return Calls.ask(from, parts.first, () -> {
            parts.catalog.observe(namespaces);
            return Futures.done();
        });
    }

    /** Commits or rolls back what the runs that have ended left prepared on a shard. */
    public Future<Void> finishTransactions(Loop from, int shard, Predicate<String> runs) {
        return parts.coordinator.recover(from, shard, runs);
    }

    public static <L extends Loop> L loopOfShard(List<L> loops, int shard) {
        return loops.get(shard % loops.size());
    }

    /** Deletes a temporary queue whose session ended without notice. It does nothing if another node has done so. */
    public Future<Void> deleteOrphan(Loop from, Catalog namespace, QueueDefinition queue) {
        return in(namespace.id(), served -> served.definitions.deleteQueue(from, queue))
                .<Void>mapEmpty()
                .otherwiseEmpty();
    }

    /** Use it only on the first loop. */
    public NodeServices services() {
        return parts.services;
    }

    /** Those of one namespace. Use them only on the first loop. */
    public ShardServices services(long namespace) {
        return namespaces.require(namespace).services;
    }

    public Future<Void> stop(Loop from) {
        return Calls.ask(from, parts.first, () -> {
            namespaces.mover.stop();
            return parts.services.close();
        });
    }

    /** On the first loop. The result is empty if this node does not own the shard. */
    public <T> Future<Optional<T>> perform(long namespace, int shard, Duty<T> duty) {
        return in(
                namespace,
                served -> duty.run(new ShardGroups(served.catalog, served.pumps, served.services, parts.first, shard)));
    }

    /** As {@link #perform}, for a request to an adapter's service. */
    public Future<Optional<byte[]>> callService(long namespace, String adapter, int shard, byte[] request) {
        return in(
                namespace,
                served ->
                        ShardServices.ask(served.services.running(adapter, shard), service -> service.answer(request)));
    }

    public <T> Future<T> answer(long namespace, NodeQuery<T> query, Loop loop) {
        return in(namespace, served -> query.run(served.localState, loop));
    }

    private <T> Future<T> in(long namespace, Function<ServedNamespace, Future<T>> work) {
        return Calls.attempt(() -> work.apply(namespaces.require(namespace)));
    }

    public BrokerCatalog catalog() {
        return parts.catalog;
    }

    public Gates gates() {
        return parts.gates;
    }

    /** Use it only on the first loop. */
    public Mover mover() {
        return namespaces.mover;
    }

    /** It has none before its start. */
    public List<ShardHost> hosts() {
        return parts.hosts;
    }

    /** Hands a message that another node routed to the live subscribers here. Call it on that loop. */
    public void deliverHere(long namespace, Message message, Loop loop) {
        ServedNamespace served = namespaces.find(namespace);
        if (served != null) {
            served.routing.deliverHere(message, loop);
        }
    }

    /** See {@link LiveBackPressure#roomForPeers}. */
    public Future<Void> roomForPeers(Loop loop) {
        return parts.backPressure.roomForPeers(loop);
    }

    /** What each namespace keeps on the shards that this node leads, roughly, by its id. */
    public Map<Long, Long> diskUse() {
        Map<Long, Long> use = new HashMap<>();
        for (ServedNamespace each : namespaces.all()) {
            long sizeBytes = each.disk.roughlyHere();
            if (sizeBytes > 0) {
                use.put(each.catalog.id(), sizeBytes);
            }
        }
        return use;
    }

    /** Takes the {@link #diskUse} of every other node. */
    public void setDiskUseElsewhere(Collection<Map<Long, Long>> others) {
        for (ServedNamespace each : namespaces.all()) {
            long sizeBytes = 0;
            for (Map<Long, Long> other : others) {
                sizeBytes += other.getOrDefault(each.catalog.id(), 0L);
            }
            each.disk.setElsewhere(sizeBytes);
        }
    }

    /** The principal names its namespace, as {@link Session#principal} does. Throws a refusal if that has been deleted. */
    public ClientSession open(TurnLoop loop, String principal, Client client) {
        return namespaces
                .require(Principal.namespaceOf(principal))
                .open(loop, Principal.withoutNamespace(principal), client);
    }
}
