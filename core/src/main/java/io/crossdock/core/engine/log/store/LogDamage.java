package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.store.BatchReader.Place;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A damaged stretch of a log's file on a stopped node, with the offsets that it held. Its methods block.
 *
 * @param toOffset the first offset after it
 */
public record LogDamage(
        PartitionId partition, String path, long position, long sizeBytes, long fromOffset, long toOffset) {
    private static final int WINDOW_BYTES = 1 << 20;
    private static final int FILLER_BYTES = 512 << 10;
    private static final int PADDED_NUMBER_BYTES = 5;
    /** A header, and a record with two padded lengths, four single bytes, a key of four and a count of headers. */
    private static final int MIN_FILLER_BYTES = RecordBatch.HEADER_BYTES + 2 * PADDED_NUMBER_BYTES + 9;

    /** Reads every batch. */
    public static List<LogDamage> find(LogStates logs, SegmentFiles files) throws IOException {
        List<LogDamage> found = new ArrayList<>();
        for (Map.Entry<PartitionId, Partition> partition : logs.all().entrySet()) {
            PartitionId id = partition.getKey();
            for (Segment segment : partition.getValue().segments.values()) {
                String path = files.folder() + "/" + segment.fileName();
                try (DiskFile file = files.disk().open(path)) {
                    find(id, segment, path, file, found);
                } catch (NoSuchFileException missing) {
                    found.add(new LogDamage(
                            id, path, 0, segment.sizeBytes(), segment.baseOffset(), segment.nextOffset()));
                }
            }
        }
        return found;
    }

    private static void find(PartitionId partition, Segment segment, String path, DiskFile file, List<LogDamage> found)
            throws IOException {
        BatchReader batches = new BatchReader(file, path, segment, Place.START);
        long offset = segment.baseOffset();
        while (batches.hasNext()) {
            long position = batches.position();
            RecordBatch batch = take(batches);
            if (batch != null) {
                offset = batch.nextOffset();
                continue;
            }
            Place end = nextIntact(segment, path, file, position + MIN_FILLER_BYTES, offset + 1);
            found.add(new LogDamage(partition, path, position, end.position() - position, offset, end.offset()));
            batches = new BatchReader(file, path, segment, end);
            offset = end.offset();
        }
    }

    /** Null for damage. */
    private static @Nullable RecordBatch take(BatchReader batches) throws IOException {
        try {
            return batches.take(batches.peek());
        } catch (Corruption damaged) {
            return null;
        }
    }

    private static Place nextIntact(Segment segment, String path, DiskFile file, long from, long leastOffset)
            throws IOException {
        for (long start = from; start < segment.sizeBytes(); start += WINDOW_BYTES) {
            ByteBuf window = file.read(
                    start, (int) Math.min(WINDOW_BYTES + RecordBatch.HEADER_BYTES, segment.sizeBytes() - start));
            for (int i = 0; i + RecordBatch.HEADER_BYTES <= window.writerIndex(); i++) {
                if (window.getByte(i + RecordBatch.MAGIC) == 2 && window.getLong(i) >= leastOffset) {
                    Place place = new Place(start + i, window.getLong(i));
                    RecordBatch batch = place.offset() < segment.nextOffset()
                            ? take(new BatchReader(file, path, segment, place))
                            : null;
                    if (batch != null && batch.nextOffset() <= segment.nextOffset()) {
                        return place;
                    }
                }
            }
        }
        return new Place(segment.sizeBytes(), segment.nextOffset());
    }

    /**
     * Overwrites the damage with control batches, which readers skip. Every other record keeps its offset and its
     * position.
     */
    public void fill(Disk disk) throws IOException {
        long count = Math.max(1, Math.min(toOffset - fromOffset, sizeBytes / FILLER_BYTES));
        try (DiskFile file = disk.openOrCreate(path)) {
            for (long i = 0; i < count; i++) {
                long start = sizeBytes / count * i;
                boolean last = i == count - 1;
                int length = Math.toIntExact(last ? sizeBytes - start : sizeBytes / count);
                file.write(
                        position + start,
                        filler(length, fromOffset + i, last ? toOffset : fromOffset + i + 1)
                                .buffer());
            }
            file.sync();
        }
        disk.syncFolder(path.substring(0, path.lastIndexOf('/')));
    }

    private static RecordBatch filler(int sizeBytes, long fromOffset, long toOffset) {
        ByteBuf bytes = Unpooled.wrappedBuffer(new byte[sizeBytes])
                .setLong(0, fromOffset)
                .setShort(RecordBatch.ATTRIBUTES, RecordBatch.CONTROL);
        int records = sizeBytes >= MIN_FILLER_BYTES ? 1 : 0;
        if (records > 0) {
            bytes.writerIndex(RecordBatch.HEADER_BYTES);
            writePadded(bytes, sizeBytes - RecordBatch.HEADER_BYTES - PADDED_NUMBER_BYTES);
            // Its key is version 0 of a type that no client knows.
            bytes.writeZero(3).writeByte(8).writeShort(0).writeShort(Short.MAX_VALUE);
            writePadded(bytes, sizeBytes - MIN_FILLER_BYTES);
        }
        return RecordBatch.withoutProducer(bytes.writerIndex(sizeBytes), records, (int) (toOffset - fromOffset - 1));
    }

    /** A zigzag number of a fixed size, so that the batch can have any length. */
    private static void writePadded(ByteBuf out, int value) {
        for (int i = 0; i < PADDED_NUMBER_BYTES; i++) {
            out.writeByte((int) (((2L * value) >>> (7 * i)) & 0x7f) | (i < PADDED_NUMBER_BYTES - 1 ? 0x80 : 0));
        }
    }
}
