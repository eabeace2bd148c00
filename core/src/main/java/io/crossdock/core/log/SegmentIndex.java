package io.crossdock.core.log;

import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A sparse index of one segment, in memory. It grows with appends, and after a restart is rebuilt when first needed. */
final class SegmentIndex {
    private static final int SPACING_BYTES = 64 << 10;

    private record Mark(long position, long maxTimestampBefore) {}

    private final NavigableMap<Long, Mark> marks = new TreeMap<>();
    private long lastMarkPosition;
    private long maxTimestampMillis = Long.MIN_VALUE;
    private long indexedBytes;

    long indexedBytes() {
        return indexedBytes;
    }

    /** Ignores a batch that does not follow those already indexed. */
    void add(long position, RecordBatch header) {
        if (position != indexedBytes) {
            return;
        }
        if (position - lastMarkPosition >= SPACING_BYTES) {
            marks.put(header.baseOffset(), new Mark(position, maxTimestampMillis));
            lastMarkPosition = position;
        }
        maxTimestampMillis = Math.max(maxTimestampMillis, header.maxTimestampMillis());
        indexedBytes += header.sizeBytes();
    }

    /** The position of a batch at or before the one that holds this offset. */
    long positionOfOffset(long offset) {
        Map.Entry<Long, Mark> mark = marks.floorEntry(offset);
        return mark == null ? 0 : mark.getValue().position();
    }

    /** The position of a batch before which every record is older than this. */
    long positionOfTime(long timeMillis) {
        return marks.values().stream()
                .takeWhile(mark -> mark.maxTimestampBefore() < timeMillis)
                .mapToLong(Mark::position)
                .max()
                .orElse(0);
    }
}
