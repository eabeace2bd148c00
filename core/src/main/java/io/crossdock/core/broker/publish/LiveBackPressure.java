package io.crossdock.core.broker.publish;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.FairPool;
import io.crossdock.core.engine.routing.Destination;
import io.crossdock.core.engine.routing.Route;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/**
 * Makes publishers wait while the memory for output is full and their own live subscribers are behind. Those then either
 * catch up or, having stalled, are disconnected. Publishers to other topics go on. Any loop may call it.
 */
public final class LiveBackPressure {
    private static final long POLL_MILLIS = 5;

    private final FairPool output;
    private final @Nullable FairPool quota;
    private final LiveBackPressure node;
    private volatile @Nullable Route behindForPeers;

    public LiveBackPressure(FairPool output) {
        this.output = output;
        quota = null;
        node = this;
    }

    /** For a namespace, whose publishers also wait while its own part of that memory is full. */
    public LiveBackPressure(LiveBackPressure node, FairPool quota) {
        this.node = node;
        this.quota = quota;
        output = node.output;
    }

    /** Whether any publish might have to wait. */
    boolean any() {
        return output.isFull() || (quota != null && quota.isFull());
    }

    boolean holds(Route route) {
        return any() && route.subscribers().anyMatch(Destination.Live::isBehind);
    }

    /** Completes when it is worth asking again. */
    Future<Void> pause(Loop loop, Route route) {
        route.subscribers().forEach(Destination.Live::hurry);
        (quota == null || output.isFull() ? output : quota).press(loop);
        return Calls.after(loop, POLL_MILLIS);
    }

    public Future<Void> room(Loop loop, Route route) {
        return Calls.repeat(() -> holds(route) ? pause(loop, route).map(true) : Future.succeededFuture(false));
    }

    /** A message from another node cannot wait here, so the answer that lets its publisher go on is delayed instead. All
     * namespaces share that answer, so only the node's own memory counts. */
    public void noteFromPeer(Route route) {
        if (node.holds(route)) {
            node.behindForPeers = route;
        }
    }

    public Future<Void> roomForPeers(Loop loop) {
        Route route = behindForPeers;
        if (route == null || !holds(route)) {
            behindForPeers = null;
            return Future.succeededFuture();
        }
        return room(loop, route);
    }
}
