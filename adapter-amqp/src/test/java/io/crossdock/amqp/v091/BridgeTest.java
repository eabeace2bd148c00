package io.crossdock.amqp.v091;

import static io.crossdock.amqp.TestBroker.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import io.crossdock.api.admin.AdminSession;
import java.time.Instant;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The bridge, with this broker at both ends. RabbitMq091BridgesTest runs it against RabbitMQ. */
class BridgeTest extends RabbitFixture {
    private void bridge(String direction, String local, String remote) {
        Map<String, ?> fields = Map.of(
                "url",
                "amqp091://127.0.0.1:" + broker.port(),
                "direction",
                direction,
                "local",
                local,
                "remote",
                remote);
        broker.call(session -> AdminSession.of(session).resources().define("bridges", direction, fields));
    }

    @Test
    void aMessageKeepsItsExchangeKeyAndPropertiesAndATwinIsNoRepeat() throws Exception {
        channel.exchangeDeclare("shop", "topic", true);
        boundQueue("there", "shop", "order.#");
        queue("here");
        AMQP.BasicProperties.Builder sent = properties()
                .contentType("a/b")
                .contentEncoding("gzip")
                .deliveryMode(2)
                .priority(3)
                .correlationId("c")
                .replyTo("back")
                .messageId("m")
                .expiration("600000")
                .timestamp(Date.from(Instant.ofEpochSecond(1_700_000_000)))
                .type("t")
                .userId("guest")
                .appId("app")
                .headers(Map.of("n", (short) 7, "list", List.of(1L, true)));
        publish("shop", "order.new", sent, "x".repeat(300_000));
        publish("shop", "order.new", sent, "x".repeat(300_000));
        bridge("in", "queue://here", "queue://there");
        Inbox inbox = consume("here");
        for (int i = 0; i < 2; i++) {
            var got = inbox.next();
            assertThat(got.getEnvelope().getExchange() + " " + got.getEnvelope().getRoutingKey())
                    .isEqualTo("shop order.new");
            Map<String, Object> headers = new HashMap<>(got.getProperties().getHeaders());
            assertThat(headers.remove("crossdock-bridges")).isNotNull();
            assertThat(got.getProperties().builder().headers(headers).build()).isEqualTo(sent.build());
            assertThat(got.getBody()).hasSize(300_000);
        }
    }

    @Test
    void whatNoQueueTakesWaitsHereAndLeavesWithItsOwnKeyAndNoId() throws Exception {
        channel.exchangeDeclare("far", "direct", true);
        boundQueue("leaving", "amq.fanout", "");
        publish("amq.fanout", "late", "one");
        bridge("out", "queue://leaving", "exchange://far");
        until(() -> broker.call(session -> AdminSession.of(session).resources().describe("bridges", "out"))
                .status()
                .toString()
                .contains("nothing at the other broker takes the key 'late'"));
        boundQueue("arrived", "far", "late");
        var got = consume("arrived").next();
        assertThat(new String(got.getBody(), UTF_8)).isEqualTo("one");
        assertThat(got.getProperties().getMessageId()).isNull();
    }
}
