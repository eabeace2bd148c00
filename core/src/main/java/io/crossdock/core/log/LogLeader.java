package io.crossdock.core.log;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogStart;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.core.definitions.LogDefinition;
import io.crossdock.core.journal.JournalRecord;
import io.crossdock.core.journal.Ledger;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Serves a shard's partitions: batches appends, wakes readers that wait at the end, and applies retention. */
public final class LogLeader {
    private static final int MAX_BATCH_BYTES = 256 << 10;

    /** Retention deletes whole segments, so each spans at most this fraction of what is kept. */
    private static final int SEGMENTS_PER_RETENTION = 4;

    private record Policy(boolean durable, long retentionMillis, long retentionBytes, long segmentBytes) {
        static Policy of(Settings settings) {
            long retentionBytes = settings.get(LogSettings.RETENTION_BYTES);
            return new Policy(
                    settings.get(LogSettings.DURABLE),
                    settings.get(LogSettings.RETENTION).toMillis(),
                    retentionBytes,
                    Math.min(
                            settings.get(LogSettings.SEGMENT_BYTES),
                            retentionBytes == 0 ? Long.MAX_VALUE : retentionBytes / SEGMENTS_PER_RETENTION));
        }

        long segmentMillis() {
            return retentionMillis == 0 ? Long.MAX_VALUE : retentionMillis / SEGMENTS_PER_RETENTION;
        }
    }

    private static final class OpenBatch {
        final BatchBuilder builder = new BatchBuilder();

        @Nullable
        RecordBatch built;
    }

    private final Loop loop;
    private final Ledger<JournalRecord> ledger;
    private final LogStates states;
    private final PartitionReads reads;
    private final Map<Long, Policy> policies = new HashMap<>();
    private final Map<PartitionId, OpenBatch> open = new LinkedHashMap<>();
    private final Map<PartitionId, Set<Runnable>> waiting = new HashMap<>();

    public LogLeader(Loop loop, Ledger<JournalRecord> ledger, LogStates states, SegmentFiles files) {
        this.loop = loop;
        this.ledger = ledger;
        this.states = states;
        this.reads = new PartitionReads(files);
    }

    public void define(LogDefinition log) {
        policies.put(log.id(), Policy.of(log.spec().settings()));
    }

    public boolean isDefined(long logId) {
        return policies.containsKey(logId);
    }

    public void drop(long logId) {
        sealAll();
        policies.remove(logId);
        ledger.append(new LogChange.Dropped(logId));
        ledger.requireSync();
        List.copyOf(waiting.keySet()).stream().filter(id -> id.logId() == logId).forEach(this::wake);
    }

    /** Finishes deletions that a crash cut short. */
    public void dropUndefined() {
        states.all().keySet().stream()
                .map(PartitionId::logId)
                .distinct()
                .filter(id -> !isDefined(id))
                .toList()
                .forEach(this::drop);
    }

    /** Returns the record's offset, which is known once the ledger has applied it. */
    public LongSupplier append(PartitionId partition, Message message, long nowMillis) {
        byte[] fields = RecordFields.encode(message);
        OpenBatch batch = open.computeIfAbsent(partition, unused -> new OpenBatch());
        int index = batch.builder.add(fields, message.timestampMillis() > 0 ? message.timestampMillis() : nowMillis);
        ledger.promise(fields.length);
        if (policy(partition).durable()) {
            ledger.requireSync();
        }
        if (batch.builder.sizeBytes() >= MAX_BATCH_BYTES) {
            seal(partition, batch);
            open.remove(partition);
        }
        return () -> requireNonNull(batch.built).baseOffset() + index;
    }

    /** Before the ledger cuts its batch. */
    public void sealAll() {
        open.forEach(this::seal);
        open.clear();
    }

    private void seal(PartitionId partition, OpenBatch batch) {
        Policy policy = policy(partition);
        RecordBatch built = batch.builder.build();
        batch.built = built;
        ledger.append(new LogChange.Appended(
                partition, loop.nowMillis(), policy.segmentBytes(), policy.segmentMillis(), built.bytes()));
        ledger.whenApplied(failure -> wake(partition));
    }

    private void wake(PartitionId partition) {
        Set<Runnable> readers = waiting.remove(partition);
        if (readers != null) {
            readers.forEach(Runnable::run);
        }
    }

    /** Completes with the partition's end offset once that is past this offset, or the time is up. */
    public Future<Long> awaitRecords(PartitionId partition, long offset, long waitMillis) {
        if (partition(partition).endOffset > offset) {
            return Future.succeededFuture(partition(partition).endOffset);
        }
        Promise<Void> woken = Promise.promise();
        Runnable wake = woken::tryComplete;
        Set<Runnable> readers = waiting.computeIfAbsent(partition, unused -> new LinkedHashSet<>());
        readers.add(wake);
        Loop.Timer timer = loop.schedule(waitMillis, () -> {
            readers.remove(wake);
            wake.run();
        });
        return woken.future().map(done -> {
            timer.cancel();
            return partition(partition).endOffset;
        });
    }

    public Future<LogPage> read(long logId, LogQuery query, long fromOffset, int maxRecords) {
        return reads.read(partition(new PartitionId(logId, query.partition())), query, fromOffset, maxRecords);
    }

    public Future<Long> locate(PartitionId id, LogStart start) {
        Partition partition = partition(id);
        long offset = 0;
        if (start instanceof LogStart.Time time) {
            return reads.offsetAt(partition, time.epochMillis());
        } else if (start instanceof LogStart.Offset given) {
            offset = given.offset();
        } else if (start instanceof LogStart.Offsets given
                && id.index() < given.offsets().size()) {
            offset = given.offsets().get(id.index());
        }
        return Future.succeededFuture(Math.max(partition.startOffset, Math.min(partition.endOffset, offset)));
    }

    public LogStatus.Partition status(PartitionId id) {
        Partition partition = partition(id);
        return new LogStatus.Partition(id.index(), partition.startOffset, partition.endOffset, partition.sizeBytes());
    }

    /** Keeps each partition from the offset that {@code needed} gives. */
    public void applyRetention(java.util.function.ToLongFunction<PartitionId> needed) {
        long nowMillis = loop.nowMillis();
        states.all().forEach((id, partition) -> {
            Policy policy = policies.get(id.logId());
            long from = policy == null
                    ? 0
                    : partition.retainedFrom(nowMillis, policy.retentionMillis(), policy.retentionBytes());
            from = from > partition.startOffset ? Math.min(from, needed.applyAsLong(id)) : from;
            if (from > partition.startOffset) {
                ledger.append(new LogChange.Trimmed(id, from));
                ledger.requireSync();
            }
        });
    }

    private Partition partition(PartitionId id) {
        policy(id);
        return states.get(id);
    }

    private Policy policy(PartitionId id) {
        Policy policy = policies.get(id.logId());
        if (policy == null) {
            throw new Refusal(Reason.GONE, "the log was deleted");
        }
        return policy;
    }
}
