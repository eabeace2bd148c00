package io.crossdock.rest;

import static io.crossdock.fixtures.Fuzzing.refusable;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.junit.FuzzTest;
import io.crossdock.api.LogStart;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.fixtures.Fuzzing;
import io.crossdock.rest.codec.HeaderForm;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.delivery.LogCursor;
import io.crossdock.rest.http.Query;
import io.vertx.core.MultiMap;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;

/** Any bytes are refused or read as a message in JSON, as lines of headers, as a query and as a log cursor. */
class FormsFuzzer {
    private static final Topic TO = Topic.of("t");

    static Stream<byte[]> seeds() {
        return Stream.of(
                        "{\"body\": {\"a\": [1.5]}, \"key\": \"k\", \"ttl\": \"5s\", \"deliverAt\": \"1970-01-01T00:00:01Z\", \"priority\": 9, \"replyTo\": \"queue://r\", \"retain\": true}",
                        "{\"bodyBase64\": \"AA==\", \"messageId\": 1, \"properties\": {\"d\": \"1e9\", \"t\": 5, \"r\": [\"a\"]}, \"propertyTypes\": {\"d\": \"decimal\", \"t\": \"timestamp\", \"r\": \"repeated\"}}",
                        "Crossdock-Key:%\"%00\"\nCrossdock-Property-a%20b:c\nCrossdock-Timestamp:2030-01-31T12:00:00Z\nCrossdock-Delay:1s\nContent-Type:text/plain",
                        "limit=1%30&wait=5s&ack=true",
                        "0:17,2:5")
                .map(text -> text.getBytes(UTF_8));
    }

    @MethodSource("seeds")
    @FuzzTest(maxDuration = "20s")
    void readsOrRefuses(byte[] bytes) {
        refusable(() -> check(JsonForm.read(TO, Json.parse(bytes), null, 1)));
        String text = new String(bytes, ISO_8859_1);
        refusable(() -> {
            MultiMap headers = MultiMap.caseInsensitiveMultiMap();
            text.lines()
                    .map(line -> line.split(":", 2))
                    .filter(pair -> pair.length == 2)
                    .forEach(pair -> add(headers, pair));
            check(HeaderForm.read(TO, headers, bytes, 1));
        });
        refusable(() -> {
            Query query = Query.parse(text, List.of("limit", "wait", "ack"));
            assertThat(query.limit()).isPositive();
            assertThat(query.millis("wait", Duration.ZERO, Duration.ofDays(1))).isNotNegative();
            query.flag("ack", false);
        });
        refusable(() -> assertThat(((LogStart.Offsets) LogCursor.parse(text)).offsets())
                .isNotEmpty()
                .allMatch(offset -> offset >= 0));
    }

    private static void add(MultiMap headers, String[] pair) {
        try {
            headers.add(pair[0], pair[1]);
        } catch (IllegalArgumentException e) {
            throw Refusal.invalid("the HTTP server refuses such a header itself");
        }
    }

    private static void check(Message message) {
        Fuzzing.checkStorable(message);
        HeaderForm.write(message, Map.of(), MultiMap.caseInsensitiveMultiMap());
        Message again = JsonForm.read(TO, Json.parse(Values.json(JsonForm.write(message))), null, 1);
        assertThat(again.key()).isEqualTo(message.key());
        assertThat(again.content().body()).isEqualTo(message.content().body());
    }
}
