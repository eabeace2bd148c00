package io.crossdock.core.engine.log.store;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.netty.buffer.ByteBuf;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What is stored of one partition. */
public final class Partition {
    /** The local files, by base offset. They span all offsets without a gap, though compaction leaves gaps within them. */
    public final NavigableMap<Long, Segment> segments = new TreeMap<>();

    /** The segments in the object store, by base offset. They start with the partition, and the newest may be local too. */
    public final NavigableMap<Long, Segment> objects = new TreeMap<>();

    public final Producers producers = new Producers();
    public final Cleaning cleaning = new Cleaning();
    public long startOffset;
    public long endOffset;

    private long objectBytes;

    /** Of the local files. */
    public long sizeBytes() {
        return segments.values().stream().mapToLong(Segment::sizeBytes).sum();
    }

    public long objectBytes() {
        return objectBytes;
    }

    /** Of all its segments, each counted once. */
    public long totalBytes() {
        return objectBytes
                + segments.values().stream()
                        .filter(segment -> !objects.containsKey(segment.baseOffset()))
                        .mapToLong(Segment::sizeBytes)
                        .sum();
    }

    /** The offsets before this one are only in the object store. */
    public long localStart() {
        return segments.isEmpty() ? endOffset : segments.firstKey();
    }

    /** Every segment once, in order: the local file if there is one, and else the object. */
    public Iterable<Segment> allSegments() {
        return objects.isEmpty()
                ? segments.values()
                : () -> Stream.concat(objects.headMap(localStart()).values().stream(), segments.values().stream())
                        .iterator();
    }

    public long stableOffset() {
        return Math.max(startOffset, producers.stableOffset(endOffset));
    }

    public Partitions.Bounds bounds() {
        return new Partitions.Bounds(startOffset, stableOffset(), endOffset);
    }

    public long maxTimestampMillis() {
        return Stream.concat(objects.values().stream(), segments.values().stream())
                .mapToLong(Segment::maxTimestampMillis)
                .max()
                .orElse(0);
    }

    public Segment segmentOf(long offset) {
        return requireNonNull((offset < localStart() ? objects : segments).floorEntry(offset))
                .getValue();
    }

    void append(LogChange.Appended append, SegmentFiles files) {
        RecordBatch batch = new RecordBatch(append.batch().setLong(0, endOffset));
        Segment last = segments.isEmpty() ? null : segments.lastEntry().getValue();
        if (last == null
                || objects.containsKey(last.baseOffset())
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

    /** Retention may have taken some or all of the old segments since they were copied. What is uploaded never changes. */
    void replace(Segment rewritten, SegmentFiles files) {
        cleaning.generation++;
        Map<Long, Segment> old = segments.subMap(rewritten.baseOffset(), rewritten.nextOffset());
        if (old.isEmpty() || !objects.isEmpty()) {
            files.delete(rewritten.fileName());
            return;
        }
        old.values().forEach(segment -> files.delete(segment.fileName()));
        old.clear();
        segments.put(rewritten.baseOffset(), rewritten);
        producers.forgetAbortsBefore(rewritten.nextOffset());
    }

    /** Only a new mirror is trimmed past its end, to where its source starts. */
    void trim(long offset, SegmentFiles files, Consumer<String> released) {
        startOffset = Math.max(startOffset, offset);
        endOffset = Math.max(endOffset, offset);
        producers.forgetAbortsBefore(startOffset);
        cleaning.forgetThrough(startOffset);
        deleteFilesBefore(startOffset, files);
        while (!objects.isEmpty() && objects.firstEntry().getValue().nextOffset() <= startOffset) {
            release(objects.pollFirstEntry().getValue(), released);
        }
    }

    private void release(Segment object, Consumer<String> released) {
        objectBytes -= object.sizeBytes();
        released.accept(object.fileName());
    }

    private void deleteFilesBefore(long offset, SegmentFiles files) {
        while (!segments.isEmpty() && segments.firstEntry().getValue().nextOffset() <= offset) {
            files.delete(segments.pollFirstEntry().getValue().fileName());
        }
    }

    /** The object is of no use if its file has gone or grown during the upload. */
    void uploaded(String fileName, Segment object, Consumer<String> released) {
        objectBytes += object.sizeBytes();
        Segment unused = object.named(fileName).equals(segments.get(object.baseOffset()))
                ? objects.put(object.baseOffset(), object)
                : object;
        if (unused != null) {
            release(unused, released);
        }
    }

    void evict(long offset, SegmentFiles files) {
        if (!objects.isEmpty()) {
            deleteFilesBefore(Math.min(offset, objects.lastEntry().getValue().nextOffset()), files);
        }
    }

    /** Where the partition should start, given that whole segments go. Zero turns a limit off. */
    public long retainedFrom(long nowMillis, long retentionMillis, boolean byRecordTime, long retentionBytes) {
        long from = startOffset;
        long sizeBytes = totalBytes();
        for (Segment segment : allSegments()) {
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
        Binary.writeAll(
                out,
                Stream.concat(objects.values().stream(), segments.values().stream())
                        .toList(),
                segment -> segment.write(out));
    }

    void read(ByteBuf in) {
        producers.read(in);
        cleaning.read(in);
        startOffset = Binary.readNumber(in);
        endOffset = Binary.readNumber(in);
        Binary.readList(in, () -> Segment.read(in))
                .forEach(segment -> (segment.isRemote() ? objects : segments).put(segment.baseOffset(), segment));
        objectBytes = objects.values().stream().mapToLong(Segment::sizeBytes).sum();
    }
}
