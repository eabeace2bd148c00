package io.crossdock.core.broker.lock;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import java.util.Optional;

/** Decides who holds each lock. Any loop may call it. */
public interface LockService {
    /** One request for a lock. Its callbacks run on any thread, and must only hand the result to a loop. */
    interface LockRequest {
        String name();

        String user();

        int shard();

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
    Future<Optional<String>> holder(Loop from, int shard, String name);
}
