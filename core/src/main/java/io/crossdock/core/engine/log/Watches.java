package io.crossdock.core.engine.log;

import io.crossdock.core.engine.log.store.LogStates;
import io.crossdock.core.engine.log.store.PartitionId;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The readers that wait for partitions to grow. Owned by the shard's loop. */
final class Watches {
    private static final class Watch {
        final List<Wanted> ends;
        final boolean committedOnly;
        final Promise<Void> over = Promise.promise();

        Watch(List<Wanted> ends, boolean committedOnly) {
            this.ends = ends;
            this.committedOnly = committedOnly;
        }
    }

    private final LogStates states;
    private final Map<Object, Watch> byKey = new HashMap<>();

    /** The offset that each watch waits to see passed. */
    private final Map<PartitionId, Map<Watch, Long>> byPartition = new HashMap<>();

    Watches(LogStates states) {
        this.states = states;
    }

    /** Completes once some partition's visible end is past its offset, its log is deleted, or the key is cancelled. */
    Future<Void> watch(Object key, List<Wanted> ends, boolean committedOnly) {
        Watch watch = new Watch(ends, committedOnly);
        if (ends.stream().anyMatch(end -> hasGrown(end.partition(), watch, end.offset()))) {
            return Future.succeededFuture();
        }
        byKey.put(key, watch);
        for (Wanted end : ends) {
            byPartition
                    .computeIfAbsent(end.partition(), unused -> new LinkedHashMap<>())
                    .put(watch, end.offset());
        }
        return watch.over.future().andThen(over -> forget(key, watch));
    }

    private boolean hasGrown(PartitionId partition, Watch watch, long offset) {
        return states.get(partition).bounds().visibleEnd(watch.committedOnly) > offset;
    }

    private void forget(Object key, Watch watch) {
        byKey.remove(key);
        for (Wanted end : watch.ends) {
            byPartition.computeIfPresent(end.partition(), (id, watches) -> {
                watches.remove(watch);
                return watches.isEmpty() ? null : watches;
            });
        }
    }

    void cancel(Object key) {
        Watch watch = byKey.get(key);
        if (watch != null) {
            watch.over.tryComplete();
        }
    }

    void changed(PartitionId partition) {
        Map<Watch, Long> watches = byPartition.get(partition);
        if (watches != null) {
            new LinkedHashMap<>(watches).forEach((watch, offset) -> {
                if (hasGrown(partition, watch, offset)) {
                    watch.over.tryComplete();
                }
            });
        }
    }

    void dropped(long logId) {
        byPartition.entrySet().stream()
                .filter(entry -> entry.getKey().logId() == logId)
                .flatMap(entry -> entry.getValue().keySet().stream())
                .toList()
                .forEach(watch -> watch.over.tryComplete());
    }
}
