package io.crossdock.api.log;

import io.crossdock.api.LogRecord;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A session's access to logs as they are stored: record batches in Kafka's format, version 2. A missing partition is
 * refused with {@link Reason#NOT_FOUND}, and a log that was deleted with that or {@link Reason#GONE}.
 */
public interface Partitions {
    /** Implemented by every session that the broker opens. */
    interface Source {
        Partitions partitions();
    }

    /** Keep the result, since it caches. */
    static Partitions of(Session session) {
        return ((Source) session).partitions();
    }

    /** Asks {@link #offsetAt} for the record with the latest timestamp. */
    long LATEST_TIMESTAMP = Long.MAX_VALUE;

    /** What came of a batch. Only the first two mean that it is in the log. */
    enum Verdict {
        STORED,
        /** Its producer sent it before, and the offset is that of the first time. */
        DUPLICATE,
        /** Its length, checksum or compression is wrong. */
        CORRUPT,
        /** It is intact, but its records break a rule. */
        INVALID,
        TOO_LARGE,
        OUT_OF_SEQUENCE,
        /** Its producer has a later epoch. */
        FENCED,
        /** It is transactional and no transaction has begun on the partition, or the other way round. */
        WRONG_TRANSACTION_STATE,
        /** A record's timestamp is further from the broker's time than the log allows. */
        UNTIMELY
    }

    /**
     * What came of an append.
     *
     * @param appendTimeMillis the time that the broker gave its records, or -1 if they keep their own
     * @param startOffset the partition's first offset, or -1 if it is not known
     */
    record Appended(Verdict verdict, long offset, long appendTimeMillis, String detail, long startOffset) {
        public Appended(Verdict verdict, long offset, long appendTimeMillis, String detail) {
            this(verdict, offset, appendTimeMillis, detail, -1);
        }

        public Appended withStartOffset(long value) {
            return new Appended(verdict, offset, appendTimeMillis, detail, value);
        }

        public static Appended refused(Verdict verdict, String detail) {
            return new Appended(verdict, -1, -1, detail);
        }
    }

    /** No transaction that is still open has a record before {@code stableOffset}. */
    record Bounds(long startOffset, long stableOffset, long endOffset) {
        public long visibleEnd(boolean committedOnly) {
            return committedOnly ? stableOffset : endOffset;
        }
    }

    /** Where to read one partition, and about how much. */
    record Position(LogRef log, int partition, long offset, int maxBytes) {}

    /** How much a fetch takes in all, and how long it waits for {@code minBytes}. */
    record Demand(boolean committedOnly, int minBytes, int maxBytes, long waitMillis) {}

    /** An aborted transaction's records are those of its producer from {@code firstOffset} to its marker. */
    record Aborted(long producerId, long firstOffset) {}

    /**
     * Whole batches of one partition, of which the first may start before the offset that was asked for.
     *
     * @param batches backed by arrays that never change
     * @param aborted the transactions that touch them, if only committed records were asked for
     */
    record Slice(@Nullable Refusal refusal, Bounds bounds, List<ByteBuffer> batches, List<Aborted> aborted) {
        public static Slice refused(Refusal refusal) {
            return new Slice(refusal, new Bounds(-1, -1, -1), List.of(), List.of());
        }

        public static Slice empty(Bounds bounds) {
            return new Slice(null, bounds, List.of(), List.of());
        }

        public int sizeBytes() {
            int sizeBytes = 0;
            for (ByteBuffer batch : batches) {
                sizeBytes += batch.remaining();
            }
            return sizeBytes;
        }
    }

    /**
     * Offsets of a mirror's source, from where the mirror ends.
     *
     * @param sourceStart the source's first offset, at which a new mirror starts too
     */
    record Stretch(long fromOffset, long toOffset, long sourceStart) {}

    /** A record's place and time. */
    record TimedOffset(long offset, long timestampMillis) {}

    /** A step of a producer's transaction on one partition, which takes its batches only between beginning and end. */
    record Marker(LogRef log, int partition, long producerId, short epoch, Kind kind) {
        /** Stored by name. */
        public enum Kind {
            ABORT,
            COMMIT,
            BEGIN
        }
    }

    /** An idempotent producer, as a partition remembers it. The sequence and the offset are -1 if it has none. */
    record ProducerState(long id, short epoch, int lastSequence, long lastMillis, long transactionStartOffset) {}

    /** Tells a reader of many partitions which of them to read again, at a cost that does not grow with the quiet ones. */
    interface Changes {
        /** Runs on the session's loop. */
        @FunctionalInterface
        interface Listener {
            /** The partition may have grown or gone. Returns whether the reader still cares about it. */
            boolean changed(long logId, int partition);
        }

        /** Call it before each read of the partition, since a change of leader ends the watch. Throws as a fetch would fail. */
        void watch(LogRef log, int partition);

        /** Asks for the next changes. A read that begins after this call misses none. */
        void poll();

        void close();
    }

    @Nullable
    LogRef find(String name);

    /** Looks through all logs, so remember the name. */
    @Nullable
    LogRef find(long id);

    /** Finds the log, or creates it if the operator allows that and the user may send to it or read it. */
    Future<LogRef> ensure(String name);

    /** The node that serves a partition with the least work. Any other passes requests on. */
    int leader(LogRef log, int partition);

    int shard(LogRef log, int partition);

    /** Throws the refusal that reading this log would get for lack of permission. */
    void checkRead(LogRef log);

    /** Throws a refusal unless the user may know whether a log of this name exists, and how it is set up. */
    void checkSee(String name);

    /** Checks and stores one batch, and takes the array over. It is ordered and held back like a publish. */
    Future<Appended> append(LogRef log, int partition, byte[] batch);

    /**
     * Adds a stretch to a mirror, as {@link #append} would. The batch keeps its offsets, has no producer, and ends where
     * the stretch does; it has no bytes if the stretch has no record. It needs an administrator.
     */
    Future<Appended> copy(LogRef log, int partition, Stretch stretch, byte[] batch);

    /** Publishes each record of a batch to a reply token. The offset is zero, since no log takes the batch. */
    Future<Appended> reply(String token, byte[] batch);

    /** Gives a slice for each position. The first that has records gets at least one batch, whatever its size. */
    Future<List<Slice>> fetch(List<Position> positions, Demand demand);

    /** Puts a shared group's copies back into uncompressed batches. They must be of one partition, in the order of their offsets. */
    List<ByteBuffer> asBatches(LogRef log, List<LogRecord> copies);

    Changes changes(Changes.Listener listener);

    Future<Bounds> bounds(LogRef log, int partition);

    Future<List<ProducerState>> producers(LogRef log, int partition);

    /** The first record with this timestamp or a later one. */
    Future<Optional<TimedOffset>> offsetAt(LogRef log, int partition, long timeMillis);

    /** Deletes the records before an offset, which is at most the end. Returns the new start. */
    Future<Long> deleteBefore(LogRef log, int partition, long offset);

    /** Atomic across shards, and synced. It passes over the markers of logs that were deleted. */
    Future<Void> mark(List<Marker> markers, List<StateChange> changes);
}
