package io.crossdock.core.broker.lock;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.Optional;
import java.util.function.Supplier;

/** Decides who holds each lock. Any loop may call it. */
public interface LockService {
    /** One request for a lock. Its callbacks run on any thread, and must only hand the result to a loop. */
    interface LockRequest {
        String name();

        String user();

        /** A lock is on the shard of its name, which also has the stored state of that name. */
        default int shard(Placement placement) {
            return placement.of(name());
        }

        /** Whether it waits for the lock and has the holder told to go, rather than being refused. */
        boolean takesOver();

        void granted();

        void refused(Refusal why);

        void displaced();
    }

    void join(LockRequest request);

    /** Withdraws a request, whether it holds the lock, waits for it or was refused. */
    void leave(LockRequest request);

    /** The user who holds the lock. */
    Future<Optional<String>> holder(Loop from, String name);

    /** Runs the work once nobody else, on any node, is running work under this name. */
    default <T> Future<T> exclusively(Loop loop, String name, Supplier<Future<T>> work) {
        return new LoopLock(this, loop, name, Permissions.SYSTEM, true, () -> {})
                .request()
                .compose(lock -> Calls.attempt(work).andThen(done -> lock.release()));
    }
}
