package io.crossdock.core.engine.log;

import io.crossdock.api.Refusal;
import io.crossdock.api.log.Partitions;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.store.LogChange;
import io.crossdock.core.engine.log.store.LogStates;
import io.crossdock.core.engine.log.store.PartitionId;
import io.netty.buffer.Unpooled;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiConsumer;

/** Stores what a mirror copies, at its source's offsets. Owned by the shard's loop. */
final class MirrorWrites {
    private final BatchAccumulator<JournalRecord> accumulator;
    private final LogStates states;
    private final BiConsumer<PartitionId, RecordBatch> writer;

    /** Where each partition will end once the pending records have been applied. */
    private final Map<PartitionId, Long> pendingEnds = new HashMap<>();

    MirrorWrites(
            BatchAccumulator<JournalRecord> accumulator,
            LogStates states,
            BiConsumer<PartitionId, RecordBatch> writer) {
        this.accumulator = accumulator;
        this.states = states;
        this.writer = writer;
    }

    /** A stretch that is there already is passed over, so a new leader may be sent it again. */
    void write(PartitionId id, Partitions.Stretch stretch, byte[] checked) {
        long end = pendingEnds.getOrDefault(id, states.get(id).endOffset);
        if (stretch.toOffset() <= end) {
            return;
        }
        RecordBatch batch = checked.length == 0 ? null : new RecordBatch(Unpooled.wrappedBuffer(checked));
        long base = batch == null ? stretch.toOffset() : batch.baseOffset();
        if (stretch.fromOffset() != end || base < end || (batch != null && batch.nextOffset() != stretch.toOffset())) {
            throw Refusal.conflict(
                    "the source's batch at offset " + base + " does not follow the mirror's end, " + end);
        }
        boolean first = end == 0 && stretch.sourceStart() > 0;
        if (first) {
            // The source may start within its first batch, so the rest is trimmed once that is stored.
            end = Math.min(base, stretch.sourceStart());
            accumulator.append(new LogChange.Trimmed(id, end));
        }
        while (end < base) {
            long next = Math.min(base, end + Integer.MAX_VALUE);
            writer.accept(id, RecordBatch.filler(RecordBatch.MIN_FILLER_BYTES, end, next));
            end = next;
        }
        if (batch != null) {
            writer.accept(id, batch);
        }
        if (first) {
            accumulator.append(new LogChange.Trimmed(id, Math.min(stretch.sourceStart(), stretch.toOffset())));
        }
        pendingEnds.put(id, stretch.toOffset());
        accumulator.whenApplied(failure -> pendingEnds.remove(id, stretch.toOffset()));
    }
}
