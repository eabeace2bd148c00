package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.store.BatchReader.Place;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** A sparse index of one segment, in memory. It grows with appends, and after a restart is rebuilt when first needed. */
public final class SegmentIndex {
    private static final int SPACING_BYTES = 64 << 10;

    private record Mark(Place place, long maxTimestampBefore) {}

    private final NavigableMap<Long, Mark> marks = new TreeMap<>();
    private long lastMarkPosition;
    private long maxTimestampMillis = Long.MIN_VALUE;
    private long indexedBytes;
    private long nextOffset;

    Place end() {
        return new Place(indexedBytes, nextOffset);
    }

    /** Ignores a batch that does not follow those already indexed. No search by time passes over a damaged one. */
    void add(long position, RecordBatch header, boolean intact) {
        if (position != indexedBytes) {
            return;
        }
        if (position - lastMarkPosition >= SPACING_BYTES) {
            marks.put(header.baseOffset(), new Mark(new Place(position, header.baseOffset()), maxTimestampMillis));
            lastMarkPosition = position;
        }
        maxTimestampMillis = intact ? Math.max(maxTimestampMillis, header.maxTimestampMillis()) : Long.MAX_VALUE;
        indexedBytes += header.sizeBytes();
        nextOffset = header.nextOffset();
    }

    /** A batch at or before the one that holds this offset. */
    public Place placeOfOffset(long offset) {
        Map.Entry<Long, Mark> mark = marks.floorEntry(offset);
        return mark == null ? Place.START : mark.getValue().place();
    }

    /** A batch before which every record is older than this time, or comes before this offset. */
    public Place placeOfTime(long timeMillis, long offset) {
        return marks.values().stream()
                .takeWhile(mark ->
                        mark.maxTimestampBefore() < timeMillis || mark.place().offset() <= offset)
                .map(Mark::place)
                .reduce(Place.START, (earlier, later) -> later);
    }

    void write(ByteBuf out) {
        Binary.writeAll(out, marks.values(), mark -> {
            Binary.writeNumber(out, mark.place().position());
            Binary.writeNumber(out, mark.place().offset());
            Binary.writeSigned(out, mark.maxTimestampBefore());
        });
    }

    /** The result can be searched, but takes no more batches. */
    static SegmentIndex read(ByteBuf in) {
        SegmentIndex index = new SegmentIndex();
        Binary.repeat(in, () -> {
            Place place = new Place(Binary.readNumber(in), Binary.readNumber(in));
            index.marks.put(place.offset(), new Mark(place, Binary.readSigned(in)));
        });
        return index;
    }
}
