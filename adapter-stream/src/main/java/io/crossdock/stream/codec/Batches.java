package io.crossdock.stream.codec;

import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.record.internal.BaseRecords;
import org.apache.kafka.common.record.internal.RecordsSend;

/** Stored batches as a field of a response, which {@link ResponseWriter} sends without joining them first. */
public record Batches(List<ByteBuffer> buffers, int sizeInBytes) implements BaseRecords {
    public static final Batches NONE = new Batches(List.of(), 0);

    @Override
    public RecordsSend<? extends BaseRecords> toSend() {
        throw new UnsupportedOperationException("only Kafka's own network layer asks for this");
    }
}
