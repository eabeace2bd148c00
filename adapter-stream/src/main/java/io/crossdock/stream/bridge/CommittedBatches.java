package io.crossdock.stream.bridge;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.api.log.Partitions;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.zip.CRC32C;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.DefaultRecordBatch;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MutableRecordBatch;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.FetchResponse;

/**
 * Turns a fetch of committed records into what a mirror stores. Each batch has its outcome by then, so the mirror keeps
 * those that count and leaves gaps for the rest. It thus never holds an open transaction, nor a producer id that this broker
 * might give out again.
 */
final class CommittedBatches {
    // Where fields of a batch's header start.
    private static final int CRC = 17;
    private static final int ATTRIBUTES = 21;
    private static final int PRODUCER_ID = 43;
    private static final int PRODUCER_EPOCH = 51;
    private static final int BASE_SEQUENCE = 53;

    /** The attributes for the codec and the type of the timestamps. */
    private static final int KEPT_ATTRIBUTES = 0x0f;

    /** A stretch of the source, with its batch or with no bytes. */
    record Piece(Partitions.Stretch stretch, byte[] batch, int records) {}

    private CommittedBatches() {}

    /** The pieces follow each other from {@code end}, which is where the mirror ends. */
    static List<Piece> of(FetchResponseData.PartitionData fetched, long end, long sourceStart) {
        var aborts = new PriorityQueue<>(Comparator.comparingLong(FetchResponseData.AbortedTransaction::firstOffset));
        aborts.addAll(Objects.requireNonNullElse(fetched.abortedTransactions(), List.of()));
        Set<Long> aborting = new HashSet<>();
        List<Piece> pieces = new ArrayList<>();
        long from = end;
        long reached = fetched.highWatermark() == sourceStart ? Math.max(end, sourceStart) : end;
        for (MutableRecordBatch any : ((MemoryRecords) FetchResponse.recordsOrFail(fetched)).batches()) {
            if (!(any instanceof DefaultRecordBatch batch)) {
                throw Refusal.unsupported("offset " + any.lastOffset()
                        + " is in a format from before Kafka 0.11, which a mirror cannot copy");
            }
            batch.ensureValid();
            while (!aborts.isEmpty() && aborts.element().firstOffset() <= batch.lastOffset()) {
                aborting.add(aborts.remove().producerId());
            }
            reached = Math.max(reached, batch.nextOffset());
            int records = requireNonNull(batch.countOrNull());
            if (batch.isControlBatch()) {
                if (records > 0
                        && batch.hasProducerId()
                        && ControlRecordType.parse(batch.iterator().next().key()) == ControlRecordType.ABORT) {
                    aborting.remove(batch.producerId());
                }
            } else if (records > 0
                    && batch.nextOffset() > from
                    && !(batch.isTransactional() && aborting.contains(batch.producerId()))) {
                pieces.add(
                        new Piece(new Partitions.Stretch(from, reached, sourceStart), withoutProducer(batch), records));
                from = reached;
            }
        }
        if (reached > from) {
            pieces.add(new Piece(new Partitions.Stretch(from, reached, sourceStart), new byte[0], 0));
        }
        return pieces;
    }

    private static byte[] withoutProducer(DefaultRecordBatch batch) {
        ByteBuffer bytes = ByteBuffer.allocate(batch.sizeInBytes());
        batch.writeTo(bytes);
        bytes.putShort(ATTRIBUTES, (short) (bytes.getShort(ATTRIBUTES) & KEPT_ATTRIBUTES))
                .putLong(PRODUCER_ID, RecordBatch.NO_PRODUCER_ID)
                .putShort(PRODUCER_EPOCH, RecordBatch.NO_PRODUCER_EPOCH)
                .putInt(BASE_SEQUENCE, RecordBatch.NO_SEQUENCE);
        CRC32C crc = new CRC32C();
        crc.update(bytes.array(), ATTRIBUTES, bytes.capacity() - ATTRIBUTES);
        return bytes.putInt(CRC, (int) crc.getValue()).array();
    }
}
