package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.AMQP;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.GetResponse;
import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Bridges over AMQP 1.0 to RabbitMQ's quorum queues and streams. */
@EnabledIfSystemProperty(named = "peers", matches = "true", disabledReason = "the profile peers runs it")
class RabbitMqBridgesTest extends PeerBridges {
    private interface Work {
        void run(Channel channel) throws Exception;
    }

    @Override
    PeerBroker startPeer(Path folder) {
        return new PeerBroker(
                "rabbitmq",
                folder,
                "max_message_size = %1$d\nmqtt.max_packet_size_authenticated = %1$d".formatted(PEER_LIMIT_BYTES),
                "");
    }

    private void there(Work work) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri("amqp://" + peer.address("amqp091"));
        try (Connection connection = factory.newConnection()) {
            Channel channel = connection.createChannel();
            channel.confirmSelect();
            work.run(channel);
            channel.waitForConfirmsOrDie(Program.PATIENCE.toMillis());
        }
    }

    @Override
    JsonObject create(String address) throws Exception {
        return create(address, Map.of("x-queue-type", "quorum"));
    }

    /** RabbitMQ does not recover a quorum queue that was declared just before it was killed. */
    @Override
    JsonObject createToKill(String address) throws Exception {
        return create(address, Map.of("x-queue-type", "classic"));
    }

    private JsonObject create(String address, Map<String, Object> arguments) throws Exception {
        there(channel -> channel.queueDeclare(address, true, false, false, arguments));
        return reach(address, "stream".equals(arguments.get("x-queue-type")))
                .put("user", "guest")
                .put("password", "guest");
    }

    JsonObject reach(String address, boolean stream) {
        return JsonObject.of("url", "amqp://" + peer.address("amqp10"), "remote", "/queues/" + address);
    }

    JsonObject toExchange(JsonObject fields, String exchange, String key) {
        return fields.put("remote", "/exchanges/" + exchange + "/" + key);
    }

    @Override
    void sendThere(String address, List<String> bodies) throws Exception {
        there(channel -> {
            for (String body : bodies) {
                channel.basicPublish("", address, null, bytes(body));
            }
        });
    }

    @Test
    void aFullQueueThereHoldsTheBridgeBackOnOneLink() throws Exception {
        start("out", create(name, Map.of("x-max-length", 5, "x-overflow", "reject-publish")));

        sendHere(numbered(0, 30));

        awaitTrouble("out", "blocked", "when a queue is full");
        List<String> got = new ArrayList<>();
        there(channel -> until(() -> {
            for (GetResponse next = channel.basicGet(name, true); next != null; next = channel.basicGet(name, true)) {
                got.add(new String(next.getBody(), UTF_8));
            }
            assertThat(got).hasSize(30);
        }));
        awaitStatus("out", "messages", 30);
        assertRunsOnItsFirstLink("out");
        assertThat(got)
                .allSatisfy(body -> assertThat(body).contains("message "))
                .doesNotHaveDuplicates();
    }

    @Test
    void whatAnExchangeRoutesNowhereWaitsHere() throws Exception {
        JsonObject fields = create(name);
        start("in", fields);
        start("out", toExchange(fields.copy(), "amq.direct", name));
        sendHere(numbered(0, 3));
        awaitTrouble("out", "blocked", "nothing at the other broker takes");

        there(channel -> channel.queueBind(name, "amq.direct", name));

        assertThat(take("in-" + name, 3)).isEqualTo(numbered(0, 3));
    }

    @Test
    void onlyAMessageThatIsTheSameInEveryFieldIsARepeat() throws Exception {
        start("in", create(name));

        there(channel -> {
            for (Map<String, Object> headers : List.<Map<String, Object>>of(
                    Map.of("n", 1), Map.of("n", 2), Map.of("n", 2, "x-own", 1), Map.of("n", 1))) {
                channel.basicPublish(
                        "",
                        name,
                        new AMQP.BasicProperties.Builder()
                                .messageId("one")
                                .headers(headers)
                                .build(),
                        bytes("same"));
            }
        });

        assertTwinsAreCounted();
    }

    void assertTwinsAreCounted() {
        assertThat(awaitStatus("in", "repeats", 1).getMap()).containsEntry("messages", 3);
    }

    @Test
    void aStreamGoesOnFromItsOffsetAndAGapHaltsIt() throws Exception {
        JsonObject fields = create(
                name,
                Map.of(
                        "x-queue-type",
                        "stream",
                        "x-max-length-bytes",
                        20_000,
                        "x-stream-max-segment-size-bytes",
                        10_000));
        sendThere(name, numbered(0, 3));
        start("in", fields);
        assertThat(take("in-" + name, 3)).isEqualTo(numbered(0, 3));
        pause("in", fields);
        sendThere(name, numbered(3, 6));
        start("in", fields);
        assertThat(take("in-" + name, 3)).isEqualTo(numbered(3, 6));

        pause("in", fields);
        until(() -> {
            sendThere(name, List.of("x".repeat(11_000)));
            assertThat(firstOffset()).isGreaterThan(7);
        });
        define("in", fields);

        skipGap(fields, "no longer has offsets 6 to");
        assertThat(take("in-" + name, 1).get(0)).hasSize(11_000);
        awaitStatus("in", "gaps", 1);
    }

    private long firstOffset() throws Exception {
        CompletableFuture<Long> first = new CompletableFuture<>();
        there(channel -> {
            channel.basicQos(1);
            channel.basicConsume(
                    name,
                    false,
                    Map.of("x-stream-offset", "first"),
                    (tag, got) -> first.complete(
                            (Long) got.getProperties().getHeaders().get("x-stream-offset")),
                    tag -> {});
            first.get();
        });
        return first.get();
    }
}
