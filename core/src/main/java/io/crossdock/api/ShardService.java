package io.crossdock.api;

import io.vertx.core.Future;

/**
 * An adapter's work for the names of one shard, such as coordinating the groups that are stored there. It runs on the
 * shard's owner, which is the node that leads the shard. It starts only once the last instance on any node has stopped,
 * or can store nothing more. Each instance is started once, and every method runs on the loop of {@link Adapter#start}.
 */
public interface ShardService {
    /**
     * Loads the shard's state with {@link StateStore#readShard}. If it fails, the service is stopped and a new instance
     * is tried. On a single node no client connects before the future completes.
     */
    Future<Void> start();

    /** A node has gone, and its locks on this shard are free. If the future fails, it is called again. */
    default Future<Void> nodeLost() {
        return Future.succeededFuture();
    }

    /** Answers {@link Cluster#callService}. It fails only with a {@link Refusal}. */
    default Future<byte[]> answer(byte[] request) {
        return Future.failedFuture(Refusal.unsupported("this service takes no requests"));
    }

    /** Completes once every write that the service began has its outcome. The next owner waits for that. */
    default Future<Void> stop() {
        return Future.succeededFuture();
    }
}
