package io.crossdock.core.engine.log.store;

import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Appended;
import io.crossdock.api.log.Partitions.Verdict;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.netty.buffer.ByteBuf;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a partition knows of one idempotent producer. The stored state and the leader's overlay take the same steps.
 *
 * @param nextSequence or -1 if any will do, since the producer is new here or was forgotten
 * @param firstOffset of its open transaction, or -1 while that has no records here
 * @param recent its last batches, oldest first
 * @param run how many sequences before the next are known to be stored
 */
public record Producer(
        short epoch,
        int nextSequence,
        boolean inTransaction,
        long firstOffset,
        long lastMillis,
        List<Sent> recent,
        int run) {
    public static final Producer UNKNOWN = new Producer((short) -1, -1, false, -1, 0, List.of(), 0);

    /** Kafka's clients have at most this many batches in flight. */
    private static final int REMEMBERED_BATCHES = 5;

    /** Half of all sequences, so that one from before the wrap is not taken for a later one. */
    private static final int MAX_RUN = 1 << 30;

    record Sent(int firstSequence, int nextSequence, long offset) {}

    /** Returns null if the batch is the next to store. */
    public @Nullable Appended judge(RecordBatch batch) {
        if (batch.epoch() < epoch) {
            return Appended.refused(Verdict.FENCED, "the producer has a later epoch, " + epoch);
        }
        Producer current = inEpoch(batch.epoch());
        for (Sent sent : current.recent) {
            if (sent.firstSequence == batch.firstSequence() && sent.nextSequence == batch.nextSequence()) {
                return new Appended(Verdict.DUPLICATE, sent.offset, -1, "");
            }
        }
        // A client that has moved to another node may be more than five batches ahead of one whose answer it never got.
        int behind = distance(batch.firstSequence(), current.nextSequence);
        if (behind <= current.run && behind >= distance(batch.firstSequence(), batch.nextSequence())) {
            return new Appended(Verdict.DUPLICATE, -1, -1, "");
        }
        if (batch.has(RecordBatch.TRANSACTIONAL) != inTransaction || (inTransaction && batch.epoch() != epoch)) {
            return Appended.refused(
                    Verdict.WRONG_TRANSACTION_STATE,
                    inTransaction
                            ? "the batch is no part of the producer's open transaction"
                            : "the partition is no part of an open transaction");
        }
        if (current.nextSequence >= 0 && batch.firstSequence() != current.nextSequence) {
            return Appended.refused(
                    Verdict.OUT_OF_SEQUENCE,
                    "expected sequence " + current.nextSequence + ", not " + batch.firstSequence());
        }
        return null;
    }

    public Producer begun(short newEpoch, long nowMillis) {
        Producer current = inEpoch(newEpoch);
        return new Producer(
                current.epoch, current.nextSequence, true, firstOffset, nowMillis, current.recent, current.run);
    }

    public Producer after(RecordBatch batch, long nowMillis) {
        Producer current = inEpoch(batch.epoch());
        if (batch.has(RecordBatch.CONTROL)) {
            return new Producer(current.epoch, current.nextSequence, false, -1, nowMillis, current.recent, current.run);
        }
        int count = current.recent.size();
        List<Sent> sent = new ArrayList<>(REMEMBERED_BATCHES);
        sent.addAll(current.recent.subList(Math.max(0, count + 1 - REMEMBERED_BATCHES), count));
        sent.add(new Sent(batch.firstSequence(), batch.nextSequence(), batch.baseOffset()));
        long first = inTransaction && firstOffset < 0 ? batch.baseOffset() : firstOffset;
        int longer =
                (int) Math.min(MAX_RUN, (long) current.run + distance(batch.firstSequence(), batch.nextSequence()));
        return new Producer(current.epoch, batch.nextSequence(), inTransaction, first, nowMillis, sent, longer);
    }

    Partitions.ProducerState describe(long id) {
        return new Partitions.ProducerState(
                id, epoch, recent.isEmpty() ? -1 : distance(1, nextSequence), lastMillis, firstOffset);
    }

    private static int distance(int fromSequence, int toSequence) {
        return (toSequence - fromSequence) & Integer.MAX_VALUE;
    }

    private Producer inEpoch(short newEpoch) {
        return newEpoch <= epoch
                ? this
                : new Producer(newEpoch, epoch < 0 ? -1 : 0, inTransaction, firstOffset, lastMillis, List.of(), 0);
    }

    void write(ByteBuf out) {
        out.writeShort(epoch).writeInt(nextSequence).writeBoolean(inTransaction);
        out.writeLong(firstOffset).writeLong(lastMillis);
        Binary.writeAll(
                out,
                recent,
                sent -> out.writeInt(sent.firstSequence)
                        .writeInt(sent.nextSequence)
                        .writeLong(sent.offset));
        out.writeInt(run);
    }

    static Producer read(ByteBuf in) {
        return new Producer(
                in.readShort(),
                in.readInt(),
                in.readBoolean(),
                in.readLong(),
                in.readLong(),
                Binary.readList(in, () -> new Sent(in.readInt(), in.readInt(), in.readLong())),
                in.readInt());
    }
}
