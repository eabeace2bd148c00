package io.crossdock.system;

import static io.crossdock.system.SampleClient.PASSWORD;
import static io.crossdock.system.SampleClient.queuePath;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;

/** The part of {@link StoredSamples} that the first release stored in another form than today's, or that today's would refuse. */
record MigratedSamples(SampleClient broker, String half) {
    /** More than there are shards, so that some share one stored record. */
    private static final int FAN_OUT_QUEUES = 4;

    private static final List<String> ODD_NAMES = List.of("queue://pay-", "/exchange/x/", "x,", " spaced-");
    private static final Map<String, Object> STREAM = Map.of("x-queue-type", "stream", "x-max-age", "100Y");

    void store() throws Exception {
        storeStreams();
        storeFanOut();
        storeRoles();
        storeBridges();
        storeOddNames();
    }

    void check() throws Exception {
        checkMqttLimits();
        checkStreams();
        checkFanOut();
        checkRoles();
        checkBridges();
        checkOddNames();
    }

    private List<Object> bodiesIn(String queue) throws Exception {
        return broker.bodies(queuePath(queue) + "/messages", "messages");
    }

    /** The session and the shared group are those of {@link StoredSamples}. */
    private void checkMqttLimits() throws Exception {
        List<String> names = broker.list("queues?limit=1000", "queues").stream()
                .map(queue -> queue.getString("name"))
                .filter(name -> name.equals("$mqtt/device-" + half) || name.matches("\\$share/.*/" + half))
                .toList();
        assertThat(names).hasSize(2);
        for (String name : names) {
            JsonObject queue = broker.rest("GET", queuePath(name), "");
            assertThat(queue.getLong("maxMessages")).as(name).isZero();
            assertThat(queue.getBoolean("setAside")).as(name).isTrue();
        }
    }

    private void storeStreams() throws Exception {
        try (Connection rabbit = broker.rabbit("/", "user-" + half)) {
            Channel channel = rabbit.createChannel();
            channel.queueDeclare("stream-" + half, true, false, false, STREAM);
            channel.queueDeclare("week-" + half, true, false, false, Map.of("x-queue-type", "stream"));
            channel.confirmSelect();
            channel.basicPublish("", "stream-" + half, null, "streamed".getBytes(UTF_8));
            channel.waitForConfirmsOrDie();
        }
    }

    private void checkStreams() throws Exception {
        assertThat(broker.rest("GET", "logs/stream-" + half, "").getBoolean("stream"))
                .isTrue();
        assertThat(broker.rest("GET", "logs/log-" + half, "").getBoolean("stream"))
                .isFalse();
        assertThat(broker.rest("GET", "logs/week-" + half, "").getString("retention"))
                .isEqualTo("7d");
        try (Connection rabbit = broker.rabbit("/", "user-" + half)) {
            Channel channel = rabbit.createChannel();
            channel.queueDeclarePassive("stream-" + half);
            channel.queueDeclare("stream-" + half, true, false, false, STREAM);
            List<String> received = new CopyOnWriteArrayList<>();
            channel.basicQos(10);
            channel.basicConsume(
                    "stream-" + half,
                    false,
                    Map.of("x-stream-offset", "first"),
                    (tag, delivery) -> received.add(new String(delivery.getBody(), UTF_8)),
                    tag -> {});
            Program.awaitUntil(() -> !received.isEmpty());
            assertThat(received).containsExactly("streamed");
        }
    }

    private void storeFanOut() throws Exception {
        for (int i = 0; i < FAN_OUT_QUEUES; i++) {
            broker.rest("PUT", "queues/fan-" + i + half, "{'topics': ['fan/" + half + "']}");
        }
        broker.rest("POST", "topics/fan/" + half, "first");
        broker.rest("POST", "topics/fan/" + half, "second");
    }

    /** Old and new records are charged differently, and each must give back what it was charged. */
    private void checkFanOut() throws Exception {
        broker.rest("POST", "topics/fan/" + half, "new");
        for (int i = 0; i < FAN_OUT_QUEUES; i++) {
            String queue = "fan-" + i + half;
            String id = broker.list(queuePath(queue) + "/messages", "messages")
                    .get(0)
                    .getString("id");
            broker.rest("POST", queuePath(queue) + "/messages/delete", "{'ids': ['" + id + "']}");
            assertThat(bodiesIn(queue)).containsExactly("second", "new");
            assertThat(sizeBytes(queue)).isPositive();
            broker.rest("DELETE", queuePath(queue) + "/messages", "");
            assertThat(sizeBytes(queue)).isZero();
        }
    }

    private long sizeBytes(String queue) throws Exception {
        return broker.rest("GET", queuePath(queue), "").getJsonObject("status").getLong("sizeBytes");
    }

    /** The first release left a deleted role with its holders, who had it again once it was defined anew. */
    private void storeRoles() throws Exception {
        String role = "roles/again-" + half;
        broker.rest("PUT", role, "{'send': ['queue://x']}");
        broker.rest("PUT", "users/holder-" + half, "{'roles': ['again-" + half + "'], 'password': '" + PASSWORD + "'}");
        broker.rest("DELETE", role, "");
        broker.rest("PUT", role, "{'send': ['queue://granted-" + half + "', 'topic://orders.*', 'topic://x/y, z']}");
    }

    private void checkRoles() throws Exception {
        broker.restAs("holder-" + half, "POST", "queues/granted-" + half + "/messages", "allowed");
        assertThat(broker.rest("GET", "roles/again-" + half, "").getJsonArray("send"))
                .hasSize(3);
        broker.rest("DELETE", "roles/again-" + half, "");
        assertThat(broker.rest("GET", "users/holder-" + half, "").getJsonArray("roles"))
                .isEmpty();
    }

    /** Outbound bridges with a backlog, defined by an administrator who is deleted after the upgrade. */
    private void storeBridges() throws Exception {
        String definer = "definer-" + half;
        broker.rest("PUT", "users/" + definer, "{'roles': ['admin'], 'password': '" + PASSWORD + "'}");
        broker.rest("PUT", "logs/outbound-" + half, "{'retention': '" + StoredSamples.CENTURY + "'}");
        broker.restAs(definer, "PUT", "bridges/topic-" + half, bridge("topic://leaving/" + half, true));
        broker.restAs(definer, "PUT", "bridges/log-" + half, bridge("log://outbound-" + half, true));
        broker.rest("POST", "topics/leaving/" + half, "old of topic");
        broker.rest("POST", "logs/outbound-" + half + "/records", "old of log");
    }

    private String bridge(String local, boolean paused) {
        return JsonObject.of(
                        "url",
                        "amqp://" + broker.address("amqp"),
                        "user",
                        "user-" + half,
                        "password",
                        PASSWORD,
                        "local",
                        local,
                        "remote",
                        "arrived-" + half,
                        "paused",
                        paused)
                .encode();
    }

    private void checkBridges() throws Exception {
        broker.rest("DELETE", "users/definer-" + half, "");
        broker.rest("POST", "topics/leaving/" + half, "new of topic");
        broker.rest("POST", "logs/outbound-" + half + "/records", "new of log");
        assertThat(bodiesIn("$bridge/topic-" + half)).containsExactly("old of topic", "new of topic");
        broker.rest("PUT", "queues/arrived-" + half, "");
        broker.rest("PUT", "bridges/topic-" + half, bridge("topic://leaving/" + half, false));
        broker.rest("PUT", "bridges/log-" + half, bridge("log://outbound-" + half, false));
        Program.awaitUntil(() -> bodiesIn("arrived-" + half).size() >= 4);
        assertThat(bodiesIn("arrived-" + half))
                .containsExactlyInAnyOrder("old of topic", "new of topic", "old of log", "new of log");
        broker.rest("DELETE", "bridges/topic-" + half, "");
        broker.rest("DELETE", "bridges/log-" + half, "");
    }

    /** Names and filters that look like slips. */
    private void storeOddNames() throws Exception {
        for (String name : ODD_NAMES) {
            broker.rest("POST", queuePath(name + half) + "/messages", "odd");
        }
        broker.rest("PUT", "queues/slips-" + half, "{'topics': ['slips.*/" + half + "', 'x, y/" + half + "']}");
        broker.rest("PUT", "bridges/slip-" + half, bridge("queue://x," + half, true));
    }

    private void checkOddNames() throws Exception {
        for (String name : ODD_NAMES) {
            assertThat(bodiesIn(name + half)).as(name).containsExactly("odd");
        }
        broker.rest("POST", "topics/slips.*/" + half, "star");
        broker.rest("POST", "topics/x,%20y/" + half, "comma");
        assertThat(bodiesIn("slips-" + half)).containsExactly("star", "comma");
        assertThat(broker.rest("GET", "bridges/slip-" + half, "").getString("local"))
                .isEqualTo("queue://x," + half);
    }
}
