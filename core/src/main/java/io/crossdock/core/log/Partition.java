package io.crossdock.core.log;

import io.crossdock.core.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.util.NavigableMap;
import java.util.TreeMap;

/** What is stored of one partition. */
final class Partition {
    final NavigableMap<Long, Segment> segments = new TreeMap<>();
    long startOffset;
    long endOffset;

    long sizeBytes() {
        return segments.values().stream().mapToLong(Segment::sizeBytes).sum();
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
    }

    void trim(long offset, SegmentFiles files) {
        startOffset = Math.max(startOffset, offset);
        while (!segments.isEmpty() && segments.firstEntry().getValue().nextOffset() <= startOffset) {
            files.delete(segments.pollFirstEntry().getValue().fileName());
        }
    }

    /** Where the partition should start, given that whole segments go. Zero turns a limit off. */
    long retainedFrom(long nowMillis, long retentionMillis, long retentionBytes) {
        long from = startOffset;
        long sizeBytes = sizeBytes();
        for (Segment segment : segments.values()) {
            sizeBytes -= segment.sizeBytes();
            boolean tooOld = retentionMillis > 0 && nowMillis - segment.lastAppendMillis() >= retentionMillis;
            if (!tooOld && (retentionBytes == 0 || sizeBytes < retentionBytes)) {
                break;
            }
            from = segment.nextOffset();
        }
        return from;
    }

    void write(ByteBuf out) {
        Binary.writeNumber(out, startOffset);
        Binary.writeNumber(out, endOffset);
        Binary.writeAll(out, segments.values(), segment -> segment.write(out));
    }

    void read(ByteBuf in) {
        startOffset = Binary.readNumber(in);
        endOffset = Binary.readNumber(in);
        Binary.readList(in, () -> Segment.read(in)).forEach(segment -> segments.put(segment.baseOffset(), segment));
    }
}
