package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Loop;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;

/** Looks at many things on a loop, a slice in each turn, so that an operator's question holds up no client. */
final class Sweep {
    private static final int SLICE = 1_000;

    private Sweep() {}

    static <T> Future<Void> over(Loop loop, Collection<T> all, Handler<T> visitor) {
        Iterator<T> left = new ArrayList<>(all).iterator();
        return Calls.repeat(() -> Calls.ask(loop, loop, () -> {
            for (int i = 0; i < SLICE && left.hasNext(); i++) {
                visitor.handle(left.next());
            }
            return Future.succeededFuture(left.hasNext());
        }));
    }
}
