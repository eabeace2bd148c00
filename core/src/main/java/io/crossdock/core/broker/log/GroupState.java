package io.crossdock.core.broker.log;

import io.crossdock.api.Loop;
import io.crossdock.api.StateChange;
import io.crossdock.api.log.PartitionGroups;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.shard.ShardCursors;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.state.StoredState;
import io.crossdock.core.engine.transaction.Shards;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Where a shared group's options and cursors are stored: on the shard of its queue, as the group of state with this name. */
record GroupState(int shard, String name) {
    /** For a queue that is yet to be made. */
    static GroupState ofNew(Placement placement, String queue) {
        return new GroupState(placement.homeOf(queue), StoredState.prefix(placement.namespace()) + "core/" + queue);
    }

    /** A queue that was renamed when its virtual host became a namespace has its state's name as its attribute. */
    static GroupState of(Placement placement, QueueDefinition queue) {
        return queue.spec().attribute().isEmpty()
                ? ofNew(placement, queue.name())
                : new GroupState(queue.shard(), queue.spec().attribute());
    }

    Future<Map<String, byte[]>> read(Shards shards, Loop from) {
        return shards.get(shard).ask(from, new StoreCommand.ReadState(name));
    }

    Future<Void> write(Shards shards, Loop from, List<Op> ops) {
        return shards.commit(from, Map.of(shard, ops)).mapEmpty();
    }

    Op clear() {
        return new Op.Change(StateChange.clear(name));
    }

    List<Op> cursors(List<Long> offsets) {
        return IntStream.range(0, offsets.size())
                .filter(partition -> offsets.get(partition) != PartitionGroups.UNMOVED)
                .mapToObj(partition -> ShardCursors.put(name, partition, offsets.get(partition)))
                .toList();
    }
}
