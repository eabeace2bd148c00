package io.crossdock.core.engine.transaction;

import io.crossdock.api.Loop;
import io.crossdock.api.Outcome;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.shard.ShardHandle;
import io.vertx.core.Future;
import java.util.List;

/** The ways to the leaders of all shards, wherever they are, and which shard a name belongs to. Any loop may call it. */
public record Shards(List<ShardHandle> all, Placement placement, Coordinator coordinator) {
    public ShardHandle get(int index) {
        return all.get(index);
    }

    /** Stores the work atomically, however many shards it touches. */
    public Future<Outcome.Accepted> commit(Loop from, Work work) {
        return coordinator.commit(from, work.byShard());
    }
}
