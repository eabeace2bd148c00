package io.crossdock.stream;

import static io.crossdock.fixtures.Fuzzing.refusable;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.stream.codec.KafkaCodecs;
import io.crossdock.stream.codec.Stored;
import io.crossdock.stream.config.Advertised;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Any compressed records are refused, or inflate within the limit. The first byte picks the codec. */
class CodecsFuzzer {
    private static final int MAX_BYTES = 1 << 16;
    private static final KafkaCodecs CODECS = new KafkaCodecs();

    static Stream<byte[]> seeds() {
        return IntStream.rangeClosed(1, 4)
                .mapToObj(codec -> Stored.encode(out -> out.writeByte(codec)
                        .writeBytes(CODECS.deflate(
                                codec, ByteBuffer.wrap("abc".repeat(50).getBytes(UTF_8))))));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void inflatesOrRefuses(byte[] bytes) {
        if (bytes.length > 0) {
            ByteBuffer compressed = ByteBuffer.wrap(bytes).position(1).slice();
            refusable(() -> assertThat(CODECS.inflate(bytes[0] & 7, compressed, MAX_BYTES).length)
                    .isLessThanOrEqualTo(MAX_BYTES));
        }
        refusable(() ->
                assertThat(Advertised.parse(new String(bytes, UTF_8)).port()).isBetween(0, 65_535));
    }
}
