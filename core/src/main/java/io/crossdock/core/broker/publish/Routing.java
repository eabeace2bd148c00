package io.crossdock.core.broker.publish;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.HomeTopic;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.session.Peers;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.FairPool;
import io.crossdock.core.engine.routing.Binding;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.routing.RouteCache;
import io.crossdock.core.engine.routing.Router;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** This node's side of the router: each loop's cache of routes, and the hand-over to live subscribers. Any loop may call it. */
public final class Routing {
    private final List<TurnLoop> loops;
    private final Router router;
    private final Peers peers;
    private final LiveBackPressure backPressure;

    private final Map<Loop, RouteCache> routes = new HashMap<>();
    private final Map<Loop, UnmatchedAddresses> unmatched = new HashMap<>();

    public Routing(List<TurnLoop> loops, Router router, Permissions permissions, Peers peers, FairPool output) {
        this.loops = loops;
        this.router = router;
        this.peers = peers;
        backPressure = new LiveBackPressure(output);
        for (Loop loop : loops) {
            unmatched.put(loop, new UnmatchedAddresses());
            routes.put(loop, new RouteCache(router, permissions::isReceivable, RouteCache.budgetBytes(loops.size())));
        }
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
        peers.liveChanged(removed, added);
    }

    /** Hands a message that another node routed to the live subscribers here. Call it on that loop. */
    public void deliverHere(Message message, Loop loop) {
        Message seen = HomeTopic.onTopic(message);
        Route route = routes(loop).route(message.address(), seen, null);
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
