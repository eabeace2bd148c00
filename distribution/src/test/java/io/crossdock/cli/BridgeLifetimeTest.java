package io.crossdock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.embed.Crossdock;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A bridge outlives whoever defined it, and loses nothing to a limit that only one of its two brokers has. */
class BridgeLifetimeTest {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final Map<String, String> environment = new HashMap<>();

    private Run run(String... args) {
        return Run.of(environment, "p\n".getBytes(UTF_8), false, args);
    }

    @Test
    void aBridgeGoesOnWithoutItsAdministratorWhoseDeletionSaysWhatElseStops() throws Exception {
        try (Crossdock broker = Crossdock.builder().user("admin", "p", "admin").start()) {
            environment.putAll(Map.of("CROSSDOCK_URL", broker.httpUrl(), "CROSSDOCK_PASSWORD", "p"));
            run("user", "set", "ann", "--role=admin").ok();
            run(
                            "bridge",
                            "define",
                            "b",
                            "url=mqtt://127.0.0.1",
                            "local=topic://a",
                            "remote=a",
                            "paused=true",
                            "--user=ann")
                    .ok();
            assertThat(request(broker, "ann", "PUT", "/v1/queues/hers", "{\"topics\": [\"a\"]}")
                            .statusCode())
                    .isEqualTo(201);

            HttpResponse<String> refused = request(broker, "admin", "DELETE", "/v1/users/ann", "");
            Run deleted = run("user", "delete", "ann", "--yes").ok();
            run("pub", "topic://a", "later").ok();

            assertThat(refused.statusCode()).isEqualTo(409);
            assertThat(List.of(refused.body(), deleted.err()))
                    .allSatisfy(
                            text -> assertThat(text).contains("queue://hers").doesNotContain("$bridge"));
            assertThat(broker.messages("$bridge/b")).isEqualTo(1);
        }
    }

    private static HttpResponse<String> request(Crossdock broker, String user, String method, String path, String body)
            throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(broker.httpUrl() + path))
                .header("Authorization", "Basic " + Base64.getEncoder().encodeToString((user + ":p").getBytes(UTF_8)))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        return HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    }

    @ParameterizedTest
    @CsvSource({"amqp, to", "mqtt, $queue/to", "kafka, to"})
    void messagesOverTheOtherCrossdocksLimitsAreDeadLetteredAndTheRestGoOn(String protocol, String remote) {
        try (Crossdock there = Crossdock.builder()
                        .set("limits.messageSize", "4KiB")
                        .set("limits.propertiesSize", "1KiB")
                        .start();
                Crossdock here = Crossdock.builder().queue("dead-letters").start()) {
            here.publish("queue://from", "x".repeat(4_500));
            Content padded = Content.text("x").withProperties(List.of(new Property("padding", "x".repeat(1_500))));
            here.call(session -> session.publish(
                    Message.to(new Address.Queue("from"), padded).build()));
            here.publish("queue://from", "small");

            here.call(session -> AdminSession.of(session)
                    .resources()
                    .define(
                            "bridges",
                            "b",
                            Map.of(
                                    "url",
                                    protocol + "://127.0.0.1:" + there.port(protocol),
                                    "local",
                                    "queue://from",
                                    "remote",
                                    remote)));

            await().atMost(PATIENCE).untilAsserted(() -> {
                Map<String, Object> status = here.call(
                                session -> AdminSession.of(session).resources().describe("bridges", "b"))
                        .status();
                assertThat(here.messages("from")).as("%s", status).isZero();
                assertThat(status).containsKeys("messages", "deadLettered");
            });
        }
    }

    @Test
    void aMessageOverThisBrokersLimitIsDeadLetteredInPartsAndTheRestGoOn() {
        String large = "0123456789".repeat(250);
        try (Crossdock there = Crossdock.builder()
                        .queue("amqp", "feed")
                        .queue("mqtt", "feed")
                        .log("kafka", 1, "feed")
                        .start();
                Crossdock here = Crossdock.builder()
                        .set("limits.messageSize", "1KiB")
                        .queue("dead-letters")
                        .start()) {
            there.publish("topic://feed", large);
            there.publish("topic://feed", "small");

            for (String protocol : List.of("amqp", "mqtt", "kafka")) {
                here.call(session -> AdminSession.of(session)
                        .resources()
                        .define(
                                "bridges",
                                protocol,
                                Map.of(
                                        "url",
                                        protocol + "://127.0.0.1:" + there.port(protocol),
                                        "direction",
                                        "in",
                                        "remote",
                                        protocol.equals("mqtt") ? "$queue/mqtt" : protocol,
                                        "local",
                                        "queue://" + protocol)));
                await().atMost(PATIENCE).until(() -> here.messages(protocol) == 1);

                List<QueuedMessage> parts =
                        here.call(session -> session.queues().browse("dead-letters", -1, 100, "part LIKE 'body%'"));
                assertThat(parts.stream()
                                .map(part -> new String(part.message().content().body(), UTF_8))
                                .collect(Collectors.joining()))
                        .as(protocol)
                        .isEqualTo(large);
                here.call(session -> session.queues().purge("dead-letters"));
            }
        }
    }
}
