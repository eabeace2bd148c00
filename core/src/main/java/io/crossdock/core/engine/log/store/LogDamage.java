package io.crossdock.core.engine.log.store;

import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.store.BatchReader.Place;
import io.netty.buffer.ByteBuf;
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
            Place end = nextIntact(segment, path, file, position + RecordBatch.MIN_FILLER_BYTES, offset + 1);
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
                        RecordBatch.filler(length, fromOffset + i, last ? toOffset : fromOffset + i + 1)
                                .buffer());
            }
            file.sync();
        }
        disk.syncFolder(path.substring(0, path.lastIndexOf('/')));
    }
}
