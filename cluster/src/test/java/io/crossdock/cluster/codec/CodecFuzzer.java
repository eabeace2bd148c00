package io.crossdock.cluster.codec;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.cluster.link.PacketTypes;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Bytes from another node may fail with any exception, which ends the link, but must not use up stack or memory. */
class CodecFuzzer {
    private static final Codec CODEC = Codec.of(PacketTypes.ALL);

    static Stream<byte[]> seeds() {
        return PacketTypes.ALL.all().values().stream().map(new Samples()::of).map(CODEC::encode);
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrThrows(byte[] bytes) {
        byte[] written;
        try {
            written = CODEC.encode(CODEC.decode(bytes, Object.class));
        } catch (RuntimeException malformed) {
            return;
        }
        assertThat(CODEC.encode(CODEC.decode(written, Object.class))).hasSizeLessThanOrEqualTo(written.length);
    }
}
