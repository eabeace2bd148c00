package io.crossdock.core.engine.log.batch;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.SharingBuffer;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;

/** Gathers the records that reach a partition during one sync into one batch. */
public final class BatchBuilder {
    private final ByteBuf out = Unpooled.buffer().writeZero(RecordBatch.HEADER_BYTES);
    private final ByteBuf prefix = Unpooled.buffer(16);
    private int count;
    private long baseTimestampMillis;
    private long maxTimestampMillis = Long.MIN_VALUE;

    /** Returns the record's index in the batch. */
    public int add(byte[] fields, long timestampMillis, boolean captured) {
        if (count == 0) {
            baseTimestampMillis = timestampMillis;
        }
        maxTimestampMillis = Math.max(maxTimestampMillis, timestampMillis);
        Binary.writeSigned(
                prefix.clear().writeByte(captured ? RecordWalk.CAPTURED : 0), timestampMillis - baseTimestampMillis);
        Binary.writeSigned(prefix, count);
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
        return RecordBatch.withoutProducer(out, count, count - 1);
    }
}
