package io.crossdock.core.engine.log;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.log.Codecs;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Appended;
import io.crossdock.api.log.Partitions.Bounds;
import io.crossdock.api.log.Partitions.Marker;
import io.crossdock.api.log.Partitions.Slice;
import io.crossdock.api.log.Partitions.TimedOffset;
import io.crossdock.api.log.Partitions.Verdict;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.codec.RecordFields;
import io.crossdock.core.engine.disk.DiskQuota;
import io.crossdock.core.engine.disk.DiskUse;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.WriteResult;
import io.crossdock.core.engine.log.batch.BatchBuilder;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.remote.Archiver;
import io.crossdock.core.engine.log.remote.SegmentReads;
import io.crossdock.core.engine.log.store.LogChange;
import io.crossdock.core.engine.log.store.LogStates;
import io.crossdock.core.engine.log.store.Partition;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.trace.Spot;
import io.crossdock.core.engine.trace.Watch;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves a shard's partitions: decides on appends, wakes readers that wait at the end, and applies retention. */
public final class LogLeader {
    private static final Logger LOG = LoggerFactory.getLogger(LogLeader.class);
    private static final int MAX_BATCH_BYTES = 256 << 10;

    /** What a log uses of its namespace. */
    private record Surroundings(Watch tracing, DiskQuota quota) {}

    private static final class OpenBatch {
        final BatchBuilder builder = new BatchBuilder();

        @Nullable
        RecordBatch built;
    }

    private final Loop loop;
    private final BatchAccumulator<JournalRecord> accumulator;
    private final LogStates states;
    private final PartitionReads reads;
    private final PendingProducers producers;
    private final RecentBatches recent = new RecentBatches();
    private final Fetches fetches;
    private final Watches watches;
    private final Interests interests = new Interests();
    private final Compactor compactor;
    private final MirrorWrites mirrors;
    private final Archiver archiver;
    private final DiskUse disk;
    private final Map<Long, Surroundings> surroundings = new HashMap<>();
    private final Map<Long, LogPolicy> policies = new HashMap<>();

    /** The names of the logs that have lost no record here since they were defined. */
    private final Map<Long, String> untrimmed = new HashMap<>();

    private final Map<PartitionId, OpenBatch> open = new LinkedHashMap<>();

    /** Compaction runs on {@code cleaner}. */
    public LogLeader(
            Loop loop,
            BatchAccumulator<JournalRecord> accumulator,
            LogStates states,
            SegmentReads segments,
            Archiver archiver,
            Codecs codecs,
            Executor cleaner,
            DiskUse disk) {
        this.disk = disk;
        this.loop = loop;
        this.accumulator = accumulator;
        this.states = states;
        this.reads = new PartitionReads(segments, codecs);
        this.archiver = archiver;
        this.producers = new PendingProducers(accumulator, states);
        this.fetches = new Fetches(segments, recent, this::partition);
        this.watches = new Watches(states);
        this.mirrors = new MirrorWrites(accumulator, states, this::write);
        this.compactor = new Compactor(loop, accumulator, segments.files(), codecs, cleaner);
    }

    public void define(LogDefinition log, Watch tracing, DiskQuota quota) {
        surroundings.put(log.id(), new Surroundings(tracing, quota));
        assert loop.isCurrent() : "a log is used off its loop";
        LogPolicy policy = LogPolicy.of(log.spec().settings());
        policies.put(log.id(), policy);
        archiver.define(log.id(), policy.remote());
        untrimmed.put(log.id(), log.name());
    }

    public boolean isDefined(long logId) {
        assert loop.isCurrent() : "a log is used off its loop";
        return policies.containsKey(logId);
    }

    public void drop(long logId) {
        sealAll();
        Surroundings former = surroundings.remove(logId);
        if (former != null) {
            states.all().keySet().stream()
                    .filter(id -> id.logId() == logId)
                    .forEach(id -> disk.set(id, former.quota(), 0));
        }
        policies.remove(logId);
        archiver.define(logId, null);
        untrimmed.remove(logId);
        accumulator.append(new LogChange.Dropped(logId));
        recent.drop(logId);
        watches.dropped(logId);
        interests.dropped(logId);
    }

    /** Finishes deletions that a crash cut short. Later ids may belong to logs that this node has yet to hear of. */
    public void dropUndefined(long lastId) {
        states.all().keySet().stream()
                .map(PartitionId::logId)
                .distinct()
                .filter(id -> id <= lastId && !isDefined(id))
                .toList()
                .forEach(this::drop);
    }

    /** Appends one message, unless the log has been deleted. */
    public void append(PartitionId partition, Message message, long nowMillis, WriteResult result) {
        if (!isDefined(partition.logId())) {
            return;
        }
        try {
            checkWritable(partition);
            LongSupplier offset = addToBatch(partition, message, nowMillis);
            Watch tracing = requireNonNull(surroundings.get(partition.logId())).tracing();
            if (tracing.isOn()) {
                traceWhenStored(tracing, partition, message, offset);
            }
            result.routed(false);
            if (message.address() instanceof Address.Log) {
                result.appended(partition.index(), offset);
            }
        } catch (Refusal unconvertible) {
            result.refused(unconvertible);
        }
    }

    private void traceWhenStored(Watch tracing, PartitionId partition, Message message, LongSupplier offset) {
        accumulator.whenApplied(failure -> {
            String log = tracing.names().of(partition.logId());
            if (failure == null && log != null) {
                tracing.stored(Spot.inLog(log, partition.index(), offset.getAsLong()), message, "");
            }
        });
    }

    /** Returns the record's offset, which is known once its batch has been applied. */
    private LongSupplier addToBatch(PartitionId partition, Message message, long nowMillis) {
        byte[] fields = RecordFields.encode(message);
        LogPolicy policy = policy(partition);
        OpenBatch batch = open.computeIfAbsent(partition, unused -> new OpenBatch());
        boolean ownTime = message.timestampMillis() > 0 && !policy.appendTime();
        int index = batch.builder.add(
                fields, ownTime ? message.timestampMillis() : nowMillis, message.address() instanceof Topic);
        accumulator.promise(fields.length);
        if (policy.durable()) {
            accumulator.requireSync();
        }
        if (batch.builder.sizeBytes() >= MAX_BATCH_BYTES) {
            seal(partition);
        }
        return () -> requireNonNull(batch.built).baseOffset() + index;
    }

    /** Takes a batch that {@link BatchCheck} has passed. */
    public Future<Appended> appendBatch(PartitionId partition, byte[] checked) {
        RecordBatch batch = new RecordBatch(Unpooled.wrappedBuffer(checked));
        LogPolicy policy = policy(partition);
        policy.checkWritable();
        Appended refusal = batch.producerId() < 0
                ? null
                : producers.get(partition, batch.producerId()).judge(batch);
        if (refusal != null && refusal.verdict() == Verdict.DUPLICATE) {
            // The original may still be on its way to the disk, and so have no offset yet.
            return accumulator.applied().map(done -> {
                Appended stored =
                        states.get(partition).producers.get(batch.producerId()).judge(batch);
                Appended known = stored != null && stored.verdict() == Verdict.DUPLICATE
                        ? stored
                        : new Appended(Verdict.DUPLICATE, -1, -1, "");
                return known.withStartOffset(states.get(partition).startOffset);
            });
        } else if (refusal != null) {
            return Future.succeededFuture(refusal);
        }
        seal(partition);
        write(partition, batch);
        Future<Void> applied = policy.durable() ? accumulator.synced() : accumulator.applied();
        accumulator.allowCut();
        long appendTimeMillis = batch.has(RecordBatch.APPEND_TIME) ? batch.maxTimestampMillis() : -1;
        return applied.map(done -> new Appended(
                Verdict.STORED, batch.baseOffset(), appendTimeMillis, "", states.get(partition).startOffset));
    }

    /** Throws a refusal for a mirror. */
    public void checkWritable(PartitionId partition) {
        if (isDefined(partition.logId())) {
            policy(partition).checkWritable();
        }
    }

    /** Takes a stretch of a mirror's source, with its checked batch or with no bytes. */
    public Future<Appended> copy(PartitionId partition, Partitions.Stretch stretch, byte[] checked) {
        LogPolicy policy = policy(partition);
        if (!policy.mirror()) {
            throw Refusal.conflict("the log is no mirror");
        }
        seal(partition);
        mirrors.write(partition, stretch, checked);
        Future<Void> applied = policy.durable() ? accumulator.synced() : accumulator.applied();
        accumulator.allowCut();
        return applied.map(new Appended(Verdict.STORED, stretch.fromOffset(), -1, ""));
    }

    public void mark(PartitionId partition, long producerId, short epoch, Marker.Kind kind) {
        if (!isDefined(partition.logId()) || policy(partition).mirror()) {
            return;
        }
        long nowMillis = loop.nowMillis();
        if (kind == Marker.Kind.BEGIN) {
            accumulator.append(new LogChange.Begun(partition, producerId, epoch, nowMillis));
            producers.put(
                    partition, producerId, producers.get(partition, producerId).begun(epoch, nowMillis));
        } else {
            write(partition, RecordBatch.marker(producerId, epoch, kind == Marker.Kind.COMMIT, nowMillis));
        }
        accumulator.requireSync();
    }

    /** Appends every open record batch. Call it before the accumulator cuts its own batch. */
    public void sealAll() {
        while (!open.isEmpty()) {
            seal(open.keySet().iterator().next());
        }
    }

    private void seal(PartitionId partition) {
        OpenBatch batch = open.remove(partition);
        if (batch != null) {
            batch.built = batch.builder.build();
            write(partition, batch.built);
        }
    }

    private void write(PartitionId partition, RecordBatch batch) {
        LogPolicy policy = policy(partition);
        long nowMillis = loop.nowMillis();
        accumulator.expect(batch.sizeBytes());
        accumulator.append(new LogChange.Appended(
                partition, nowMillis, policy.segmentBytes(), policy.segmentMillis(), batch.bytes()));
        long producerId = batch.producerId();
        if (producerId >= 0) {
            producers.put(
                    partition, producerId, producers.get(partition, producerId).after(batch, nowMillis));
        }
        accumulator.whenApplied(failure -> {
            if (failure == null) {
                recent.add(partition, batch);
                watches.changed(partition);
                interests.changed(partition);
                charge(partition);
            }
        });
    }

    private void charge(PartitionId partition) {
        Surroundings of = surroundings.get(partition.logId());
        if (of != null) {
            disk.set(partition, of.quota(), states.get(partition).sizeBytes());
        }
    }

    /** Completes with the partition's last stable offset once that is past this offset, or the time is up. */
    public Future<Long> awaitRecords(PartitionId partition, long offset, long waitMillis) {
        Object key = new Object();
        Future<Void> grown = watch(key, List.of(new Wanted(partition, offset, 0)), true);
        if (!grown.isComplete()) {
            Loop.Timer timer = loop.schedule(waitMillis, () -> unwatch(key));
            grown.onComplete(done -> timer.cancel());
        }
        return grown.map(done -> partition(partition).stableOffset());
    }

    /** Completes once some partition's visible end is past its offset, its log is deleted, or the key is unwatched. */
    public Future<Void> watch(Object key, List<Wanted> ends, boolean committedOnly) {
        return ends.stream().allMatch(end -> isDefined(end.partition().logId()))
                ? watches.watch(key, ends, committedOnly)
                : Future.succeededFuture();
    }

    public void unwatch(Object key) {
        watches.cancel(key);
        interests.end(key);
    }

    /** See {@link Interests#await}. */
    public Future<List<PartitionId>> awaitChanges(
            long key, boolean first, List<PartitionId> added, List<PartitionId> removed) {
        return interests.await(key, first, added, removed, loop.steadyMillis());
    }

    public List<Partitions.ProducerState> producers(PartitionId id) {
        return partition(id).producers.describe();
    }

    public Future<List<Slice>> fetch(List<Wanted> wanted, boolean committedOnly, int maxBytes, int memoryBytes) {
        return fetches.fetch(wanted, committedOnly, maxBytes, memoryBytes);
    }

    public Future<LogPage> read(long logId, LogQuery query, long fromOffset, int maxRecords, int memoryBytes) {
        return reads.read(
                partition(new PartitionId(logId, query.partition())), query, fromOffset, maxRecords, memoryBytes);
    }

    /** A start past the end is the last stable offset, so that the reader gets every transaction that commits later. */
    public Future<Long> locate(PartitionId id, LogStart start) {
        Partition partition = partition(id);
        long stableOffset = partition.stableOffset();
        long offset = 0;
        if (start instanceof LogStart.Time time) {
            return reads.offsetAt(partition, 0, time.epochMillis())
                    .map(found -> found.map(TimedOffset::offset).orElse(stableOffset));
        } else if (start instanceof LogStart.Offset given) {
            offset = given.offset();
        } else if (start instanceof LogStart.Offsets given
                && id.index() < given.offsets().size()) {
            offset = given.offsets().get(id.index());
        }
        return Future.succeededFuture(
                offset > partition.endOffset ? stableOffset : Math.max(partition.startOffset, offset));
    }

    public Future<Optional<TimedOffset>> offsetAt(PartitionId id, long timeMillis) {
        Partition partition = partition(id);
        return reads.offsetAt(
                partition, 0, timeMillis == Partitions.LATEST_TIMESTAMP ? partition.maxTimestampMillis() : timeMillis);
    }

    public Bounds bounds(PartitionId id) {
        return partition(id).bounds();
    }

    public LogStatus.Partition status(PartitionId id) {
        Partition partition = partition(id);
        return new LogStatus.Partition(
                id.index(), partition.startOffset, partition.endOffset, partition.totalBytes(), partition.sizeBytes());
    }

    public Future<Long> deleteBefore(PartitionId id, long offset) {
        if (offset < 0 || offset > partition(id).endOffset) {
            throw new Refusal(Reason.OUT_OF_RANGE, "the partition does not reach offset " + offset);
        }
        trim(id, offset);
        return accumulator.applied().map(done -> partition(id).startOffset);
    }

    /** Keeps each partition from the offset that {@code needed} gives. Also forgets idle producers, and starts compaction. */
    public void applyRetention(ToLongFunction<PartitionId> needed) {
        long nowMillis = loop.nowMillis();
        states.all().forEach((id, partition) -> {
            LogPolicy policy = policies.get(id.logId());
            if (policy == null) {
                return;
            }
            charge(id);
            long from = partition.retainedFrom(
                    nowMillis, policy.retentionMillis(), policy.byRecordTime(), policy.retentionBytes());
            if (from > partition.startOffset) {
                trim(id, Math.min(from, needed.applyAsLong(id)));
            }
            long idleSinceMillis = nowMillis - policy.producerExpiryMillis();
            if (policy.producerExpiryMillis() > 0 && partition.producers.anyIdleSince(idleSinceMillis)) {
                accumulator.append(new LogChange.ProducersExpired(id, idleSinceMillis));
            }
        });
        recent.age();
        interests.expire(loop.steadyMillis());
        compactor.compact(states.all(), policies);
        archiver.tick();
    }

    public Archiver archiver() {
        return archiver;
    }

    private void trim(PartitionId id, long startOffset) {
        if (startOffset > states.get(id).startOffset) {
            accumulator.append(new LogChange.Trimmed(id, startOffset));
            String name = untrimmed.remove(id.logId());
            if (name != null) {
                LOG.info(
                        "The oldest records of the log {} were deleted; later ones are only counted", Text.quote(name));
            }
        }
    }

    private Partition partition(PartitionId id) {
        policy(id);
        return states.get(id);
    }

    private LogPolicy policy(PartitionId id) {
        assert loop.isCurrent() : "a log is used off its loop";
        LogPolicy policy = policies.get(id.logId());
        if (policy == null) {
            throw Refusal.gone("the log was deleted");
        }
        return policy;
    }

    /** Whether the batch is from an idempotent producer, so that sending it again is harmless. */
    public static boolean isNumbered(byte[] batch) {
        return new RecordBatch(Unpooled.wrappedBuffer(batch)).producerId() >= 0;
    }
}
