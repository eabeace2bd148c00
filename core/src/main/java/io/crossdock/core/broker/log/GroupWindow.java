package io.crossdock.core.broker.log;

import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.log.GroupCopies;
import io.crossdock.api.log.PartitionGroups;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;

/** The copies of records that a shared group's queue holds, which are a few thousand at most. */
record GroupWindow(Shards shards, Loop loop, QueueDefinition queue) {
    private static final int PAGE = 1_000;

    /** How many there are of each partition. */
    Future<Map<Integer, Long>> count() {
        Map<Integer, Long> counts = new TreeMap<>();
        return eachPage(partitions -> {
                    partitions.values().forEach(partition -> counts.merge(partition, 1L, Long::sum));
                    return Futures.done();
                })
                .map(counts);
    }

    /** Removes the waiting copies of the partitions that move. Those of the others would otherwise be lost to the group. */
    Future<?> dropMoved(List<Long> starts) {
        if (!starts.contains(PartitionGroups.UNMOVED)) {
            return ask(new QueueCommand.Purge(queue.id()));
        }
        return eachPage(partitions -> {
            partitions.values().removeIf(partition -> starts.get(partition) == PartitionGroups.UNMOVED);
            return ask(new QueueCommand.RemoveChosen(queue.id(), Set.copyOf(partitions.keySet())));
        });
    }

    /** The visitor gets the partition of each copy, by the copy's id. */
    private Future<Void> eachPage(Function<Map<Long, Integer>, Future<?>> visitor) {
        long[] after = {-1};
        return Calls.repeat(() -> ask(new QueueCommand.Browse(queue.id(), after[0], PAGE, null, Integer.MAX_VALUE))
                .compose(page -> {
                    Map<Long, Integer> partitions = new HashMap<>();
                    for (QueuedMessage copy : page) {
                        after[0] = copy.id();
                        Optional.ofNullable(GroupCopies.recordOf(copy.message()))
                                .ifPresent(record -> partitions.put(copy.id(), record.partition()));
                    }
                    return visitor.apply(partitions).map(!page.isEmpty());
                }));
    }

    private <T> Future<T> ask(Command<T> command) {
        return shards.get(queue.shard()).ask(loop, command);
    }
}
