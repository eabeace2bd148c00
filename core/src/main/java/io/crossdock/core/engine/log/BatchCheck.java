package io.crossdock.core.engine.log;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.log.Codecs;
import io.crossdock.api.log.Partitions.Appended;
import io.crossdock.api.log.Partitions.Verdict;
import io.crossdock.core.engine.codec.RecordFields;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.batch.RecordWalk;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Validates a client's batch, so that every reader can read it, and corrects its header. Any thread may use it. */
public record BatchCheck(LogPolicy policy, Codecs codecs, int messageBytes, int inflatedBytes) {
    private static final int MAX_QUICK_BYTES = 1 << 20;

    /** The range of the records' timestamps, leaving out -1, which stands for none. */
    private record Times(long earliestMillis, long latestMillis) {}

    /** Whether checking the batch would take too long for an event loop. */
    public static boolean isSlow(byte[] bytes) {
        return bytes.length > MAX_QUICK_BYTES
                || (bytes.length > RecordBatch.HEADER_BYTES && view(bytes).has(RecordBatch.CODEC));
    }

    /** The same rules, for a check that has only this much memory to inflate into. */
    public BatchCheck within(int memoryBytes) {
        return new BatchCheck(policy, codecs, messageBytes, Math.min(inflatedBytes, memoryBytes));
    }

    private static RecordBatch view(byte[] bytes) {
        return new RecordBatch(Unpooled.wrappedBuffer(bytes));
    }

    /** Returns the refusal, if there is one. */
    public Optional<Appended> check(byte[] bytes, long nowMillis) {
        RecordBatch batch = view(bytes);
        // A mirror takes what its source has taken, whatever the log's own rules are.
        boolean copied = policy.mirror();
        int allowed = RecordBatch.CODEC | (copied ? RecordBatch.APPEND_TIME : RecordBatch.TRANSACTIONAL);
        if (bytes.length > messageBytes) {
            return tooLarge(bytes.length, "limits.messageSize", messageBytes);
        } else if (!copied && policy.maxBatchBytes() > 0 && bytes.length > policy.maxBatchBytes()) {
            return tooLarge(bytes.length, "the log's maxBatchBytes", policy.maxBatchBytes());
        } else if (bytes.length > RecordBatch.MAGIC && bytes[RecordBatch.MAGIC] != 2) {
            return refuse(Verdict.INVALID, "only record batches of version 2 are stored");
        } else if (bytes.length < RecordBatch.HEADER_BYTES
                || batch.sizeBytes() < RecordBatch.HEADER_BYTES
                || batch.sizeBytes() > bytes.length
                || !batch.isIntact()) {
            return refuse(Verdict.CORRUPT, "the batch is cut short, or fails its checksum");
        } else if (batch.sizeBytes() < bytes.length) {
            return refuse(Verdict.INVALID, "a request takes one batch for each partition");
        } else if ((batch.attributes() & ~allowed) != 0) {
            return refuse(Verdict.INVALID, "the batch has attributes that only a broker may set");
        } else if (batch.producerId() >= 0
                ? copied || batch.firstSequence() < 0 || batch.epoch() < 0
                : batch.has(RecordBatch.TRANSACTIONAL)) {
            return refuse(Verdict.INVALID, "the batch lacks its producer's id, epoch or sequence");
        }
        RecordWalk records;
        try {
            records = batch.records(codecs, inflatedBytes);
        } catch (Refusal refusal) {
            return refuse(refusal.reason() == Reason.TOO_LARGE ? Verdict.TOO_LARGE : Verdict.CORRUPT, refusal.detail());
        }
        try {
            if (copied) {
                checkCopiedRecords(batch, records);
                return Optional.empty();
            }
            Times times = checkRecords(batch, records);
            if (!policy.appendTime() && isUntimely(times, nowMillis)) {
                return refuse(Verdict.UNTIMELY, "a timestamp is past the log's maxTimeAhead or maxTimeBehind");
            }
            stamp(batch, times.latestMillis(), nowMillis);
            return Optional.empty();
        } catch (Refusal refusal) {
            return refuse(Verdict.INVALID, refusal.detail());
        }
    }

    /** The records of a batch that has passed {@link #check}. */
    public List<Message> messages(byte[] bytes, Address.Log log) {
        List<Message> messages = new ArrayList<>();
        RecordWalk records = view(bytes).records(codecs, inflatedBytes);
        while (records.next()) {
            messages.add(RecordFields.decode(records.fields(), log, records.timestampMillis()));
        }
        return messages;
    }

    private boolean isUntimely(Times times, long nowMillis) {
        return (policy.maxAheadMillis() > 0 && times.latestMillis() > nowMillis + policy.maxAheadMillis())
                || (policy.maxBehindMillis() > 0 && times.earliestMillis() < nowMillis - policy.maxBehindMillis());
    }

    private Times checkRecords(RecordBatch batch, RecordWalk records) {
        long minTimestampMillis = Long.MAX_VALUE;
        long maxTimestampMillis = -1;
        int count = 0;
        while (records.next()) {
            if (records.offset() - batch.baseOffset() != count++) {
                throw Refusal.invalid("the records of a batch must be numbered from zero without gaps");
            } else if (policy.compacted() && !records.hasKey()) {
                throw Refusal.invalid("a record for a compacted log needs a key");
            }
            maxTimestampMillis = Math.max(maxTimestampMillis, records.timestampMillis());
            if (records.timestampMillis() != -1) {
                minTimestampMillis = Math.min(minTimestampMillis, records.timestampMillis());
            }
        }
        if (count == 0
                || count != batch.bytes().getInt(RecordBatch.RECORD_COUNT)
                || count != batch.nextOffset() - batch.baseOffset()) {
            throw Refusal.invalid("the batch is empty, or does not hold as many records as it says");
        }
        return new Times(minTimestampMillis, maxTimestampMillis);
    }

    /** Compaction at the source may have left gaps among them. */
    private static void checkCopiedRecords(RecordBatch batch, RecordWalk records) {
        long dueOffset = batch.baseOffset();
        int count = 0;
        for (; records.next(); count++) {
            if (records.offset() < dueOffset || records.offset() >= batch.nextOffset()) {
                throw Refusal.invalid("the records of a batch must be in the order of their offsets");
            }
            dueOffset = records.offset() + 1;
        }
        if (count == 0 || count != batch.bytes().getInt(RecordBatch.RECORD_COUNT)) {
            throw Refusal.invalid("the batch is empty, or does not hold as many records as it says");
        }
        batch.bytes().setInt(RecordBatch.LEADER_EPOCH, RecordBatch.NO_EPOCH);
    }

    /** Some clients leave the latest timestamp out, and searches by time depend on it. */
    private void stamp(RecordBatch batch, long maxTimestampMillis, long nowMillis) {
        batch.bytes().setInt(RecordBatch.LEADER_EPOCH, RecordBatch.NO_EPOCH);
        if (policy.appendTime()) {
            batch.bytes()
                    .setShort(RecordBatch.ATTRIBUTES, batch.attributes() | RecordBatch.APPEND_TIME)
                    .setLong(RecordBatch.MAX_TIMESTAMP, nowMillis);
            batch.sealed();
        } else if (batch.maxTimestampMillis() != maxTimestampMillis) {
            batch.bytes().setLong(RecordBatch.MAX_TIMESTAMP, maxTimestampMillis);
            batch.sealed();
        }
    }

    private static Optional<Appended> tooLarge(int sizeBytes, String setting, long limitBytes) {
        return refuse(Verdict.TOO_LARGE, "the batch (" + sizeBytes + ") is over " + setting + " (" + limitBytes + ")");
    }

    private static Optional<Appended> refuse(Verdict verdict, String detail) {
        return Optional.of(Appended.refused(verdict, detail));
    }

    /** The number of records that a batch's header states, before the batch has been checked. */
    public static int claimedRecords(ByteBuffer batch) {
        return batch.remaining() < RecordBatch.HEADER_BYTES
                ? 1
                : Math.max(1, Math.min(1_000_000, batch.getInt(batch.position() + RecordBatch.RECORD_COUNT)));
    }
}
