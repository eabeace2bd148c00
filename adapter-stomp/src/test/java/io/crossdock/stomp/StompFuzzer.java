package io.crossdock.stomp;

import static io.crossdock.fixtures.Fuzzing.refusable;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.fixtures.Fuzzing;
import io.crossdock.stomp.codec.Frame;
import io.crossdock.stomp.codec.FrameReader;
import io.crossdock.stomp.codec.Version;
import io.crossdock.stomp.message.Destination;
import io.crossdock.stomp.message.Inbound;
import io.crossdock.stomp.message.Outbound;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Any input is refused or read, and a SEND among it can be stored and written again in each version. */
class StompFuzzer {
    static Stream<byte[]> seeds() {
        return Stream.of(
                        "SEND\ndestination:/queue/a,/topic/b.*\nreply-to:/exchange/x/y\npriority:1\na\\cb:c\\n\n\ntext\0",
                        "\r\nSEND\r\ndestination:/log/l\r\ncontent-length:1\r\nexpiration:5\r\n\r\n\0\0")
                .map(text -> text.getBytes(UTF_8));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] input) {
        for (Version version : Version.values()) {
            refusable(() -> {
                Frame frame = new FrameReader(1_000, 1_000).next(Unpooled.wrappedBuffer(input), version);
                for (Destination part :
                        frame == null ? List.<Destination>of() : Destination.parse(frame.required("destination"))) {
                    Address address = part.isOwn() ? new Address.Queue("own") : part.address();
                    Message message = Inbound.message(frame, address, address, 1);
                    Fuzzing.checkStorable(message);
                    assertThat(new String(Outbound.of(message, version).headers(), UTF_8))
                            .doesNotContain("\n\n", "\0");
                }
            });
        }
    }
}
