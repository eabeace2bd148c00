package io.crossdock.core.engine.transaction;

import io.crossdock.api.Loop;
import io.crossdock.api.Outcome;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.move.Gates;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** The ways to the leaders of all shards, wherever they are, and which shard a name belongs to. Any loop may call it. */
public record Shards(List<ShardHandle> all, Placement placement, Coordinator coordinator, Gates gates) {
    public ShardHandle get(int index) {
        return all.get(index);
    }

    /**
     * Stores the work atomically, however many shards it touches. It is refused as busy if one of them is away. Once it
     * has begun, it waits for a shard however long that takes, so a client's answer goes through {@link #unlessAway}.
     */
    public Future<Outcome.Accepted> commit(Loop from, Work work) {
        return commit(from, work.byShard());
    }

    /** The same operations, each on the shard that it belongs to now. */
    @SuppressWarnings("ReferenceEquality")
    public Work locate(Work work) {
        Map<Integer, List<Op>> located = gates.locations.of(work.byShard());
        return located == work.byShard() ? work : Work.of(located);
    }

    public Future<Outcome.Accepted> commit(Loop from, Map<Integer, List<Op>> work) {
        return gates.commit(from, work, located -> coordinator.commit(from, located));
    }

    /** Ends as the work does, or fails as unavailable as soon as one of these shards is away. */
    public <T> Future<T> unlessAway(Loop from, Collection<Integer> indexes, Future<T> work) {
        Future<T> answer = work;
        for (int index : indexes) {
            answer = get(index).unlessAway(from, answer);
        }
        return answer;
    }

    public List<Integer> indexes() {
        return IntStream.range(0, all.size()).boxed().toList();
    }
}
