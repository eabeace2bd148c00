package io.crossdock.core.engine.selector;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.config.BrokerSettings;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Any text is refused, or is a selector that any message can be held to. After a zero byte comes a body, for JSON paths. */
class SelectorFuzzer {
    private static final Limits LIMITS = BrokerSettings.limits(Settings.NONE);

    static Stream<byte[]> seeds() {
        return Stream.of(
                        "n BETWEEN 1 AND 0x1F OR NOT (s LIKE 'a\\%_' ESCAPE '\\') AND u IN ('1', 'b''c')",
                        "-n * 2.5e3 / (u % 07L) <> d AND \"s\" IS NOT NULL AND JMSPriority >= 4 AND b = TRUE",
                        "\"$.items[1].price\" > 2 OR \"$\" = 'x'\0{\"a\": null, \"items\": [[], {\"price\": 2.5}]}")
                .map(text -> text.getBytes(UTF_8));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void parsesOrRefuses(byte[] bytes) {
        String[] parts = new String(bytes, ISO_8859_1).split("\0", 2);
        String text = new String(parts[0].getBytes(ISO_8859_1), UTF_8);
        Selector selector;
        try {
            selector = Selector.parse(text, LIMITS);
        } catch (Refusal refused) {
            assertThat(refused.detail()).isNotBlank();
            return;
        }
        Content content = Content.of(BodyKind.BYTES, parts[parts.length - 1].getBytes(ISO_8859_1))
                .withProperties(List.of(
                        new Property("n", 7),
                        new Property("d", new BigDecimal("1e400")),
                        new Property("s", "a%b"),
                        new Property("b", true),
                        Property.untyped("u", parts[parts.length - 1])));
        Message message = Message.to(Topic.of("t"), content).build();
        if (selector != null) {
            assertThat(selector.matches(message, 0))
                    .isEqualTo(Selector.parseStored(text).matches(message, 0));
        }
    }
}
