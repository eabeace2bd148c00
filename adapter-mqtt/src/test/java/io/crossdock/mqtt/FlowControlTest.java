package io.crossdock.mqtt;

import static io.crossdock.mqtt.WireClient.message;
import static io.crossdock.mqtt.WireClient.number;
import static io.crossdock.mqtt.WireClient.v5;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.mqtt.codec.PropertyId;
import io.crossdock.mqtt.config.MqttSettings;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttProperties;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FlowControlTest {
    private static final String BLOCK = "x".repeat(64 * 1_024);

    @RegisterExtension
    final TestBroker broker = new TestBroker();

    @ParameterizedTest
    @ValueSource(ints = {0, 600})
    void keepsToTheClientsReceiveMaximumAndMaximumPacketSize(int expirySeconds) {
        MqttProperties limits = number(PropertyId.RECEIVE_MAXIMUM, 2);
        limits.add(new MqttProperties.IntegerProperty(PropertyId.MAXIMUM_PACKET_SIZE.value, 64));
        limits.add(new MqttProperties.IntegerProperty(PropertyId.SESSION_EXPIRY.value, expirySeconds));
        WireClient subscriber = broker.connect(v5("small").properties(limits)).subscribed("a", 1);
        WireClient publisher = broker.live("publisher");
        String largest = "x".repeat(56);

        List.of("1", largest + "x", largest, "3").forEach(text -> publisher.publish("a", text));

        int first = subscriber.receive().id();
        assertThat(subscriber.receive().text()).isEqualTo(largest);
        subscriber.ping();
        subscriber.answer(PUBACK, first);
        assertThat(subscriber.receive().text()).isEqualTo("3");
        assertThat(broker.counter("mqtt.dropped.tooLarge")).isEqualTo(1);
    }

    @Test
    void disconnectsAClientThatPassesTheBrokersReceiveMaximum() {
        WireClient client = broker.with(MqttSettings.RECEIVE_MAXIMUM, 2).live("greedy");
        assertThat(client.connackProperty(PropertyId.RECEIVE_MAXIMUM)).isEqualTo(2);
        IntStream.range(0, 5).forEach(i -> client.publish("a", "within the limit"));
        for (int id = 1; id <= 2; id++) {
            client.send(message("a", "x", 2, id).build());
            client.expect(PUBREC, id);
        }

        client.send(message("a", "x", 2, 3).build());

        assertThat(client.expectDisconnect()).isEqualTo(0x93);
    }

    @Test
    void aSubscriberThatStopsReadingLosesQos0AndCostsOthersNothing() {
        broker.with(BrokerSettings.LIVE_BUFFER, 1L << 20).live("stuck").subscribed("a", 0);
        WireClient healthy = broker.live("healthy").subscribed("a", 0);
        WireClient publisher = broker.live("publisher");

        for (int i = 0; i < 400; i++) {
            publisher.send(message("a", BLOCK, 0, 0).build());
            assertThat(healthy.receive().text()).hasSameSizeAs(BLOCK);
        }

        assertThat(broker.counter("mqtt.dropped.slowClient")).isPositive();
        assertThat(broker.counter("mqtt.slowClients.disconnected")).isZero();
    }

    @Test
    void aSubscriberThatStopsAcknowledgingIsDisconnectedRatherThanLosingQos1() {
        broker.with(BrokerSettings.LIVE_BUFFER, 1L << 20).with(MqttSettings.MAX_IN_FLIGHT, 1);
        WireClient stuck = broker.live("stuck").subscribed("a", 1);
        WireClient publisher = broker.live("publisher");

        IntStream.range(0, 30).forEach(i -> publisher.publish("a", BLOCK));

        stuck.receive();
        assertThat(stuck.expectDisconnect()).isEqualTo(0x97);
    }

    @Test
    void oneMessageMayBeLargerThanTheLiveBuffer() {
        WireClient subscriber =
                broker.with(BrokerSettings.LIVE_BUFFER, 1L << 20).live("s").subscribed("a", 1);
        WireClient publisher = broker.live("publisher");

        publisher.publish("a", BLOCK.repeat(256));
        publisher.publish("a", "small");

        assertThat(subscriber.takeTexts(2)).map(String::length).containsExactly(BLOCK.length() * 256, 5);
    }

    @Test
    void retainedMessagesWaitForASlowSubscriber() {
        broker.with(BrokerSettings.LIVE_BUFFER, 1L << 20).with(MqttSettings.MAX_IN_FLIGHT, 1);
        WireClient publisher = broker.live("publisher");
        IntStream.range(0, 100)
                .forEach(i -> publisher.publish(message("r/" + i, BLOCK, 1, 0).retained(true)));

        WireClient subscriber = broker.live("subscriber").subscribed("r/#", 1);

        assertThat(Stream.generate(subscriber::take).limit(100).map(WireClient.Received::topic))
                .doesNotHaveDuplicates();
    }

    @Test
    void aPublisherThatIsHeldBackStillGetsPingsAnswered() {
        WireClient publisher =
                broker.with(BrokerSettings.MIN_FREE_DISK, 1L << 60).live("publisher");

        publisher.send(IntStream.rangeClosed(1, 500)
                .mapToObj(id -> message("$queue/work", "x".repeat(1_000), 1, id).build())
                .toArray(MqttMessage[]::new));

        publisher.ping();
        publisher.ping();
    }

    @Test
    void aClientThatIsHeldBackCanStillReconnectAndConsume() {
        broker.persistent("device").subscribed("a", 1).disconnect();
        broker.live("publisher").publish("a", "waiting");
        broker.with(BrokerSettings.MIN_FREE_DISK, 1L << 60).restart();
        WireClient held = broker.connect(v5("device")
                .properties(number(PropertyId.SESSION_EXPIRY, 600))
                .willFlag(true)
                .willTopic("a")
                .willMessage(new byte[1]));
        held.receive();
        held.send(message("a", "no room", 2, 1).build());
        held.ping();

        assertThat(broker.persistent("device").take().text()).isEqualTo("waiting");
        assertThat(broker.counter("mqtt.wills.refused")).isZero();
    }

    @Test
    void aBurstThatPausesReadingIsStoredInFullAlthoughTheClientHangsUp() {
        broker.capture("work", "a");
        WireClient publisher = broker.connect(WireClient.v3("publisher").cleanSession(true));

        publisher.send(WireClient.hex("3004 000161 78".repeat(150_000)));
        publisher.close();

        await().atMost(Duration.ofSeconds(30))
                .untilAsserted(() -> assertThat(broker.queue("work").messages()).isEqualTo(150_000));
    }
}
