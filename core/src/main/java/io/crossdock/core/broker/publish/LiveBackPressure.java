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
    private volatile @Nullable Route behindForPeers;

    public LiveBackPressure(FairPool output) {
        this.output = output;
    }

    /** Whether any publish might have to wait. */
    boolean any() {
        return output.isFull();
    }

    boolean holds(Route route) {
        return any() && route.subscribers().anyMatch(Destination.Live::isBehind);
    }

    /** Completes when it is worth asking again. */
    Future<Void> pause(Loop loop, Route route) {
        route.subscribers().forEach(Destination.Live::hurry);
        output.press(loop);
        return Future.future(due -> loop.schedule(POLL_MILLIS, due::complete));
    }

    public Future<Void> room(Loop loop, Route route) {
        return Calls.repeat(() -> holds(route) ? pause(loop, route).map(true) : Future.succeededFuture(false));
    }

    /** A message from another node cannot wait here, so the answer that lets its publisher go on is delayed instead. */
    public void noteFromPeer(Route route) {
        if (holds(route)) {
            behindForPeers = route;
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
