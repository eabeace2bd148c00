package io.crossdock.core.engine.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.api.log.Codecs;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.codec.RecordFields;
import io.crossdock.core.engine.log.batch.BatchBuilder;
import io.crossdock.core.engine.log.batch.RecordBatch;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** A Kafka batch is refused, or all its records can be read and stored again. Its checksums are mended, to get past them. */
class BatchFuzzer {
    private static final BatchCheck CHECK = new BatchCheck(LogPolicy.of(Settings.NONE), Codecs.NONE, 1 << 20, 1 << 20);
    private static final Address.Log LOG = new Address.Log("l");
    private static final MessageCodec MESSAGES = new MessageCodec(List.of());

    static Stream<byte[]> seeds() {
        Content typed = new Content(
                BodyKind.MAP,
                Map.of("a", List.of(1L, new BigDecimal("1.5"), 'c')),
                "a/b",
                List.of(new Property("n", 1), Property.untyped("u", "v")),
                new UUID(1, 2),
                new byte[] {1},
                LOG,
                "type");
        BatchBuilder builder = new BatchBuilder();
        builder.add(
                RecordFields.encode(
                        Message.to(Topic.of("a/b"), typed).priority(9).build()),
                1,
                false);
        return Stream.of(
                RawLog.batch(7, 0, 0, 0, "a=b", "c="),
                ByteBufUtil.getBytes(builder.build().bytes()));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] input) {
        byte[] bytes = input.clone();
        if (CHECK.check(bytes, 0).isPresent()
                && (bytes.length < RecordBatch.HEADER_BYTES
                        || CHECK.check(mended(bytes), 0).isPresent())) {
            return;
        }
        List<Message> messages = CHECK.messages(bytes, LOG);
        assertThat(messages).hasSize(BatchCheck.claimedRecords(ByteBuffer.wrap(bytes)));
        for (Message message : messages) {
            Message stored =
                    MESSAGES.read(Unpooled.wrappedBuffer(Binary.encode(out -> MessageCodec.write(out, message))));
            assertThat(RecordFields.encode(stored)).isEqualTo(RecordFields.encode(message));
        }
    }

    private static byte[] mended(byte[] bytes) {
        new RecordBatch(Unpooled.wrappedBuffer(bytes)
                        .setInt(RecordBatch.LENGTH, bytes.length - RecordBatch.LEADER_EPOCH))
                .sealed();
        return bytes;
    }
}
