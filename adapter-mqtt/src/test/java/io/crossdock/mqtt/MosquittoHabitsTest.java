package io.crossdock.mqtt;

import static io.crossdock.mqtt.WireClient.hex;
import static io.crossdock.mqtt.WireClient.message;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBACK;
import static io.netty.handler.codec.mqtt.MqttMessageType.PUBREC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.mqtt.config.MqttSettings;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What Mosquitto's clients, bridges and monitors take for granted. */
class MosquittoHabitsTest {
    @RegisterExtension
    final TestBroker broker = new TestBroker();

    @ParameterizedTest
    @ValueSource(strings = {"100D 00044D515454 84 02 0000 000162", "100F 00064D5149736470 83 02 0000 000162"})
    void aBridgeGetsNoEchoAndKeepsTheRetainFlag(String connect) {
        WireClient bridge = broker.socket();
        bridge.send(hex(connect + "8206 0001 000161 00"));
        assertThat(bridge.nextBytes()).isEqualTo(hex("20020000"));
        assertThat(bridge.nextBytes()).isEqualTo(hex("9003000100"));
        bridge.send(hex("3206 000161 0002 31"));
        assertThat(bridge.nextBytes()).isEqualTo(hex("40020002"));
        broker.live("other").publish(message("a", "2", 1, 1).retained(true));
        assertThat(bridge.nextBytes()).isEqualTo(hex("3104 000161 32"));
    }

    @Test
    void anOldDeviceMaySetUnusedFlagsAndHaveALongId() {
        WireClient device = broker.socket();
        device.send(hex("1B2C 00064D5149736470 03 2B 0000 001E" + "61".repeat(30) + "8006 0001 000161 41"));
        assertThat(device.nextBytes()).isEqualTo(hex("20020000"));
        assertThat(device.nextBytes()).isEqualTo(hex("9003000101"));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void anAcknowledgementOfTheOtherQosClosesTheConnection(int qos) {
        WireClient client = broker.live("c").subscribed("a", 2);
        broker.publish(Message.to(Topic.of("a"), Content.text("x")).qos(qos).build());
        client.answer(qos == 1 ? PUBREC : PUBACK, client.receive().id());
        assertThat(client.expectDisconnect()).isEqualTo(0x82);
    }

    @Test
    void sysGivesFiguresAtOnceAndThenTheirChanges() {
        WireClient monitor = broker.with(MqttSettings.SYS_INTERVAL, Duration.ofMillis(100))
                .live("monitor")
                .subscribed("$SYS/+/clients/connected", 1);
        WireClient.Received first = monitor.receive();
        assertThat(List.of(first.topic(), first.text(), first.retain()))
                .containsExactly("$SYS/broker/clients/connected", "1", true);
        broker.live("second");
        WireClient.Received changed = monitor.receive();
        assertThat(List.of(changed.text(), changed.retain())).containsExactly("2", false);
    }

    @Test
    void aResumedSessionGoesOnGettingFigures() {
        broker.with(MqttSettings.SYS_INTERVAL, Duration.ofMillis(100));
        WireClient before = broker.persistent("monitor").subscribed("$SYS/broker/version", 1);
        before.receive();
        before.disconnect();

        assertThat(broker.persistent("monitor").receive().text()).isEqualTo("Crossdock");
    }

    @Test
    void connectsAndDisconnectsAreEventsThatAQueueCanKeep() {
        WireClient everything = broker.live("everything").subscribed("#", 1);
        broker.capture("comings", "$SYS/events/#");
        WireClient monitor = broker.live("monitor").subscribed("$SYS/events/disconnected", 1);
        broker.live("sensor").disconnect();
        assertThat(monitor.take().text()).contains("\"clientId\":\"sensor\"", "\"reason\":\"the client disconnected\"");
        await().until(() -> broker.browse("comings").size() == 3);
        assertThat(broker.browse("comings"))
                .extracting(event -> event.address().name())
                .containsExactlyInAnyOrder(
                        "$SYS/events/connected", "$SYS/events/connected", "$SYS/events/disconnected");
        everything.ping();
    }
}
