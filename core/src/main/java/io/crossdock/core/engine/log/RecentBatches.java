package io.crossdock.core.engine.log;

import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.memory.Heap;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The newest batches of the partitions that clients fetch, so that a reader who keeps up causes no file read. */
final class RecentBatches {
    private static final long MAX_BYTES = 2 * Heap.idleBufferBytes();
    private static final int OVERHEAD_BYTES = 128;

    private final Map<PartitionId, NavigableMap<Long, RecordBatch>> byPartition = new HashMap<>();

    /** One entry for each batch, oldest first. It is the partition's map, in which that batch will then be the first. */
    private final ArrayDeque<NavigableMap<Long, RecordBatch>> order = new ArrayDeque<>();

    private long sizeBytes;

    /** How many of the oldest were here at the last {@link #age}. */
    private int aged;

    void add(PartitionId partition, RecordBatch batch) {
        NavigableMap<Long, RecordBatch> batches = byPartition.get(partition);
        if (batches != null) {
            batches.put(batch.baseOffset(), batch);
            order.add(batches);
            sizeBytes += weight(batch);
            while (sizeBytes > MAX_BYTES) {
                evictOldest();
            }
        }
    }

    /** Drops what was here at the last call, which a reader who keeps up has had. A quiet log then holds no memory. */
    void age() {
        while (aged > 0) {
            evictOldest();
        }
        aged = order.size();
    }

    private void evictOldest() {
        sizeBytes -= weight(order.remove().pollFirstEntry().getValue());
        aged = Math.max(0, aged - 1);
    }

    private static long weight(RecordBatch batch) {
        return (long) batch.bytes().capacity() + OVERHEAD_BYTES;
    }

    /** From the batch that holds this offset, or none. From now on the partition's batches are kept. */
    Collection<RecordBatch> from(PartitionId partition, long offset) {
        NavigableMap<Long, RecordBatch> batches = byPartition.computeIfAbsent(partition, unused -> new TreeMap<>());
        Map.Entry<Long, RecordBatch> first = batches.floorEntry(offset);
        return first == null || first.getValue().nextOffset() <= offset
                ? List.of()
                : batches.tailMap(first.getKey()).values();
    }

    void drop(long logId) {
        byPartition.keySet().removeIf(partition -> partition.logId() == logId);
    }
}
