package io.crossdock.core.broker.lock;

import io.crossdock.api.Loop;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.Optional;
import java.util.function.Supplier;

/** The locks of one namespace. Any loop may call it. */
public record Locks(LockService service, Placement placement) {
    /** A lock is on the home shard of its name. */
    public LoopLock of(Loop loop, String name, String user, boolean takesOver, Runnable displaced) {
        return new LoopLock(this, loop, placement.homeOf(name), name, user, takesOver, displaced);
    }

    /** The user who holds the lock. */
    public Future<Optional<String>> holder(Loop from, String name) {
        return service.holder(from, placement.homeOf(name), key(name));
    }

    /** Runs the work once nobody else, on any node, is running work under this name. */
    public <T> Future<T> exclusively(Loop loop, String name, Supplier<Future<T>> work) {
        return of(loop, name, Permissions.SYSTEM, true, () -> {})
                .request()
                .compose(lock -> Calls.attempt(work).andThen(done -> lock.release()));
    }

    /** The name as the lock service knows it. */
    String key(String name) {
        return placement.namespace() + "/" + name;
    }
}
