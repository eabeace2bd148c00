package io.crossdock.core.session;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Receiver;
import io.crossdock.core.definitions.LogDefinition;
import io.crossdock.core.log.PartitionId;
import io.crossdock.core.shard.ShardHandle;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Pushes a log's records. It reads the partitions that have some in turn, and waits at the end of the others. */
final class LogFollower extends PullingConsumer {
    /** Also how soon it notices a new partition, and how long a closed follower lingers. */
    private static final long WAIT_MILLIS = 5_000;

    private final Node node;
    private final LogQuery query;
    private final Map<Integer, Long> nextOffsets = new HashMap<>();
    private final Set<Integer> readable = new LinkedHashSet<>();
    private final Set<Integer> watched = new HashSet<>();
    private LogDefinition log;

    LogFollower(
            Node node, ClientSession session, LogDefinition log, LogQuery query, List<Long> starts, Receiver receiver) {
        super(session, receiver);
        this.node = node;
        this.log = log;
        this.query = query;
        for (int partition = 0; partition < starts.size(); partition++) {
            if (query.partition() < 0 || query.partition() == partition) {
                nextOffsets.put(partition, starts.get(partition));
                readable.add(partition);
            }
        }
    }

    @Override
    boolean hasMore() {
        return !readable.isEmpty();
    }

    @Override
    Future<Void> refresh() {
        readable.addAll(nextOffsets.keySet());
        return Future.succeededFuture();
    }

    @Override
    Future<Void> pull(int maxMessages) {
        int partition = readable.iterator().next();
        readable.remove(partition);
        LogQuery one = new LogQuery(query.log(), query.from(), partition, query.filter(), query.selector());
        return shard(partition)
                .readLog(session.loop(), log.id(), one, nextOffset(partition), maxMessages)
                .onSuccess(page -> show(partition, page))
                .mapEmpty();
    }

    private void show(int partition, LogPage page) {
        long next = page.nextOffset();
        for (LogRecord record : page.records()) {
            if (!push(new Seen(record.offset(), partition, 0), record.message())) {
                next = record.offset();
                break;
            }
        }
        nextOffsets.put(partition, next);
        if (next < page.endOffset()) {
            readable.add(partition);
        } else {
            watch(partition);
        }
    }

    private void watch(int partition) {
        if (isClosed() || !watched.add(partition)) {
            return;
        }
        shard(partition)
                .awaitRecords(session.loop(), new PartitionId(log.id(), partition), nextOffset(partition), WAIT_MILLIS)
                .onFailure(this::end)
                .onSuccess(endOffset -> {
                    watched.remove(partition);
                    addNewPartitions();
                    if (endOffset > nextOffset(partition)) {
                        readable.add(partition);
                    } else {
                        watch(partition);
                    }
                    pump();
                });
    }

    private void addNewPartitions() {
        LogDefinition current = node.catalog.log(log.name());
        if (current != null && current.id() == log.id() && query.partition() < 0) {
            for (int partition = log.partitions(); partition < current.partitions(); partition++) {
                nextOffsets.put(partition, 0L);
                readable.add(partition);
            }
            log = current;
        }
    }

    private long nextOffset(int partition) {
        return nextOffsets.getOrDefault(partition, 0L);
    }

    private ShardHandle shard(int partition) {
        return node.shard(log.shards().get(partition));
    }
}
