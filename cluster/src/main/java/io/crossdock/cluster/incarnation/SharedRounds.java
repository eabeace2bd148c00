package io.crossdock.cluster.incarnation;

import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Lets one round of calls to the other nodes serve everybody who asked before it began. Owned by one loop. */
final class SharedRounds {
    private final Supplier<Future<Void>> round;
    private @Nullable Promise<Void> next;
    private boolean running;

    SharedRounds(Supplier<Future<Void>> round) {
        this.round = round;
    }

    /** Ends as a round does that begins no earlier than this call. */
    Future<Void> join() {
        Promise<Void> joined = next != null ? next : Promise.promise();
        next = joined;
        beginNext();
        return joined.future();
    }

    private void beginNext() {
        Promise<Void> due = next;
        if (due != null && !running) {
            next = null;
            running = true;
            round.get().onComplete(result -> {
                running = false;
                beginNext();
                due.handle(result);
            });
        }
    }
}
