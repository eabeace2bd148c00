package io.crossdock.amqp.v10;

import static io.crossdock.fixtures.Fuzzing.refusable;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.address.IdSelectors;
import io.crossdock.amqp.v10.codec.FrameReader;
import io.crossdock.amqp.v10.codec.ProtocolError;
import io.crossdock.api.Address;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.apache.qpid.protonj2.codec.CodecFactory;
import org.junit.jupiter.params.provider.MethodSource;

/** Any bytes are AMQP or SASL frames up to a protocol error. As text, they are an address or a selector, or are refused. */
class FrameFuzzer {
    static Stream<byte[]> seeds() {
        return Stream.of(
                        "00000011 02000000 005310 c00401 a10163 00000008 02000000",
                        "0000001a 02000000 005314 c00704 43 43 a00101 43 005375 a00178",
                        "00000015 02010000 005341 c00801 a305504c41494e",
                        "2f65786368616e6765732f61253246622f6b",
                        "4a4d534d65737361676549443d2749443a414d51505f42494e4152593a323727")
                .map(hex -> HexFormat.of().parseHex(hex.replace(" ", "")));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] bytes) {
        readAll(new FrameReader(FrameReader.AMQP_FRAME, CodecFactory.getDecoder()), Unpooled.wrappedBuffer(bytes));
        readAll(new FrameReader(FrameReader.SASL_FRAME, CodecFactory.getSaslDecoder()), Unpooled.wrappedBuffer(bytes));
        String text = new String(bytes, UTF_8);
        refusable(() -> IdSelectors.rewrite(text));
        refusable(() -> {
            Address address = Addresses.target(text, false);
            assertThat(Addresses.target(Addresses.spell(address, false), false)).isEqualTo(address);
        });
    }

    private static void readAll(FrameReader reader, ByteBuf in) {
        try {
            for (int left = in.readableBytes(); reader.next(in) != null; left = in.readableBytes()) {
                assertThat(in.readableBytes()).isLessThan(left);
            }
        } catch (ProtocolError refused) {
            assertThat(refused.description()).isNotBlank();
        }
    }
}
