package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.eclipse.paho.client.mqttv3.IMqttActionListener;
import org.eclipse.paho.client.mqttv3.IMqttToken;
import org.eclipse.paho.client.mqttv3.MqttAsyncClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.MqttException;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Kills the broker again and again while MQTT and REST clients publish and a worker settles. A message is its id, a space
 * and padding that follows from the id. The profile "soak" runs many rounds, and -Dcrash.seed repeats a run's choices.
 */
class CrashTest {
    private static final int ROUNDS = Integer.getInteger("crash.rounds", 4);
    private static final int WINDOW = 100;
    private static final String QUEUE = "/v1/queues/work";

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    private final Set<String> received = ConcurrentHashMap.newKeySet();
    private final Set<String> settled = ConcurrentHashMap.newKeySet();
    private final ExecutorService clients = Executors.newCachedThreadPool();
    private volatile boolean killed;

    @AfterEach
    void stopClients() {
        clients.shutdownNow();
    }

    @Test
    @Timeout(value = 1, unit = TimeUnit.HOURS)
    void nothingThatWasAcknowledgedIsLost() throws Exception {
        long seed = Long.getLong("crash.seed", System.nanoTime());
        System.out.println("crash.seed=" + seed);
        Random random = new Random(seed);
        broker.start();
        broker.rest("PUT", QUEUE, "{\"topics\": [\"sensors/#\"], \"maxDeliveries\": 0}");
        broker.rest(
                "PUT",
                "/v1/logs/history",
                "{\"topics\": [\"sensors/#\"], \"partitions\": 3, \"segmentBytes\": \"1MiB\"}");

        for (int round = 0; round < ROUNDS; round++) {
            crashUnderLoad(round, acknowledged.size() + 500 + random.nextInt(5_000));
            broker.start();
        }

        while (broker.rest("GET", QUEUE, "").getJsonObject("status").getLong("messages") > 0) {
            work();
        }
        assertThat(missingFrom(received)).as("lost from the queue").isEmpty();
        assertThat(missingFrom(replayInOrder())).as("lost from the log").isEmpty();
        System.out.println(acknowledged.size() + " acknowledged messages survived " + ROUNDS + " kills");
    }

    private void crashUnderLoad(int round, int killAt) throws Exception {
        killed = false;
        List<java.util.concurrent.Future<?>> running = List.of(
                untilKilled(() -> publishByMqtt("a" + round)),
                untilKilled(() -> publishByMqtt("b" + round)),
                untilKilled(() -> publishByRest("c" + round)),
                untilKilled(() -> {
                    while (!killed) {
                        work();
                    }
                }));
        Program.awaitUntil(
                () -> acknowledged.size() >= killAt || running.stream().anyMatch(client -> client.isDone()));
        killed = true;
        broker.kill();
        for (java.util.concurrent.Future<?> client : running) {
            client.get();
        }
    }

    private interface Load {
        void run() throws IOException, InterruptedException, MqttException;
    }

    private java.util.concurrent.Future<?> untilKilled(Load load) {
        return clients.submit(() -> {
            try {
                load.run();
            } catch (IOException | MqttException e) {
                assertThat(killed).as("a client failed before the kill: %s", e).isTrue();
            }
            return null;
        });
    }

    private void publishByMqtt(String device) throws MqttException, InterruptedException {
        MqttAsyncClient client =
                new MqttAsyncClient("tcp://127.0.0.1:" + broker.port("mqtt"), device, new MemoryPersistence());
        MqttConnectOptions options = new MqttConnectOptions();
        // Paho frees a place only after it has called the listener.
        options.setMaxInflight(10 * WINDOW);
        Semaphore window = new Semaphore(WINDOW);
        IMqttActionListener listener = new IMqttActionListener() {
            @Override
            public void onSuccess(IMqttToken token) {
                acknowledged.add((String) token.getUserContext());
                window.release();
            }

            @Override
            public void onFailure(IMqttToken token, Throwable failure) {
                window.release();
            }
        };
        client.connect(options).waitForCompletion();
        int sent = 0;
        while (!killed) {
            if (window.tryAcquire(50, TimeUnit.MILLISECONDS)) {
                String id = device + ":" + sent++;
                client.publish("sensors/" + device, body(id).getBytes(UTF_8), 1, false, id, listener);
            }
        }
    }

    private void publishByRest(String device) throws IOException, InterruptedException {
        for (int sent = 0; !killed; sent++) {
            String id = device + ":" + sent;
            broker.rest("POST", "/v1/topics/sensors/" + device, body(id));
            acknowledged.add(id);
        }
    }

    private void work() throws IOException, InterruptedException {
        JsonArray messages = broker.rest("POST", QUEUE + "/receive?max=200&wait=100ms&lease=2m", "")
                .getJsonArray("messages", new JsonArray());
        List<String> ids = messages.stream().map(CrashTest::id).toList();
        assertThat(ids).as("delivered after their settlement was confirmed").noneMatch(settled::contains);
        received.addAll(ids);
        List<String> receipts = messages.stream()
                .map(message -> ((JsonObject) message).getString("receipt"))
                .toList();
        broker.rest(
                "POST",
                QUEUE + "/settle",
                JsonObject.of("receipts", receipts, "outcome", "ack").encode());
        settled.addAll(ids);
    }

    /** No client repeats a message, so each device's numbers must only rise. */
    private Set<String> replayInOrder() throws IOException, InterruptedException {
        Set<String> ids = new HashSet<>();
        Map<String, Integer> lastByDevice = new HashMap<>();
        JsonObject page = JsonObject.of("cursor", "0:0", "more", true);
        while (page.getBoolean("more")) {
            page = broker.rest("GET", "/v1/logs/history/records?limit=1000&cursor=" + page.getString("cursor"), "");
            for (Object record : page.getJsonArray("records")) {
                String id = id(record);
                String[] parts = id.split(":", 2);
                assertThat(Integer.parseInt(parts[1])).as(id).isGreaterThan(lastByDevice.getOrDefault(parts[0], -1));
                lastByDevice.put(parts[0], Integer.parseInt(parts[1]));
                ids.add(id);
            }
        }
        return ids;
    }

    private List<String> missingFrom(Set<String> found) {
        return acknowledged.stream().filter(id -> !found.contains(id)).sorted().toList();
    }

    private static String body(String id) {
        int hash = new Random(id.hashCode()).nextInt(1 << 20);
        return id + " " + id.repeat(hash % 500 == 0 ? 20_000 : hash % 40);
    }

    private static String id(Object message) {
        String body = ((JsonObject) message).getString("body");
        String id = body.substring(0, body.indexOf(' '));
        assertThat(body).isEqualTo(body(id));
        return id;
    }
}
