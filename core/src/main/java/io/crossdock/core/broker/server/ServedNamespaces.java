package io.crossdock.core.broker.server;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Namespaces;
import io.crossdock.core.broker.admin.SessionNamespaces;
import io.crossdock.core.broker.consume.ResidentQueues;
import io.crossdock.core.broker.lock.Locks;
import io.crossdock.core.broker.log.LogPumps;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.move.Mover;
import io.crossdock.core.engine.transaction.Coordinator;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The namespaces that a node serves, which come and go with the catalog's. It follows that on the first loop, and any loop may look one up. */
final class ServedNamespaces implements BrokerCatalog.Observer, SessionNamespaces.Served {
    final ServedNamespace defaultNamespace;

    final Mover mover;

    private final NodeParts node;
    private final Map<Long, ServedNamespace> byId = new ConcurrentHashMap<>();
    private final List<Handler<ServedNamespace>> listeners = new ArrayList<>();
    private final List<Runnable> whenReached = new ArrayList<>();
    private boolean rebalancing;

    ServedNamespaces(NodeParts node) {
        this.node = node;
        Catalog catalog = node.catalog.defaultNamespace();
        node.options.permissions().follow(catalog);
        defaultNamespace = new ServedNamespace(node, this, catalog, node.options.permissions());
        mover = new Mover(node.first, defaultNamespace.definitions, node.direct, node.storage.pressure(), node.links);
    }

    @Nullable
    ServedNamespace find(long id) {
        return id == Catalog.DEFAULT_ID ? defaultNamespace : byId.get(id);
    }

    ServedNamespace require(long id) {
        ServedNamespace found = find(id);
        if (found == null) {
            throw Refusal.gone("the namespace has been deleted");
        }
        return found;
    }

    <T> LongFunction<@Nullable T> part(Function<ServedNamespace, T> part) {
        return id -> {
            ServedNamespace found = find(id);
            return found == null ? null : part.apply(found);
        };
    }

    Collection<ServedNamespace> all() {
        return byId.values();
    }

    /** Tells the listener, on the first loop, of each namespace that is made from now on. */
    void onNew(Handler<ServedNamespace> listener) {
        listeners.add(listener);
    }

    /** No adapter starts work in a namespace that is made from now on. */
    void stopTelling() {
        listeners.clear();
    }

    @Override
    public void namespaceDefined(Catalog catalog) {
        ServedNamespace namespace = byId.get(catalog.id());
        if (namespace != null) {
            namespace.reviewQuotas();
            return;
        }
        ServedNamespace made = catalog.isDefault()
                ? defaultNamespace
                : new ServedNamespace(node, this, catalog, defaultNamespace.permissions.in(catalog));
        made.reviewQuotas();
        node.hosts.forEach(host -> host.defineNamespace(made.deadLetters));
        node.links.serves(catalog.id(), made.router);
        catalog.observe(new CatalogEffects(made, whenReached::add));
        byId.put(catalog.id(), made);
        whenReached.add(() -> {
            made.services.add(LogPumps.SERVICE, made.pumps::newService);
            listeners.forEach(listener -> listener.handle(made));
        });
    }

    @Override
    public void namespaceDeleted(Catalog catalog) {
        ServedNamespace gone = requireNonNull(byId.remove(catalog.id()));
        gone.prepared.tryFail(Refusal.gone("the namespace has been deleted"));
        gone.rightsChanged();
        node.loops.forEach(loop -> loop.execute(() -> gone.sessions.review(loop, null)));
        Futures.logFailure(node.services.close(gone.services), "stop the services of a deleted namespace");
        gone.detach();
        gone.disk.setLimit(0);
        gone.routing.forgetRoutes();
        node.links.serves(catalog.id(), null);
        node.hosts.forEach(host -> host.dropNamespace(catalog.id()));
        node.storage.memory().forget(catalog.id());
    }

    @Override
    public void rightsChanged(@Nullable String user) {
        all().forEach(ServedNamespace::rightsChanged);
        reviewSessions(user);
    }

    /** Has a user's sessions in every namespace take up their current rights. Null stands for every user. */
    void reviewSessions(@Nullable String user) {
        node.loops.forEach(loop -> loop.execute(() -> all().forEach(each -> each.sessions.review(loop, user))));
    }

    @Override
    public void layoutChanged(Layout layout) {
        node.gates.expect(layout);
        node.hosts.forEach(host -> host.layOut(layout));
        while (node.hosts.size() < layout.shards()) {
            node.addShard(host -> {
                host.layOut(layout);
                all().forEach(namespace -> host.defineNamespace(namespace.deadLetters));
            });
        }
        whenReached.add(() -> {
            node.gates.follow(layout);
            mover.wake();
            // A session that moved while its old and new shards were looked over may have been missed on both.
            if (rebalancing && !layout.rebalancing()) {
                node.first.execute(node.services::lookAgain);
            }
            rebalancing = layout.rebalancing();
        });
    }

    @Override
    public void reached(long version, long lastId) {
        node.hosts.forEach(host -> host.reach(version, lastId));
        List<Runnable> due = List.copyOf(whenReached);
        whenReached.clear();
        due.forEach(Runnable::run);
    }

    @Override
    public Namespaces.@Nullable Status status(Catalog namespace) {
        ServedNamespace found = find(namespace.id());
        return found == null ? null : found.status();
    }

    @Override
    public Future<Long> residents(Loop from, Catalog namespace) {
        return new ResidentQueues(namespace, require(namespace.id()).shards, from).count();
    }

    @Override
    public Future<Void> prepared(Loop from, Catalog namespace) {
        return require(namespace.id()).whenPrepared(from);
    }

    /** It asks the catalog, on the first loop, since this node may not have heard of a branch's namespace yet. */
    @Override
    public Future<Void> rollBackOrphans(Loop from) {
        Locks locks = defaultNamespace.sessionHost.locks();
        Function<Coordinator.Branch, Future<?>> rollBack = branch -> branch.namespace() > node.catalog.lastId()
                        || find(branch.namespace()) != null
                ? Futures.done()
                : node.coordinator.resolveBranch(node.first, branch.namespace(), branch.name(), false, user -> true);
        return Calls.ask(
                from,
                node.first,
                () -> locks.exclusively(
                        node.first,
                        "core/orphaned-branches",
                        () -> node.coordinator.branches(node.first).compose(all -> Calls.forEach(all, rollBack))));
    }
}
