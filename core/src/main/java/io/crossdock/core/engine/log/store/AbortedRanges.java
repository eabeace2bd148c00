package io.crossdock.core.engine.log.store;

import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.log.batch.RecordBatch;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** Some aborted transactions of a partition. It is filled on the loop, and then only read. */
public final class AbortedRanges {
    /** For each producer, the marker's offset by the first offset. */
    private final Map<Long, NavigableMap<Long, Long>> ranges = new HashMap<>();

    void add(long producerId, long firstOffset, long markerOffset) {
        ranges.computeIfAbsent(producerId, unused -> new TreeMap<>()).put(firstOffset, markerOffset);
    }

    /** Whether the batch is a marker or was aborted. */
    public boolean hides(RecordBatch header) {
        if (header.has(RecordBatch.CONTROL)) {
            return true;
        }
        NavigableMap<Long, Long> own = ranges.get(header.producerId());
        Map.Entry<Long, Long> range = own == null ? null : own.floorEntry(header.baseOffset());
        return range != null && header.baseOffset() < range.getValue();
    }

    public List<Partitions.Aborted> startingBefore(long offset) {
        List<Partitions.Aborted> found = new ArrayList<>();
        ranges.forEach((producerId, own) ->
                own.headMap(offset).keySet().forEach(first -> found.add(new Partitions.Aborted(producerId, first))));
        found.sort(Comparator.comparingLong(Partitions.Aborted::firstOffset));
        return found;
    }
}
