package io.crossdock.core.broker.server;

import io.crossdock.api.ResourceKind;
import io.crossdock.core.broker.publish.LiveBackPressure;
import io.crossdock.core.broker.service.NodeServices;
import io.crossdock.core.broker.session.Background;
import io.crossdock.core.broker.session.LimitChecks;
import io.crossdock.core.broker.session.NodeSessions;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.move.Gates;
import io.crossdock.core.engine.routing.RouteCache;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.ShardHost;
import io.crossdock.core.engine.shard.Storage;
import io.crossdock.core.engine.transaction.Coordinator;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** What the namespaces of one node have in common. */
final class NodeParts {
    final List<TurnLoop> loops;
    final TurnLoop first;
    final Storage storage;
    final Node.Options options;
    final BrokerCatalog catalog;
    final NodeLinks links;
    final LimitChecks limits;
    final NodeSessions sessions;
    final Background background;
    final LiveBackPressure backPressure;
    final NodeServices services;
    final Coordinator coordinator;
    final Gates gates;

    /** This and the next two grow with the layout. */
    final List<ShardHost> hosts = new CopyOnWriteArrayList<>();

    /** The ways to the shards' leaders. Only the steps of transactions and of moves take them. */
    final List<ShardHandle> direct = new CopyOnWriteArrayList<>();

    /** The same ways, through the gates. */
    final List<ShardHandle> handles = new CopyOnWriteArrayList<>();

    final Map<TurnLoop, RouteCache.Budget> routeBudgets = new LinkedHashMap<>();
    final Map<String, ResourceKind> resourceKinds = new ConcurrentSkipListMap<>();

    /** The changes of definitions that are being stored. It belongs to the first loop. */
    final Map<String, Future<?>> changing = new HashMap<>();

    NodeParts(
            List<TurnLoop> loops,
            Storage storage,
            Node.Options options,
            BrokerCatalog catalog,
            NodeLinks links,
            String runId) {
        this.loops = loops;
        this.storage = storage;
        this.options = options;
        this.catalog = catalog;
        this.links = links;
        first = loops.get(0);
        limits = new LimitChecks(options.limits(), options.transactionBytes());
        sessions = new NodeSessions(links.incarnation());
        background = new Background(loops, storage);
        backPressure = new LiveBackPressure(storage.memory().output);
        services = new NodeServices(first);
        coordinator = new Coordinator(direct, runId);
        catalog.foundWith(options.shards());
        gates = new Gates(loops, direct, catalog::layout);
        loops.forEach(loop -> routeBudgets.put(loop, RouteCache.Budget.ofEach(loops.size())));
    }

    /** Adds the next shard. The host first hears what the preparation tells it, since it may begin to lead at once. */
    void addShard(Consumer<ShardHost> preparation) {
        ShardHost host = new ShardHost(hosts.size(), Node.loopOfShard(loops, hosts.size()));
        preparation.accept(host);
        hosts.add(host);
        direct.add(links.handle(host));
        handles.add(gates.handle(host.index));
    }
}
