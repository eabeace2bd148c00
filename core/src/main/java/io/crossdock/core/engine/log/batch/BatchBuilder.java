package io.crossdock.core.engine.log.batch;

import io.crossdock.api.LogRecord;
import io.crossdock.api.Message;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.RecordFields;
import io.crossdock.core.engine.codec.SharingBuffer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Gathers the records that reach a partition during one sync into one batch. */
public final class BatchBuilder {
    private final ByteBuf out = Unpooled.buffer().writeZero(RecordBatch.HEADER_BYTES);
    private final ByteBuf prefix = Unpooled.buffer(16);
    private int count;
    private int lastOffsetDelta = -1;
    private long baseTimestampMillis;
    private long maxTimestampMillis = Long.MIN_VALUE;

    /** Returns the record's index in the batch. */
    public int add(byte[] fields, long timestampMillis, boolean captured) {
        return add(fields, timestampMillis, captured, count);
    }

    private int add(byte[] fields, long timestampMillis, boolean captured, int offsetDelta) {
        lastOffsetDelta = offsetDelta;
        if (count == 0) {
            baseTimestampMillis = timestampMillis;
        }
        maxTimestampMillis = Math.max(maxTimestampMillis, timestampMillis);
        Binary.writeSigned(
                prefix.clear().writeByte(captured ? RecordWalk.CAPTURED : 0), timestampMillis - baseTimestampMillis);
        Binary.writeSigned(prefix, offsetDelta);
        if (fields.length >= SharingBuffer.LARGE_BYTES) {
            // Netty would round a large buffer up by as much as 4 MiB.
            out.capacity(out.writerIndex() + Long.BYTES + prefix.readableBytes() + fields.length);
        }
        Binary.writeSigned(out, (long) prefix.readableBytes() + fields.length);
        out.writeBytes(prefix).writeBytes(fields);
        return count++;
    }

    public int sizeBytes() {
        return out.writerIndex();
    }

    public RecordBatch build() {
        out.setLong(RecordBatch.BASE_TIMESTAMP, baseTimestampMillis)
                .setLong(RecordBatch.MAX_TIMESTAMP, maxTimestampMillis);
        return RecordBatch.withoutProducer(out, count, lastOffsetDelta);
    }

    /** Batches with the records at their own offsets. One that has the broker's time holds only records of one time. */
    public static List<ByteBuffer> ofCopies(List<LogRecord> copies, boolean appendTime) {
        List<ByteBuffer> batches = new ArrayList<>();
        for (int next = 0; next < copies.size(); ) {
            LogRecord first = copies.get(next);
            BatchBuilder builder = new BatchBuilder();
            for (; next < copies.size(); next++) {
                long delta = copies.get(next).offset() - first.offset();
                Message copy = copies.get(next).message();
                if (delta > Integer.MAX_VALUE
                        || (appendTime
                                && copy.timestampMillis() != first.message().timestampMillis())) {
                    break;
                }
                builder.add(RecordFields.ofCopy(copy), copy.timestampMillis(), false, (int) delta);
            }
            builder.out
                    .setLong(0, first.offset())
                    .setShort(RecordBatch.ATTRIBUTES, appendTime ? RecordBatch.APPEND_TIME : 0);
            batches.add(builder.build().buffer());
        }
        return batches;
    }
}
