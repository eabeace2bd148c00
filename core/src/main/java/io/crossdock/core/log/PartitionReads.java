package io.crossdock.core.log;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.selector.Selector;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds and decodes records, on the reader thread. */
final class PartitionReads {
    private static final int MAX_READ_BYTES = 1 << 20;

    private final SegmentFiles files;

    PartitionReads(SegmentFiles files) {
        this.files = files;
    }

    /** The offset of the first record at or after a time, or the partition's end. */
    Future<Long> offsetAt(Partition partition, long timeMillis) {
        long startOffset = partition.startOffset;
        for (Segment segment : partition.segments.values()) {
            if (segment.maxTimestampMillis() >= timeMillis) {
                return files.read(segment, index -> index.positionOfTime(timeMillis), batches -> {
                    long[] found = {segment.nextOffset()};
                    boolean searching = true;
                    while (searching && batches.hasNext()) {
                        searching = batches.take(batches.peek()).visit((offset, timestampMillis, fields) -> {
                            found[0] = timestampMillis >= timeMillis ? offset : found[0];
                            return timestampMillis < timeMillis;
                        });
                    }
                    return Math.max(found[0], startOffset);
                });
            }
        }
        return Future.succeededFuture(partition.endOffset);
    }

    /** Starts at the partition's beginning if retention has passed the offset. */
    Future<LogPage> read(Partition partition, LogQuery query, long fromOffset, int maxRecords) {
        long from = Math.max(fromOffset, partition.startOffset);
        long endOffset = partition.endOffset;
        if (from >= endOffset) {
            return Future.succeededFuture(new LogPage(List.of(), endOffset, endOffset));
        }
        Segment segment = requireNonNull(partition.segments.floorEntry(from)).getValue();
        return files.read(segment, index -> index.positionOfOffset(from), batches -> {
            PageBuilder page = new PageBuilder(query, from, maxRecords);
            boolean more = true;
            while (more && batches.hasNext()) {
                RecordBatch header = batches.peek();
                if (header.nextOffset() <= from) {
                    batches.skip(header);
                } else {
                    more = batches.take(header).visit(page);
                }
            }
            return new LogPage(page.records, more ? segment.nextOffset() : page.nextOffset, endOffset);
        });
    }

    private static final class PageBuilder implements RecordBatch.Visitor {
        final List<LogRecord> records = new ArrayList<>();
        private final LogQuery query;
        private final Address.Log log;
        private final @Nullable Selector selector;
        private final int maxRecords;
        private long scannedBytes;
        long nextOffset;

        PageBuilder(LogQuery query, long from, int maxRecords) {
            this.query = query;
            this.log = new Address.Log(query.log());
            this.selector = Selector.parseStored(query.selector());
            this.maxRecords = maxRecords;
            this.nextOffset = from;
        }

        @Override
        public boolean visit(long offset, long timestampMillis, ByteBuf fields) {
            if (offset >= nextOffset) {
                nextOffset = offset + 1;
                scannedBytes += fields.readableBytes();
                Message message = RecordFields.decode(fields, log, timestampMillis);
                TopicFilter filter = query.filter();
                if ((filter == null || (message.address() instanceof Topic topic && filter.matches(topic)))
                        && (selector == null || selector.matches(message, 0))) {
                    records.add(new LogRecord(query.partition(), offset, message));
                }
            }
            return records.size() < maxRecords && scannedBytes < MAX_READ_BYTES;
        }
    }
}
