package io.crossdock.system;

import static io.crossdock.system.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Delivery;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.system.Door.Login;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The cases that the committed folders of format 1 lack. That format marks a virtual host by its prefixed default exchange,
 * so a broker that is given one migrates at its next start.
 */
class VirtualHostMigrationTest {
    private static Broker start(Path data) {
        return Broker.start(Settings.parse(
                Map.of(
                        "data", data.toString(),
                        "freePorts", "true",
                        "storage.reserve", "0",
                        "admin.password", "root",
                        "security.passwordIterations", "4096"),
                Broker.settings()));
    }

    @Test
    void grantsRetainedMessagesStreamsAndDeadLettersMoveWithTheirVirtualHost(@TempDir Path data) throws Exception {
        try (Broker broker = start(data)) {
            Login root = new Login(broker::port, "admin", "root");
            root.rest("POST", "/v1/definitions", """
                    {"queues": {"test.work": {"deadLetterQueue": "test.failed"}, "test.failed": {}, "test.closed": {}, "testy": {}},
                     "logs": {"test.feed": {"stream": true}, "test.kafka": {}},
                     "roles": {"inside": {"send": ["queue://test.*", "topic://test/a/#"], "deny": ["send queue://test.closed"]},
                               "outside": {"send": ["queue://testy"]}},
                     "users": {"in": {"password": "p", "roles": ["inside"]}, "out": {"password": "p", "roles": ["outside"]}}}""");
            root.rest("POST", "/v1/queues/test.work/messages", "queued");
            root.rest("POST", "/v1/logs/test.feed/records", "streamed");
            Door.mqtt(root, client -> {
                client.publish("test/a/b", "moves".getBytes(UTF_8), 1, true);
                client.publish("testy/a", "stays".getBytes(UTF_8), 1, true);
            });
            broker.call(session -> session.exchanges()
                    .declare(ExchangeSpec.of("test." + ExchangeSpec.BY_NAME, ExchangeSpec.Matching.NAME)
                            .withPrefix("test.")));
        }

        // The second start must find nothing left to do.
        for (int start = 0; start < 2; start++) {
            try (Broker broker = start(data)) {
                Login root = new Login(broker::port, "admin", "root");
                Login host = root.in("test");
                assertThat(host.rest("GET", "/v1/retained", ""))
                        .contains("a/b", "moves")
                        .doesNotContain("test/", "stays");
                assertThat(root.rest("GET", "/v1/retained", ""))
                        .contains("stays")
                        .doesNotContain("moves");
                assertThat(host.rest("GET", "/v1/queues/work/messages", "")).contains("queued");
                assertThat(host.rest("GET", "/v1/queues/work", "")).contains("\"deadLetterQueue\":\"failed\"");
                assertThat(root.rest("GET", "/v1/queues", "")).contains("testy").doesNotContain("test.");
                assertThat(root.rest("GET", "/v1/logs", ""))
                        .contains("test.kafka")
                        .doesNotContain("test.feed");
                Door.rabbit(
                        host, channel -> assertThat(firstOf(channel, "feed")).isEqualTo("streamed"));

                Login inside = new Login(broker::port, "in", "p").in("test");
                inside.rest("POST", "/v1/queues/failed/messages", "allowed");
                inside.rest("POST", "/v1/topics/a/c", "allowed");
                assertRefused(Refusals.REFUSED, () -> inside.rest("POST", "/v1/queues/closed/messages", ""));
                assertRefused(Refusals.REFUSED, () -> inside.rest("POST", "/v1/topics/b", ""));
                assertRefused(
                        ".*no role.*",
                        () -> new Login(broker::port, "out", "p").in("test").rest("GET", "/v1/self", ""));
            }
        }
    }

    private static String firstOf(Channel channel, String stream) throws Exception {
        CompletableFuture<Delivery> first = new CompletableFuture<>();
        channel.basicQos(1);
        channel.basicConsume(
                stream,
                false,
                Map.of("x-stream-offset", "first"),
                (tag, delivery) -> first.complete(delivery),
                tag -> {});
        return new String(
                first.get(Program.PATIENCE.toSeconds(), TimeUnit.SECONDS).getBody(), UTF_8);
    }
}
