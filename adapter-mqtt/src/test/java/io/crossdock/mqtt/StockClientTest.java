package io.crossdock.mqtt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.hivemq.client.mqtt.MqttGlobalPublishFilter;
import com.hivemq.client.mqtt.datatypes.MqttQos;
import com.hivemq.client.mqtt.mqtt5.Mqtt5BlockingClient;
import com.hivemq.client.mqtt.mqtt5.Mqtt5Client;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5PayloadFormatIndicator;
import com.hivemq.client.mqtt.mqtt5.message.publish.Mqtt5Publish;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.MqttException;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Eclipse Paho for MQTT 3.1 and 3.1.1, and the HiveMQ client for MQTT 5. */
class StockClientTest {
    @RegisterExtension
    final TestBroker broker = new TestBroker();

    private MqttClient paho(String clientId, String scheme, int version) throws MqttException {
        String address = scheme.equals("ws") ? broker.port("http") + "/mqtt" : String.valueOf(broker.port("mqtt"));
        MqttClient client = new MqttClient(scheme + "://127.0.0.1:" + address, clientId, new MemoryPersistence());
        MqttConnectOptions options = new MqttConnectOptions();
        options.setMqttVersion(version);
        options.setMaxInflight(100);
        client.setTimeToWait(20_000);
        client.connect(options);
        broker.closing(() -> {
            client.disconnect(0);
            client.close();
        });
        return client;
    }

    private Mqtt5BlockingClient hive(String clientId) {
        return Mqtt5Client.builder()
                .identifier(clientId)
                .serverHost("127.0.0.1")
                .serverPort(broker.port("mqtt"))
                .buildBlocking();
    }

    @ParameterizedTest
    @CsvSource({"tcp, 3", "tcp, 4", "ws, 4"})
    void pahoSendsAndReceivesAtEveryQos(String scheme, int version) throws MqttException {
        List<String> received = new CopyOnWriteArrayList<>();
        paho("subscriber", scheme, version)
                .subscribe(
                        "a/#",
                        2,
                        (topic, message) ->
                                received.add(topic + " " + message.getQos() + " " + message.getPayload().length));
        MqttClient publisher = paho("publisher", scheme, version);

        publisher.publish("a/empty", new byte[0], 0, false);
        publisher.publish("a/medium", new byte[500], 0, false);
        publisher.publish("a/large", new byte[300_000], 1, false);
        publisher.publish("a/small", new byte[1], 2, false);

        await().untilAsserted(() -> assertThat(received)
                .containsExactly("a/empty 0 0", "a/medium 0 500", "a/large 1 300000", "a/small 2 1"));
    }

    @Test
    void hiveGetsEveryPropertyBackFromItsSessionAfterARestart() throws InterruptedException {
        Mqtt5BlockingClient before = hive("device");
        before.connectWith().sessionExpiryInterval(600).send();
        before.subscribeWith()
                .topicFilter("requests/+")
                .qos(MqttQos.EXACTLY_ONCE)
                .send();
        before.disconnect();
        Mqtt5Publish request = Mqtt5Publish.builder()
                .topic("requests/ping")
                .qos(MqttQos.EXACTLY_ONCE)
                .payload("héllo".getBytes(UTF_8))
                .payloadFormatIndicator(Mqtt5PayloadFormatIndicator.UTF_8)
                .contentType("text/plain")
                .responseTopic("replies/1")
                .correlationData(new byte[] {0, -1})
                .userProperties()
                .add("b", "1")
                .add("a", "")
                .add("b", "2")
                .applyUserProperties()
                .build();
        Mqtt5BlockingClient publisher = hive("publisher");
        publisher.connect();
        publisher.publish(request);
        publisher.disconnect();

        broker.restart();

        Mqtt5BlockingClient after = hive("device");
        try (Mqtt5BlockingClient.Mqtt5Publishes publishes = after.publishes(MqttGlobalPublishFilter.ALL)) {
            assertThat(after.connectWith().cleanStart(false).send().isSessionPresent())
                    .isTrue();
            assertThat(publishes.receive(20, TimeUnit.SECONDS)).contains(request);
        }
        after.disconnect();
    }

    @ParameterizedTest
    @CsvSource({"AT_LEAST_ONCE, 0", "EXACTLY_ONCE, 0", "AT_LEAST_ONCE, 600", "EXACTLY_ONCE, 600"})
    void hiveGetsAStreamOnceAndInOrder(MqttQos qos, long expirySeconds) {
        List<Integer> received = Collections.synchronizedList(new ArrayList<>());
        List<Mqtt5BlockingClient> clients = List.of(hive("subscriber"), hive("publisher"));
        clients.forEach(client ->
                client.connectWith().sessionExpiryInterval(expirySeconds).send());
        clients.get(0)
                .toAsync()
                .subscribeWith()
                .topicFilter("stream")
                .qos(qos)
                .callback(publish -> received.add(
                        ByteBuffer.wrap(publish.getPayloadAsBytes()).getInt()))
                .send()
                .join();
        List<Integer> sent = IntStream.range(0, 1_200).boxed().toList();

        for (int number : sent) {
            byte[] payload = ByteBuffer.allocate(4).putInt(number).array();
            clients.get(1)
                    .toAsync()
                    .publishWith()
                    .topic("stream")
                    .qos(qos)
                    .payload(payload)
                    .send();
        }

        await().atMost(Duration.ofSeconds(60)).until(() -> received.size() >= sent.size());
        assertThat(received).isEqualTo(sent);
        clients.forEach(Mqtt5BlockingClient::disconnect);
    }
}
