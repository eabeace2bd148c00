package io.crossdock.cluster.transport;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Bytes from another node may fail with any exception, which ends their connection, but must not use up stack or memory. */
class WireFuzzer {
    private static final Wire WIRE = Wire.of(Network.Greeting.class, WireTest.Sample.class);

    static Stream<byte[]> seeds() {
        return Stream.of(
                        Hello.nonMember("name", Endpoint.parse("a:1"), true),
                        List.of(
                                Map.of("a", Optional.of(Reason.FULL)),
                                Set.of(1L),
                                new long[] {1},
                                ByteBuffer.allocate(1)),
                        Message.to(Topic.of("t"), Content.text("body")).build(),
                        Refusal.invalid("why"))
                .map(WIRE::encode);
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrThrows(byte[] bytes) {
        byte[] written;
        try {
            written = WIRE.encode(WIRE.read(Unpooled.wrappedBuffer(bytes)));
        } catch (RuntimeException malformed) {
            return;
        }
        assertThat(WIRE.encode(WIRE.read(Unpooled.wrappedBuffer(written)))).hasSizeLessThanOrEqualTo(written.length);
    }
}
