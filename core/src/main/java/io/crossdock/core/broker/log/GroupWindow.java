package io.crossdock.core.broker.log;

import io.crossdock.api.Loop;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.log.GroupCopies;
import io.crossdock.api.log.PartitionGroups;
import io.crossdock.core.broker.session.ClientSession;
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
import java.util.function.LongFunction;

/** The copies of records that a shared group's queue holds, which are a few thousand at most. */
record GroupWindow(Shards shards, Loop loop, QueueDefinition queue) {
    private static final int PAGE = 1_000;
    private static final long PAGE_MEMORY_BYTES = 4 << 20;

    /** How many there are of each partition. It stops at as many as there were at its start, since the group goes on meanwhile. */
    Future<Map<Integer, Long>> count(ClientSession session) {
        Map<Integer, Long> counts = new TreeMap<>();
        return ask(new QueueCommand.Describe(queue.id()))
                .compose(status -> {
                    long[] left = {status.messages()};
                    return eachPage(
                            after -> session.reads()
                                    .read(PAGE_MEMORY_BYTES, page -> 0, memoryBytes -> browse(after, memoryBytes)),
                            partitions -> {
                                partitions.values().stream()
                                        .limit(left[0])
                                        .forEach(partition -> counts.merge(partition, 1L, Long::sum));
                                left[0] -= partitions.size();
                                return Future.succeededFuture(left[0] > 0);
                            });
                })
                .map(counts);
    }

    /** Removes the waiting copies of the partitions that move. Those of the others would otherwise be lost to the group. */
    Future<?> dropMoved(List<Long> starts) {
        if (!starts.contains(PartitionGroups.UNMOVED)) {
            return ask(new QueueCommand.Purge(queue.id()));
        }
        return eachPage(after -> browse(after, Integer.MAX_VALUE), partitions -> {
            partitions.values().removeIf(partition -> starts.get(partition) == PartitionGroups.UNMOVED);
            return ask(new QueueCommand.RemoveChosen(queue.id(), Set.copyOf(partitions.keySet())))
                    .map(true);
        });
    }

    /** The visitor gets the partition of each copy, by the copy's id, and answers whether to go on. */
    private Future<Void> eachPage(
            LongFunction<Future<List<QueuedMessage>>> pageAfter,
            Function<Map<Long, Integer>, Future<Boolean>> visitor) {
        long[] after = {-1};
        return Calls.repeat(() -> pageAfter.apply(after[0]).compose(page -> {
            Map<Long, Integer> partitions = new HashMap<>();
            for (QueuedMessage copy : page) {
                after[0] = copy.id();
                Optional.ofNullable(GroupCopies.recordOf(copy.message()))
                        .ifPresent(record -> partitions.put(copy.id(), record.partition()));
            }
            return visitor.apply(partitions).map(more -> more && !page.isEmpty());
        }));
    }

    private Future<List<QueuedMessage>> browse(long afterId, int memoryBytes) {
        return ask(new QueueCommand.Browse(queue.id(), afterId, PAGE, null, memoryBytes));
    }

    private <T> Future<T> ask(Command<T> command) {
        return shards.get(queue.shard()).ask(loop, command);
    }
}
