package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.eclipse.paho.client.mqttv3.IMqttActionListener;
import org.eclipse.paho.client.mqttv3.IMqttToken;
import org.eclipse.paho.client.mqttv3.MqttAsyncClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;

/**
 * Pipelined MQTT QoS 1 and REST publish to topics that feed both a queue and a log, and a REST worker settles the queue.
 * A message is its id, a space and padding that follows from the id.
 */
final class SensorLoad {
    private static final int WINDOW = 100;
    private static final String QUEUE = "/v1/queues/work";

    private final Clients clients;
    private final History.Trail mqtt;
    private final History.Trail rest;
    private final Set<String> received = ConcurrentHashMap.newKeySet();
    private final Set<String> settled = ConcurrentHashMap.newKeySet();

    SensorLoad(Clients clients) throws Exception {
        this.clients = clients;
        mqtt = clients.history.trail("sensor.mqtt", true);
        rest = clients.history.trail("sensor.rest", true);
        clients.nodes.rest(0, "PUT", QUEUE, "{'topics': ['sensors/#'], 'maxDeliveries': 0}");
        clients.nodes.rest(
                0, "PUT", "/v1/logs/history", "{'topics': ['sensors/#'], 'partitions': 3, 'segmentBytes': '1MiB'}");
        clients.sender("mqtt-sensor", this::publishByMqtt);
        clients.sender("rest-sensor", host -> publishByRest());
        clients.receiver("rest-worker", host -> work());
    }

    private void publishByMqtt(String host) throws Exception {
        MqttAsyncClient client = new MqttAsyncClient("tcp://" + host + ":1883", "sensor", new MemoryPersistence());
        MqttConnectOptions options = new MqttConnectOptions();
        // Paho frees a place only after it has called the listener.
        options.setMaxInflight(10 * WINDOW);
        Semaphore window = new Semaphore(WINDOW);
        IMqttActionListener listener = new IMqttActionListener() {
            @Override
            public void onSuccess(IMqttToken token) {
                mqtt.acknowledged.add((String) token.getUserContext());
                window.release();
            }

            @Override
            public void onFailure(IMqttToken token, Throwable failure) {
                window.release();
            }
        };
        client.connect(options).waitForCompletion(Program.PATIENCE.toMillis());
        for (int turn = 1; clients.sending.get() && client.isConnected(); turn++) {
            if (window.tryAcquire(50, TimeUnit.MILLISECONDS)) {
                String id = mqtt.next();
                client.publish("sensors/mqtt", body(id).getBytes(UTF_8), 1, false, id, listener);
                Clients.pace(turn % 20 == 0 ? 40 : 0);
            }
        }
        client.disconnect().waitForCompletion(Program.PATIENCE.toMillis());
    }

    private void publishByRest() throws Exception {
        String id = rest.next();
        clients.nodes.rest(0, "POST", "/v1/topics/sensors/rest", body(id));
        rest.acknowledged.add(id);
        Clients.pace(30);
    }

    private void work() throws Exception {
        JsonArray messages = clients.nodes
                .rest(0, "POST", QUEUE + "/receive?max=200&wait=100ms&lease=2m", "")
                .getJsonArray("messages", new JsonArray());
        List<String> ids = messages.stream().map(SensorLoad::id).toList();
        assertThat(ids).as("delivered after their settlement was confirmed").noneMatch(settled::contains);
        received.addAll(ids);
        List<String> receipts = messages.stream()
                .map(message -> ((JsonObject) message).getString("receipt"))
                .toList();
        clients.nodes.rest(
                0,
                "POST",
                QUEUE + "/settle",
                JsonObject.of("receipts", receipts, "outcome", "ack").encode());
        settled.addAll(ids);
        Clients.pace(50);
    }

    /** The history gets what the log holds, and the queue is checked here. */
    void readBack() throws Exception {
        Program.awaitUntil(() ->
                clients.nodes.rest(0, "GET", QUEUE, "").getJsonObject("status").getLong("messages") == 0);
        for (History.Trail trail : List.of(mqtt, rest)) {
            trail.acknowledged.stream()
                    .filter(id -> !received.contains(id))
                    .forEach(id -> clients.history.flag("lost from the queue: " + id));
        }
        JsonObject page = JsonObject.of("cursor", "0:0", "more", true);
        while (page.getBoolean("more")) {
            page = clients.nodes.rest(
                    0, "GET", "/v1/logs/history/records?limit=1000&cursor=" + page.getString("cursor"), "");
            page.getJsonArray("records").forEach(record -> clients.history.received(id(record)));
        }
    }

    private static String body(String id) {
        int hash = new Random(id.hashCode()).nextInt(1 << 20);
        return id + " " + id.repeat(hash % 2_000 == 0 ? 10_000 : hash % 20);
    }

    private static String id(Object message) {
        String body = ((JsonObject) message).getString("body");
        String id = body.substring(0, body.indexOf(' '));
        assertThat(body).isEqualTo(body(id));
        return id;
    }
}
