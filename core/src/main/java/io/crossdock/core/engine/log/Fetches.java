package io.crossdock.core.engine.log;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.log.Partitions.Bounds;
import io.crossdock.api.log.Partitions.Slice;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.remote.NotLoaded;
import io.crossdock.core.engine.log.remote.SegmentReads;
import io.crossdock.core.engine.log.store.AbortedRanges;
import io.crossdock.core.engine.log.store.BatchReader;
import io.crossdock.core.engine.log.store.Partition;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.log.store.Segment;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.BoundedRead;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads batches as they are stored, from memory or from the files. Owned by the shard's loop.
 *
 * @param partitions throws a refusal for a log that has been deleted
 */
record Fetches(SegmentReads segments, RecentBatches recent, Function<PartitionId, Partition> partitions) {
    private static final Logger LOG = LoggerFactory.getLogger(Fetches.class);

    /** What is left of a fetch's two limits. */
    private record Left(int wantedBytes, int memoryBytes) {
        Left after(Slice slice) {
            return new Left(wantedBytes - slice.sizeBytes(), memoryBytes - slice.sizeBytes());
        }
    }

    /** Reads one partition after another, until {@code maxBytes} is used up. */
    Future<List<Slice>> fetch(List<Wanted> wanted, boolean committedOnly, int maxBytes, int memoryBytes) {
        Promise<List<Slice>> done = Promise.promise();
        Left all = new Left(Math.max(1, Math.min(maxBytes, memoryBytes)), memoryBytes);
        fetchRest(wanted, committedOnly, all, new ArrayList<>(wanted.size()), done);
        return done.future();
    }

    private void fetchRest(
            List<Wanted> wanted, boolean committedOnly, Left atFirst, List<Slice> slices, Promise<List<Slice>> done) {
        Left left = atFirst;
        while (slices.size() < wanted.size()) {
            Left budget = left;
            Future<Slice> next = Calls.attempt(() -> fetch(wanted.get(slices.size()), committedOnly, budget))
                    .otherwise(Fetches::failed);
            if (!next.isComplete()) {
                next.onSuccess(slice -> {
                    slices.add(slice);
                    fetchRest(wanted, committedOnly, budget.after(slice), slices, done);
                });
                return;
            }
            slices.add(next.result());
            left = left.after(next.result());
        }
        done.complete(slices);
    }

    private static Slice failed(Throwable failure) {
        if (failure instanceof IOException) {
            LOG.warn("Cannot read a log: {}", failure.getMessage());
        }
        return Slice.refused(Refusal.from(failure));
    }

    private Future<Slice> fetch(Wanted wanted, boolean committedOnly, Left budget) {
        Partition partition = partitions.apply(wanted.partition());
        Bounds bounds = partition.bounds();
        long from = wanted.offset();
        long end = bounds.visibleEnd(committedOnly);
        if (from < bounds.startOffset() || from > bounds.endOffset()) {
            Refusal outside = new Refusal(Reason.OUT_OF_RANGE, "the partition does not hold offset " + from);
            return Future.succeededFuture(new Slice(outside, bounds, List.of(), List.of()));
        }
        Collection<RecordBatch> cached = recent.from(wanted.partition(), from);
        if (from >= end || budget.wantedBytes() <= 0) {
            return Future.succeededFuture(Slice.empty(bounds));
        }
        Segment segment = partition.segmentOf(from);
        Gathering gathering = new Gathering(
                Math.min(end, segment.nextOffset()),
                Math.min(budget.wantedBytes(), wanted.maxBytes()),
                budget.memoryBytes());
        // Taken now, since compaction may drop these together with their records while the file is read.
        AbortedRanges aborted =
                committedOnly ? partition.producers.aborted(from, gathering.endOffset) : new AbortedRanges();
        // Only the last segment is sure not to have been compacted since.
        if (!cached.isEmpty() && segment.nextOffset() == bounds.endOffset()) {
            for (Iterator<RecordBatch> batches = cached.iterator(); batches.hasNext(); ) {
                RecordBatch batch = batches.next();
                if (!gathering.wants(batch)) {
                    break;
                }
                gathering.add(batch);
            }
            return Future.succeededFuture(gathering.slice(bounds, aborted));
        }
        return segments.read(
                        partition,
                        segment,
                        index -> index.placeOfOffset(from),
                        batches -> gathering.addFrom(batches, from))
                .compose(
                        any -> any || segment.nextOffset() >= end
                                ? Future.succeededFuture(gathering.slice(bounds, aborted))
                                : fetch(
                                        new Wanted(wanted.partition(), segment.nextOffset(), wanted.maxBytes()),
                                        committedOnly,
                                        budget),
                        failure -> failure instanceof NotLoaded
                                ? Future.succeededFuture(Slice.empty(bounds))
                                : Future.failedFuture(failure));
    }

    private static final class Gathering {
        private final List<ByteBuffer> buffers = new ArrayList<>();
        private final long endOffset;
        private final int memoryBytes;
        private long leftBytes;
        private boolean tooLarge;
        private long nextOffset;

        Gathering(long endOffset, int maxBytes, int memoryBytes) {
            this.memoryBytes = memoryBytes;
            this.endOffset = endOffset;
            this.leftBytes = maxBytes;
        }

        boolean wants(RecordBatch header) {
            if (header.baseOffset() >= endOffset) {
                return false;
            }
            tooLarge = buffers.isEmpty() && header.sizeBytes() > memoryBytes;
            return buffers.isEmpty() ? !tooLarge : header.sizeBytes() <= leftBytes;
        }

        void add(RecordBatch batch) {
            buffers.add(batch.buffer());
            leftBytes -= batch.sizeBytes();
            nextOffset = batch.nextOffset();
        }

        /** Damage is reported once the reader has had all that comes before it. */
        boolean addFrom(BatchReader batches, long offset) throws IOException {
            try {
                batches.skipTo(offset);
                while (batches.hasNext() && wants(batches.peek())) {
                    add(batches.take(batches.peek()));
                }
            } catch (Corruption | NotLoaded stop) {
                if (buffers.isEmpty()) {
                    throw stop;
                }
            }
            if (buffers.stream().mapToLong(ByteBuffer::remaining).sum() < BatchReader.WINDOW_BYTES / 2) {
                // A few small batches would keep the whole window of the file in memory, for each partition.
                buffers.replaceAll(batch ->
                        ByteBuffer.allocate(batch.remaining()).put(batch).flip());
            }
            return !buffers.isEmpty() || tooLarge;
        }

        Slice slice(Bounds bounds, AbortedRanges aborted) {
            return new Slice(
                    tooLarge ? BoundedRead.tooSmall() : null, bounds, buffers, aborted.startingBefore(nextOffset));
        }
    }
}
