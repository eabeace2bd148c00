package io.crossdock.core.engine.log;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.log.Codecs;
import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.DiskFile;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.log.store.LogChange;
import io.crossdock.core.engine.log.store.Partition;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.log.store.Segment;
import io.crossdock.core.engine.log.store.SegmentFiles;
import io.crossdock.core.engine.loop.Calls;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts a shard's partitions, one at a time. Owned by the shard's loop. A new file is synced under a new name before a
 * journal record puts it in place of the old ones, so a crash leaves one or the other, and recovery deletes the rest.
 */
final class Compactor {
    private static final Logger LOG = LoggerFactory.getLogger(Compactor.class);
    private static final long RETRY_MILLIS = 60_000;
    private static final int DRAFT_PART_BYTES = 512 << 10;
    private static final String SCRATCH = "compacting.log";

    private final Loop loop;
    private final BatchAccumulator<JournalRecord> accumulator;
    private final SegmentFiles files;
    private final Codecs codecs;
    private final Executor cleaner;
    private final Map<PartitionId, Long> failedAtMillis = new HashMap<>();
    private boolean running;

    Compactor(
            Loop loop,
            BatchAccumulator<JournalRecord> accumulator,
            SegmentFiles files,
            Codecs codecs,
            Executor cleaner) {
        this.loop = loop;
        this.accumulator = accumulator;
        this.files = files;
        this.codecs = codecs;
        this.cleaner = cleaner;
    }

    /** Starts a pass on the partition that needs one most, and goes on until none does. */
    void compact(Map<PartitionId, Partition> partitions, Map<Long, LogPolicy> policies) {
        if (running) {
            return;
        }
        failedAtMillis.values().removeIf(failedMillis -> loop.steadyMillis() - failedMillis >= RETRY_MILLIS);
        PartitionId neediest = null;
        double greatestNeed = 0;
        for (Map.Entry<PartitionId, Partition> entry : partitions.entrySet()) {
            LogPolicy policy = policies.get(entry.getKey().logId());
            if (policy != null
                    && policy.compacted()
                    && entry.getValue().objects.isEmpty()
                    && !failedAtMillis.containsKey(entry.getKey())) {
                double need = need(entry.getValue(), policy);
                if (need > greatestNeed) {
                    greatestNeed = need;
                    neediest = entry.getKey();
                }
            }
        }
        if (neediest != null) {
            PartitionId id = neediest;
            running = true;
            pass(id, requireNonNull(partitions.get(id)), requireNonNull(policies.get(id.logId())))
                    .onComplete(result -> {
                        running = false;
                        if (result.failed()) {
                            failed(id, result.cause());
                        }
                        if (accumulator.failure() == null) {
                            compact(partitions, policies);
                        }
                    });
        }
    }

    private void failed(PartitionId id, Throwable cause) {
        failedAtMillis.put(id, loop.steadyMillis());
        // Retention or a deletion may take a file from under a pass.
        if (!(cause instanceof NoSuchFileException) && accumulator.failure() == null) {
            LOG.warn("Cannot compact {}, and will try again in a minute: {}", id, cause.toString());
        }
    }

    /** The partition's dirty ratio: the share of its bytes that no pass has seen. Zero if compaction is not due. */
    private double need(Partition partition, LogPolicy policy) {
        long dirtyBytes = 0;
        long allBytes = 0;
        long endOffset = 0;
        boolean overdue = false;
        for (Segment segment : eligible(partition, policy)) {
            allBytes += segment.sizeBytes();
            if (segment.nextOffset() > partition.cleaning.cleanOffset) {
                dirtyBytes += segment.sizeBytes();
                overdue |= policy.maxCompactionDelayMillis() > 0
                        && loop.nowMillis() - segment.createdMillis() >= policy.maxCompactionDelayMillis();
            }
            endOffset = segment.nextOffset();
        }
        long horizon = horizon(partition, policy);
        if (overdue || (horizon > 0 && horizon <= endOffset)) {
            return 1;
        }
        return dirtyBytes > 0 && dirtyBytes * 100 >= allBytes * policy.compactionDirtyPercent()
                ? (double) dirtyBytes / allBytes
                : 0;
    }

    private long horizon(Partition partition, LogPolicy policy) {
        return partition.cleaning.horizon(loop.nowMillis(), policy.tombstoneMillis());
    }

    /** The segments that may be compacted. A stable batch always follows them, to which a reader in a gap can move on. */
    private List<Segment> eligible(Partition partition, LogPolicy policy) {
        long stableOffset = partition.stableOffset();
        return partition.segments.values().stream()
                .takeWhile(segment -> segment.nextOffset() < stableOffset
                        && (segment.baseOffset() < partition.cleaning.cleanOffset
                                || loop.nowMillis() - segment.lastAppendMillis() >= policy.compactionDelayMillis()))
                .toList();
    }

    private Future<Void> pass(PartitionId id, Partition partition, LogPolicy policy) {
        List<Segment> segments = eligible(partition, policy);
        CompactionPass pass = new CompactionPass(
                files,
                codecs,
                partition.producers.aborted(0, segments.get(segments.size() - 1).nextOffset()),
                partition.cleaning.cleanOffset,
                horizon(partition, policy),
                () -> accumulator.failure() != null);
        return files.flushed()
                .compose(flushed -> Calls.offLoop(loop, cleaner, () -> pass.learnKeys(segments)))
                .compose(cleanOffset -> {
                    // Oldest first, so that no tombstone or marker is removed before the records that it applies to.
                    Iterator<List<Segment>> groups =
                            groups(segments, cleanOffset, policy).iterator();
                    return Calls.repeat(() -> groups.hasNext()
                            ? replace(id, partition, groups.next(), pass).map(true)
                            : Future.succeededFuture(false));
                })
                .compose(replaced -> store(pass.outcome(id, loop.nowMillis())));
    }

    /** Groups neighbouring segments that together stay within a segment's size, and within its age if retention applies. */
    private static List<List<Segment>> groups(List<Segment> segments, long cleanOffset, LogPolicy policy) {
        List<List<Segment>> groups = new ArrayList<>();
        long sizeBytes = 0;
        long createdMillis = 0;
        for (Segment segment : segments) {
            if (segment.baseOffset() >= cleanOffset) {
                break;
            }
            sizeBytes += segment.sizeBytes();
            if (groups.isEmpty()
                    || sizeBytes > policy.segmentBytes()
                    || (policy.retentionMillis() > 0
                            && segment.lastAppendMillis() - createdMillis > policy.segmentMillis())) {
                groups.add(new ArrayList<>());
                sizeBytes = segment.sizeBytes();
                createdMillis = segment.createdMillis();
            }
            groups.get(groups.size() - 1).add(segment);
        }
        return groups;
    }

    private Future<Void> replace(PartitionId id, Partition partition, List<Segment> group, CompactionPass pass) {
        String fileName = id.fileName(group.get(0).baseOffset(), partition.cleaning.generation + 1);
        Future<Segment> written = accumulator.isCopied()
                ? Calls.offLoop(loop, cleaner, () -> pass.rewrite(group, SCRATCH))
                        .compose(scratch -> draft(scratch, fileName))
                : Calls.offLoop(loop, cleaner, () -> pass.rewrite(group, fileName));
        return written.compose(segment -> store(new LogChange.Rewritten(id, segment)));
    }

    /** Sends a file through the journal, so that every replica has the same one. */
    private Future<Segment> draft(Segment scratch, String fileName) {
        String path = files.folder() + "/" + SCRATCH;
        long[] position = {0};
        return Calls.repeat(() -> Calls.offLoop(loop, cleaner, () -> readPart(path, position[0], scratch.sizeBytes()))
                        .compose(part -> store(new LogChange.Drafted(fileName, position[0], part))
                                .map(stored -> (position[0] += part.readableBytes()) < scratch.sizeBytes())))
                .map(scratch.named(fileName));
    }

    /** Deletes the file after its last part. */
    private ByteBuf readPart(String path, long position, long sizeBytes) throws IOException {
        int length = (int) Math.min(DRAFT_PART_BYTES, sizeBytes - position);
        ByteBuf part;
        try (DiskFile file = files.disk().open(path)) {
            part = file.read(position, length);
        }
        if (part.readableBytes() < length) {
            throw new Corruption(path, position, "it is cut short");
        }
        if (position + length == sizeBytes) {
            files.disk().delete(path);
        }
        return part;
    }

    private Future<Void> store(LogChange change) {
        accumulator.append(change);
        return accumulator.synced();
    }
}
