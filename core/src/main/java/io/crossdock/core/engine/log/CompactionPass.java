package io.crossdock.core.engine.log;

import io.crossdock.api.Refusal;
import io.crossdock.api.log.Codecs;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.batch.RecordWalk;
import io.crossdock.core.engine.log.store.AbortedRanges;
import io.crossdock.core.engine.log.store.BatchReader;
import io.crossdock.core.engine.log.store.LogChange;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.log.store.Segment;
import io.crossdock.core.engine.log.store.SegmentFiles;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.List;
import java.util.function.BooleanSupplier;

/**
 * The file work of one pass over a partition, on the cleaner's thread: learn the latest offset of each key, and then copy
 * what is still wanted. Records keep their offsets. Markers and aborted records go, and records without a key stay.
 */
final class CompactionPass {
    /** Takes a batch that readers would see, and answers whether to go on. */
    @FunctionalInterface
    private interface Visitor {
        boolean visit(RecordBatch batch) throws IOException;
    }

    private static final int WRITE_BYTES = 256 << 10;

    private final Disk disk;
    private final String folder;
    private final Codecs codecs;
    private final AbortedRanges aborted;
    private final long horizon;
    private final BooleanSupplier stopped;
    private final LatestOffsets latest = new LatestOffsets();
    private long cleanOffset;
    private boolean metTombstones;

    CompactionPass(
            SegmentFiles files,
            Codecs codecs,
            AbortedRanges aborted,
            long cleanOffset,
            long horizon,
            BooleanSupplier stopped) {
        this.disk = files.disk();
        this.folder = files.folder();
        this.codecs = codecs;
        this.aborted = aborted;
        this.cleanOffset = cleanOffset;
        this.horizon = horizon;
        this.stopped = stopped;
    }

    /** Returns the offset up to which the keys are known, which is short of the end if there are very many. */
    long learnKeys(List<Segment> segments) throws IOException {
        for (Segment segment : segments) {
            if (segment.nextOffset() > cleanOffset) {
                if (!scan(segment, this::learnKeys)) {
                    break;
                }
                cleanOffset = segment.nextOffset();
            }
        }
        return cleanOffset;
    }

    private boolean learnKeys(RecordBatch batch) {
        for (RecordWalk record = batch.storedRecords(codecs); record.next(); ) {
            if (record.offset() >= cleanOffset && record.hasKey()) {
                if (!latest.put(record.key(), record.offset())) {
                    return false;
                }
                metTombstones |= !record.hasValue();
                cleanOffset = record.offset() + 1;
            }
        }
        return true;
    }

    LogChange.Cleaned outcome(PartitionId partition, long nowMillis) {
        return new LogChange.Cleaned(partition, cleanOffset, horizon, metTombstones, nowMillis);
    }

    /** Copies neighbouring segments into one new file, which is durable on return. */
    Segment rewrite(List<Segment> group, String fileName) throws IOException {
        String path = folder + "/" + fileName;
        disk.delete(path);
        try (DiskFile file = disk.openOrCreate(path)) {
            Copy copy = new Copy(file, group.get(0).baseOffset());
            for (Segment segment : group) {
                scan(segment, copy);
            }
            copy.flush();
            file.sync();
            disk.syncFolder(folder);
            Segment first = group.get(0);
            Segment last = group.get(group.size() - 1);
            return new Segment(
                    fileName,
                    first.baseOffset(),
                    last.nextOffset(),
                    copy.writtenBytes,
                    copy.maxTimestampMillis,
                    first.createdMillis(),
                    last.lastAppendMillis());
        } catch (IOException | RuntimeException e) {
            disk.delete(path);
            throw e;
        }
    }

    private boolean scan(Segment segment, Visitor visitor) throws IOException {
        String path = folder + "/" + segment.fileName();
        try (DiskFile file = disk.open(path)) {
            for (BatchReader batches = new BatchReader(file, path, segment, BatchReader.Place.START);
                    batches.hasNext(); ) {
                if (stopped.getAsBoolean()) {
                    throw Refusal.unavailable("the shard has stopped");
                }
                RecordBatch batch = batches.take(batches.peek());
                if (!aborted.hides(batch) && !visitor.visit(batch)) {
                    return false;
                }
            }
            return true;
        }
    }

    private boolean isWanted(RecordWalk record) {
        return !record.hasKey()
                || (latest.get(record.key()) <= record.offset() && (record.hasValue() || record.offset() >= horizon));
    }

    private final class Copy implements Visitor {
        private final DiskFile file;
        private final ByteBuf out = Unpooled.buffer();
        private final ByteBuf kept = Unpooled.buffer();
        private long writtenBytes;
        private long maxTimestampMillis = -1;
        private long dueOffset;

        Copy(DiskFile file, long baseOffset) {
            dueOffset = baseOffset;
            this.file = file;
        }

        @Override
        public boolean visit(RecordBatch batch) throws IOException {
            kept.clear();
            int count = 0;
            long latestMillis = -1;
            for (RecordWalk record = batch.storedRecords(codecs); record.next(); ) {
                if (isWanted(record)) {
                    record.copyTo(kept);
                    latestMillis = Math.max(latestMillis, record.timestampMillis());
                    count++;
                }
            }
            maxTimestampMillis = Math.max(maxTimestampMillis, latestMillis);
            int start = out.writerIndex();
            if (count == batch.bytes().getInt(RecordBatch.RECORD_COUNT)) {
                out.writeBytes(batch.buffer());
            } else if (count > 0) {
                writeThinned(batch, count, latestMillis);
            }
            if (count > 0) {
                if (batch.baseOffset() != dueOffset) {
                    new RecordBatch(out.slice(start, RecordBatch.HEADER_BYTES)).checksumOffset();
                }
                dueOffset = batch.nextOffset();
            }
            if (out.writerIndex() >= WRITE_BYTES) {
                flush();
            }
            return true;
        }

        /** The header keeps its base offset and time, from which the records count. */
        private void writeThinned(RecordBatch batch, int count, long latestMillis) {
            int start = out.writerIndex();
            out.writeBytes(batch.bytes(), 0, RecordBatch.HEADER_BYTES);
            if (batch.has(RecordBatch.CODEC)) {
                out.writeBytes(codecs.deflate(batch.attributes() & RecordBatch.CODEC, kept.nioBuffer()));
            } else {
                out.writeBytes(kept);
            }
            ByteBuf thinned = out.slice(start, out.writerIndex() - start);
            thinned.setInt(RecordBatch.LENGTH, thinned.capacity() - RecordBatch.LEADER_EPOCH)
                    .setLong(RecordBatch.MAX_TIMESTAMP, latestMillis)
                    .setInt(RecordBatch.RECORD_COUNT, count);
            new RecordBatch(thinned).sealed();
        }

        void flush() throws IOException {
            file.write(writtenBytes, out.nioBuffer());
            writtenBytes += out.readableBytes();
            out.clear();
        }
    }
}
