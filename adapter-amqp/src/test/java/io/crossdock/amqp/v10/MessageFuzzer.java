package io.crossdock.amqp.v10;

import static io.crossdock.fixtures.Fuzzing.refusable;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.message.AmqpFormat;
import io.crossdock.amqp.v10.message.Conversion;
import io.crossdock.amqp.v10.message.InboundMessage;
import io.crossdock.amqp.v10.message.OutboundMessage;
import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.fixtures.Fuzzing;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Any bytes are refused, or are a message that can be stored, decoded and sent on with the broker's annotations. */
class MessageFuzzer {
    private static final AmqpFormat FORMAT = new AmqpFormat();

    static Stream<byte[]> seeds() {
        return Stream.of(
                        "005370 c00603 41 5004 5205 005372 c11902 a314 782d6f70742d64656c69766572792d64656c6179 5505 005373 c00c05 a10169 40 a10171 40 a10172 005374 c10602 a1016e 5401 005375 a00178",
                        "005377 c11602 a1016b c01003 e0030154 01 7300000063 7432800001",
                        "005371 c10100 005376 c00302 41 40 005376 45 005378 c10100")
                .map(hex -> HexFormat.of().parseHex(hex.replace(" ", "")));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] bytes) {
        refusable(() -> {
            InboundMessage inbound = new InboundMessage(bytes, Fuzzing.LIMITS);
            refusable(() -> Addresses.target(inbound.to(), inbound.isMarkedForTopic()));
            Message message = inbound.toMessage(new Address.Queue("q"), FORMAT, false, 1);
            Fuzzing.checkStorable(message);
            Message dead = message.toBuilder()
                    .annotations(List.of(new Property("deadLetterReason", "why")))
                    .build();
            byte[] sent = OutboundMessage.forBridge(dead, FORMAT, 2);
            byte[] body = message.content().body();
            assertThat(FORMAT.decode(sent).body()).isEqualTo(body);
            Conversion.toAmqp(message.toBuilder(message.content()).build(), true);
        });
    }
}
