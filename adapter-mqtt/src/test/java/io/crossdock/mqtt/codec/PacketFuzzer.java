package io.crossdock.mqtt.codec;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.fixtures.Fuzzing;
import io.crossdock.mqtt.config.MqttOptions;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.HexFormat;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Any stream of packets is decoded up to a violation, and what it publishes can be stored and sent on. */
class PacketFuzzer {
    private static final MqttOptions.Bounds BOUNDS = new MqttOptions.Bounds(4_096, 4_096, 1_024, 4);

    static Stream<byte[]> seeds() {
        return Stream.of(
                        "10 0d 0004 4d515454 04 02 003c 0001 63 32 0a 0005 612f253233 0001 78 82 08 0002 0003 612f23 01 c000 e000",
                        "10 1d 0004 4d515454 05 ce 003c 00 0001 63 02 0101 0001 77 0001 78 0001 75 0001 70 30 19 0001 74 14 0101 230001 08000172 090001 01 26 0001 6b 0001 76 78 82 09 0002 02 0b01 0001 2b 01 40 03 0001 10 a2 06 0003 00 0001 2b",
                        "10 0f 0006 4d5149736470 03 02 003c 0001 63 30 0b 0008 2471756575652f71 78")
                .map(hex -> HexFormat.of().parseHex(hex.replace(" ", "")));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void decodesOrRefuses(byte[] bytes) {
        PacketDecoder decoder = new PacketDecoder(BOUNDS);
        ByteBuf in = Unpooled.wrappedBuffer(bytes);
        try {
            for (Packet packet = decoder.next(in); packet != null; packet = decoder.next(in)) {
                check(packet);
            }
        } catch (Violation | Refusal refused) {
            assertThat(Violation.detail(refused)).isNotBlank();
        }
    }

    private static void check(Packet packet) {
        if (packet instanceof Packet.Publish publish) {
            Message message = IncomingMessages.toMessage(publish, TopicNames.address(publish.topic()), 1);
            Fuzzing.checkStorable(message);
            WireMessage sent = WireMessage.of(message);
            assertThat(sent.payload()).isEqualTo(publish.payload());
            assertThat(TopicNames.address(sent.topic())).isEqualTo(message.address());
        } else if (packet instanceof Packet.Connect connect && connect.will() != null) {
            assertThat(Will.restore(connect.will().stored()).stored())
                    .isEqualTo(connect.will().stored());
        } else if (packet instanceof Packet.Subscribe subscribe) {
            subscribe.filters().forEach(filter -> TopicNames.filter(filter.text()));
        }
    }
}
