package io.crossdock.core.broker.log;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.TraceContext;
import io.crossdock.api.admin.Party;
import io.crossdock.api.log.Codecs;
import io.crossdock.core.engine.codec.RecordFields;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.crossdock.core.engine.log.batch.RecordWalk;
import io.crossdock.core.engine.trace.Spans;
import io.crossdock.core.engine.trace.Spot;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;

/**
 * Finds the sampled records in the batches that one client sends or fetches from one partition. Only their headers are looked at. A
 * compressed batch is opened on another thread, and no client waits for that.
 */
record BatchSpans(Spans spans, Codecs codecs, Party client, String log, int partition) {
    private static final byte[] TRACEPARENT = Message.TRACEPARENT_PROPERTY.getBytes(US_ASCII);

    /** Nothing is reserved for inflating, so a batch that takes more is skipped. */
    private static final int MAX_INFLATED_BYTES = 4 << 20;

    void stored(byte[] bytes, long firstOffset, long startMicros) {
        RecordBatch batch = new RecordBatch(Unpooled.wrappedBuffer(bytes));
        open(false, batch, firstOffset, firstOffset, startMicros, spans.nowMicros());
    }

    /** A batch may begin before the offset that was asked for. */
    void fetched(ByteBuffer bytes, long fromOffset) {
        RecordBatch batch = new RecordBatch(Unpooled.wrappedBuffer(bytes));
        long nowMicros = spans.nowMicros();
        if (!batch.has(RecordBatch.CONTROL)) {
            open(true, batch, batch.baseOffset(), fromOffset, nowMicros, nowMicros);
        }
    }

    private void open(
            boolean delivered, RecordBatch given, long baseOffset, long fromOffset, long startMicros, long endMicros) {
        boolean compressed = given.has(RecordBatch.CODEC);
        // A copy holds no more memory than is counted for it.
        RecordBatch batch =
                compressed ? new RecordBatch(Unpooled.wrappedBuffer(ByteBufUtil.getBytes(given.bytes()))) : given;
        Runnable walk = () -> {
            RecordWalk records = batch.records(codecs, MAX_INFLATED_BYTES);
            while (records.next()) {
                long offset = baseOffset + records.offset() - batch.baseOffset();
                if (offset >= fromOffset && TraceContext.isSampled(records.header(TRACEPARENT))) {
                    Message record =
                            RecordFields.decode(records.fields(), new Address.Log(log), records.timestampMillis());
                    spans.inBatch(
                            delivered, client, Spot.inLog(log, partition, offset), record, startMicros, endMicros);
                }
            }
        };
        if (compressed) {
            spans.later(batch.sizeBytes(), walk);
        } else {
            walk.run();
        }
    }
}
