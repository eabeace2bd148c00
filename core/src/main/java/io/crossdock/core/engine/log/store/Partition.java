package io.crossdock.core.engine.log.store;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What is stored of one partition. */
public final class Partition {
    /** By base offset. They span all offsets without a gap, though compaction leaves gaps within them. */
    public final NavigableMap<Long, Segment> segments = new TreeMap<>();

    public final Producers producers = new Producers();
    public final Cleaning cleaning = new Cleaning();
    public long startOffset;
    public long endOffset;

    public long sizeBytes() {
        return segments.values().stream().mapToLong(Segment::sizeBytes).sum();
    }

    public long stableOffset() {
        return Math.max(startOffset, producers.stableOffset(endOffset));
    }

    public Partitions.Bounds bounds() {
        return new Partitions.Bounds(startOffset, stableOffset(), endOffset);
    }

    public long maxTimestampMillis() {
        return segments.values().stream()
                .mapToLong(Segment::maxTimestampMillis)
                .max()
                .orElse(0);
    }

    public Segment segmentOf(long offset) {
        return requireNonNull(segments.floorEntry(offset)).getValue();
    }

    void append(LogChange.Appended append, SegmentFiles files) {
        RecordBatch batch = new RecordBatch(append.batch().setLong(0, endOffset));
        Segment last = segments.isEmpty() ? null : segments.lastEntry().getValue();
        if (last == null
                || last.sizeBytes() >= append.segmentBytes()
                || append.nowMillis() - last.createdMillis() >= append.segmentMillis()) {
            last = new Segment(
                    append.partition().fileName(endOffset), endOffset, endOffset, 0, -1, append.nowMillis(), 0);
        }
        files.write(last.fileName(), last.sizeBytes(), batch);
        segments.put(last.baseOffset(), last.with(batch, append.nowMillis()));
        endOffset = batch.nextOffset();
        if (batch.producerId() >= 0) {
            producers.appended(batch, append.nowMillis());
        }
    }

    /** Retention may have taken some or all of the old segments since they were copied. */
    void replace(Segment rewritten, SegmentFiles files) {
        cleaning.generation++;
        Map<Long, Segment> old = segments.subMap(rewritten.baseOffset(), rewritten.nextOffset());
        if (old.isEmpty()) {
            files.delete(rewritten.fileName());
            return;
        }
        old.values().forEach(segment -> files.delete(segment.fileName()));
        old.clear();
        segments.put(rewritten.baseOffset(), rewritten);
        producers.forgetAbortsBefore(rewritten.nextOffset());
    }

    /** Only a new mirror is trimmed past its end, to where its source starts. */
    void trim(long offset, SegmentFiles files) {
        startOffset = Math.max(startOffset, offset);
        endOffset = Math.max(endOffset, offset);
        producers.forgetAbortsBefore(startOffset);
        cleaning.forgetThrough(startOffset);
        while (!segments.isEmpty() && segments.firstEntry().getValue().nextOffset() <= startOffset) {
            files.delete(segments.pollFirstEntry().getValue().fileName());
        }
    }

    /** Where the partition should start, given that whole segments go. Zero turns a limit off. */
    public long retainedFrom(long nowMillis, long retentionMillis, boolean byRecordTime, long retentionBytes) {
        long from = startOffset;
        long sizeBytes = sizeBytes();
        for (Segment segment : segments.values()) {
            sizeBytes -= segment.sizeBytes();
            long sinceMillis = byRecordTime && segment.maxTimestampMillis() > 0
                    ? segment.maxTimestampMillis()
                    : segment.lastAppendMillis();
            boolean tooOld = retentionMillis > 0 && nowMillis - sinceMillis >= retentionMillis;
            if (!tooOld && (retentionBytes == 0 || sizeBytes < retentionBytes)) {
                break;
            }
            from = segment.nextOffset();
        }
        return from;
    }

    void write(ByteBuf out) {
        producers.write(out);
        cleaning.write(out);
        Binary.writeNumber(out, startOffset);
        Binary.writeNumber(out, endOffset);
        Binary.writeAll(out, segments.values(), segment -> segment.write(out));
    }

    void read(ByteBuf in) {
        producers.read(in);
        cleaning.read(in);
        startOffset = Binary.readNumber(in);
        endOffset = Binary.readNumber(in);
        Binary.readList(in, () -> Segment.read(in)).forEach(segment -> segments.put(segment.baseOffset(), segment));
    }
}
