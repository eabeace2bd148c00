package io.crossdock.core.engine.log;

import io.crossdock.api.Address;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.log.Codecs;
import io.crossdock.api.log.Partitions.TimedOffset;
import io.crossdock.core.engine.codec.RecordFields;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.batch.RecordWalk;
import io.crossdock.core.engine.log.remote.NotLoaded;
import io.crossdock.core.engine.log.remote.SegmentReads;
import io.crossdock.core.engine.log.store.AbortedRanges;
import io.crossdock.core.engine.log.store.BatchReader;
import io.crossdock.core.engine.log.store.Partition;
import io.crossdock.core.engine.log.store.Segment;
import io.crossdock.core.engine.memory.BoundedRead;
import io.crossdock.core.engine.selector.Selector;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Finds and decodes records, off the loop. */
record PartitionReads(SegmentReads segments, Codecs codecs) {
    private static final int MAX_READ_BYTES = 1 << 20;

    /** The first record at or after both an offset and a time. */
    Future<Optional<TimedOffset>> offsetAt(Partition partition, long fromOffset, long timeMillis) {
        long from = Math.max(fromOffset, partition.startOffset);
        for (Segment segment : partition.allSegments()) {
            if (segment.nextOffset() > from && segment.maxTimestampMillis() >= timeMillis) {
                return segments.read(
                                partition,
                                segment,
                                index -> index.placeOfTime(timeMillis, from),
                                batches -> search(batches, from, timeMillis))
                        .compose(
                                found -> found.isPresent()
                                        ? Future.succeededFuture(found)
                                        : offsetAt(partition, segment.nextOffset(), timeMillis),
                                failure -> failure instanceof NotLoaded
                                        ? segments.pause().compose(later -> offsetAt(partition, from, timeMillis))
                                        : Future.failedFuture(failure));
            }
        }
        return Future.succeededFuture(Optional.empty());
    }

    private Optional<TimedOffset> search(BatchReader batches, long from, long timeMillis) throws IOException {
        batches.skipTo(from);
        while (batches.hasNext()) {
            RecordBatch batch = batches.take(batches.peek());
            if (batch.has(RecordBatch.CONTROL) || batch.maxTimestampMillis() < timeMillis) {
                continue;
            }
            for (RecordWalk record = batch.storedRecords(codecs); record.next(); ) {
                if (record.offset() >= from && record.timestampMillis() >= timeMillis) {
                    return Optional.of(new TimedOffset(record.offset(), record.timestampMillis()));
                }
            }
        }
        return Optional.empty();
    }

    /** Shows only committed records, and for a group with their stored bytes. Starts at the partition's beginning if retention has passed the offset. The page makes no progress while its records are on their way from the object store. */
    Future<LogPage> read(Partition partition, LogQuery query, long fromOffset, int maxRecords, int memoryBytes) {
        long from = Math.max(fromOffset, partition.startOffset);
        long stableOffset = partition.stableOffset();
        if (from >= stableOffset) {
            long next = Math.min(from, partition.endOffset);
            return Future.succeededFuture(new LogPage(List.of(), next, next));
        }
        Segment segment = partition.segmentOf(from);
        long end = Math.min(stableOffset, segment.nextOffset());
        AbortedRanges aborted = partition.producers.aborted(from, end);
        Future<LogPage> read = segments.read(partition, segment, index -> index.placeOfOffset(from), batches -> {
            PageBuilder page = new PageBuilder(query, from, maxRecords, Math.min(MAX_READ_BYTES, memoryBytes / 4));
            try {
                batches.skipTo(from);
                while (batches.hasNext() && batches.peek().baseOffset() < end) {
                    if (!addNext(batches, page, aborted, memoryBytes)) {
                        return new LogPage(page.records, page.nextOffset, stableOffset);
                    }
                }
            } catch (NotLoaded rest) {
                return new LogPage(page.records, page.nextOffset, stableOffset);
            }
            return new LogPage(page.records, end, stableOffset);
        });
        return read.recover(failure -> failure instanceof NotLoaded
                ? Future.succeededFuture(new LogPage(List.of(), from, stableOffset))
                : Future.failedFuture(failure));
    }

    /** A batch and the records that are copied from it share the memory, so the batch may take half. */
    private boolean addNext(BatchReader batches, PageBuilder page, AbortedRanges aborted, int memoryBytes)
            throws IOException {
        int maxBytes = memoryBytes / 2;
        try {
            if (batches.peek().sizeBytes() > maxBytes) {
                throw BoundedRead.tooSmall();
            }
            RecordBatch batch = batches.take(batches.peek());
            return aborted.hides(batch) ? page.pass(batch) : page.add(batch.records(codecs, maxBytes));
        } catch (Refusal refusal) {
            if (refusal.reason() == Reason.TOO_LARGE && page.scannedBytes > 0) {
                return false;
            }
            throw refusal;
        }
    }

    /** Its methods answer whether the page has room for more. */
    private static final class PageBuilder {
        final List<LogRecord> records = new ArrayList<>();
        private final LogQuery query;
        private final Address.Log log;
        private final @Nullable Selector selector;
        private final int maxRecords;
        private final int maxBytes;
        private long scannedBytes;
        long nextOffset;

        PageBuilder(LogQuery query, long from, int maxRecords, int maxBytes) {
            this.maxBytes = maxBytes;
            this.query = query;
            this.log = new Address.Log(query.log());
            this.selector = Selector.parseStored(query.selector());
            this.maxRecords = maxRecords;
            this.nextOffset = from;
        }

        boolean pass(RecordBatch hidden) {
            nextOffset = hidden.nextOffset();
            scannedBytes += hidden.sizeBytes();
            return hasRoom();
        }

        boolean add(RecordWalk batch) {
            while (batch.next()) {
                if (batch.offset() >= nextOffset
                        && !add(batch.offset(), batch.timestampMillis(), batch.fields(), batch.isCaptured())) {
                    return false;
                }
            }
            return true;
        }

        private boolean add(long offset, long timestampMillis, ByteBuf fields, boolean captured) {
            nextOffset = offset + 1;
            scannedBytes += fields.readableBytes();
            byte[] kept = query.group() == null ? null : ByteBufUtil.getBytes(fields);
            Message message = RecordFields.decode(fields, log, timestampMillis);
            TopicFilter filter = query.filter();
            if ((filter == null || (message.address() instanceof Topic topic && filter.matches(topic)))
                    && (selector == null || selector.matches(message, 0))) {
                records.add(new LogRecord(
                        query.partition(),
                        offset,
                        kept == null ? message : RecordFields.keeping(message, kept),
                        captured));
            }
            return hasRoom();
        }

        private boolean hasRoom() {
            return records.size() < maxRecords && scannedBytes < maxBytes;
        }
    }
}
