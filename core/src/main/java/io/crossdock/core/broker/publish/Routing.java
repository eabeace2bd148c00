package io.crossdock.core.broker.publish;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.Peers;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Share;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.routing.Binding;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.routing.RouteCache;
import io.crossdock.core.engine.routing.Router;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** This node's side of a namespace's router: each loop's cache of routes, and the hand-over to live subscribers. Any loop may call it. */
public final class Routing {
    private final List<TurnLoop> loops;
    private final Router router;
    private final Peers peers;
    private final LiveBackPressure backPressure;

    private final Map<Loop, RouteCache> routes = new HashMap<>();
    private final Map<Loop, UnmatchedAddresses> unmatched = new HashMap<>();

    private final Catalog catalog;
    private final Crossings crossings;

    public Routing(
            Catalog catalog,
            Map<TurnLoop, RouteCache.Budget> budgets,
            Router router,
            Permissions permissions,
            Peers peers,
            LiveBackPressure backPressure,
            Crossings crossings) {
        this.catalog = catalog;
        this.router = router;
        this.peers = peers;
        this.backPressure = backPressure;
        this.crossings = crossings;
        loops = List.copyOf(budgets.keySet());
        budgets.forEach((loop, budget) -> {
            unmatched.put(loop, new UnmatchedAddresses());
            routes.put(loop, new RouteCache(router, permissions::isReceivable, budget));
        });
    }

    public Crossings crossings() {
        return crossings;
    }

    /** A message's route within this namespace, without its hops. Null if there is no such queue, log or exchange. */
    public @Nullable Route routeHere(Loop loop, Message message) {
        Address address = message.address();
        Share loan = catalog.loan(address);
        if (!catalog.exists(address)) {
            return address instanceof Address.Queue ? router.routeToGenerated(address.name()) : null;
        } else if (loan != null) {
            return Route.through(crossings.of(loan));
        } else if (address instanceof Address.Queue) {
            return Route.toQueue(catalog.requireQueue(address.name()));
        }
        return address instanceof Address.Log
                ? Route.toLog(catalog.requireLog(address.name()))
                : routes(loop).routeHere(address, message, null);
    }

    /** For a namespace that has been deleted. */
    public void forgetRoutes() {
        routes.forEach((loop, cache) -> loop.execute(cache::clear));
    }

    public LiveBackPressure backPressure() {
        return backPressure;
    }

    public RouteCache routes(Loop loop) {
        return requireNonNull(routes.get(loop));
    }

    public UnmatchedAddresses unmatched(Loop loop) {
        return requireNonNull(unmatched.get(loop));
    }

    public void changeLive(Collection<Binding> removed, Collection<Binding> added) {
        router.replace(removed, added);
        peers.liveChanged(catalog.id(), removed, added);
    }

    /** Hands a message that another node routed to the live subscribers here. Call it on that loop. */
    public void deliverHere(Message message, Loop loop) {
        Message seen = HomeTopic.onTopic(message);
        Route route = routes(loop).routeHere(message.address(), seen, null);
        route.deliverHere(seen, loop);
        backPressure.noteFromPeer(route);
    }

    /** Completes once every loop and node has run what this loop handed it before. */
    public Future<Void> catchUp(Loop from) {
        return Calls.map(loops, other -> Calls.ask(from, other, Future::succeededFuture))
                .compose(here -> peers.delivered(from));
    }

    /** See {@link Peers#subscribed}. */
    public Future<Void> subscribed(Loop from) {
        return peers.subscribed(from);
    }

    /** See {@link Peers#delivered}. */
    public Future<Void> delivered(Loop from) {
        return peers.delivered(from);
    }
}
