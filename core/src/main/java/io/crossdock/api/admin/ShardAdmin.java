package io.crossdock.api.admin;

import io.vertx.core.Future;
import java.util.List;

/** Adds shards, and moves work to them. Each change completes once it is stored, and the broker then carries it out by itself. */
public interface ShardAdmin {
    /**
     * How far the work is spread.
     *
     * @param slots how many each shard has
     * @param slotsLeft how many are still to move
     * @param queuesLeft how many queues are due to move now. More follow once the slots are even.
     * @param done whether nothing is moving or due to
     * @param copiedBytes of the move that is under way
     * @param problem why the last move was given up, to be tried again; empty if it was not
     */
    record Progress(
            int shards,
            List<Integer> slots,
            int slotsLeft,
            int queuesLeft,
            boolean done,
            long copiedBytes,
            String problem) {}

    /** Needs a monitor of the whole broker. */
    Future<Progress> progress();

    /** Needs an administrator of the whole broker. Shards cannot be taken away. */
    Future<Void> setShards(int count);

    /** Needs an administrator of the whole broker. The queue then stays on that shard, even when more are added. */
    Future<Void> moveQueue(String name, int shard);
}
