package io.crossdock.mqtt;

import static io.crossdock.mqtt.WireClient.message;
import static io.crossdock.mqtt.WireClient.v3;
import static io.crossdock.mqtt.WireClient.v5;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.mqtt.codec.PropertyId;
import io.crossdock.mqtt.config.MqttSettings;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttProperties;
import io.netty.handler.codec.mqtt.MqttQoS;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ConnectTest {
    @RegisterExtension
    final TestBroker broker = new TestBroker();

    @Test
    void assignsAnIdToAnMqtt5ClientEvenWithoutCleanStart() {
        WireClient first = broker.persistent("");
        String assigned = (String) first.connackProperty(PropertyId.ASSIGNED_CLIENT_IDENTIFIER);
        first.disconnect();

        assertThat(broker.persistent(assigned).sessionPresent()).isTrue();
    }

    @Test
    void handlesPacketsPipelinedBehindALogin() {
        WireClient client = broker.with(BrokerSettings.ADMIN_PASSWORD, "secret").socket();
        String large = "x".repeat(400_000);

        client.send(
                admin(v3("eager")).build(),
                MqttMessageBuilders.subscribe()
                        .messageId(1)
                        .addSubscription(MqttQoS.AT_MOST_ONCE, "a")
                        .build(),
                message("a", large, 0, 0).build());

        assertThat(client.expectConnack()).isZero();
        client.next(MqttMessageType.SUBACK);
        assertThat(client.receive().text()).isEqualTo(large);
    }

    @Test
    void takesAPublishFromAClientThatWaitsForNothing() {
        WireClient subscriber = broker.live("subscriber").subscribed("#", 0);
        WireClient client = broker.socket();

        client.send(
                v3("hasty")
                        .willFlag(true)
                        .willTopic("will")
                        .willMessage(new byte[1])
                        .build(),
                message("a", "fire and forget", 0, 0).build(),
                MqttMessage.DISCONNECT);
        client.close();

        assertThat(subscriber.receive().text()).isEqualTo("fire and forget");
        broker.live("hasty");
        subscriber.ping();
    }

    @Test
    void checksPasswordsAsBytes() {
        broker.with(BrokerSettings.ADMIN_PASSWORD, "\ufffd");

        assertThat(broker.socket().connect(v5("a").username("admin").password(new byte[] {(byte) 0xFF})))
                .isEqualTo(0x86);
        assertThat(broker.socket().connect(v3("a").username("admin").password(new byte[] {1})))
                .isEqualTo(4);
        broker.connect(v5("a").username("admin").password("\ufffd".getBytes(UTF_8)));
    }

    @Test
    void aRefusedLoginDisplacesNobody() {
        WireClient holder = broker.with(BrokerSettings.ADMIN_PASSWORD, "secret").connect(admin(v5("id")));

        assertThat(broker.socket().connect(v5("id"))).isEqualTo(0x86);

        holder.ping();
    }

    @Test
    void aSessionBelongsToTheUserWhoMadeIt() {
        broker.persistent("device").subscribed("a", 1).disconnect();
        broker.with(BrokerSettings.ADMIN_PASSWORD, "secret").restart();

        assertThat(broker.socket().connect(admin(v5("device")))).isEqualTo(0x87);
        assertThat(broker.socket().connect(admin(v5("device").cleanSession(true))))
                .isEqualTo(0x87);

        broker.call(session -> session.queues().delete("$mqtt/device"));
        assertThat(broker.connect(admin(v5("device"))).sessionPresent()).isFalse();
    }

    @Test
    void capsTheKeepAliveAndEnforcesIt() {
        WireClient client = broker.with(MqttSettings.MAX_KEEP_ALIVE, Duration.ofSeconds(1))
                .connect(v5("quiet").keepAlive(120));

        assertThat(client.connackProperty(PropertyId.SERVER_KEEP_ALIVE)).isEqualTo(1);
        assertThat(client.expectDisconnect()).isEqualTo(0x8D);
    }

    @Test
    void tellsClientsThatTheBrokerIsStopping() {
        WireClient client = broker.live("a");

        broker.restart();

        assertThat(client.expectDisconnect()).isEqualTo(0x8B);
    }

    @Test
    void refusesWhatIsDenied() {
        broker.with(BrokerSettings.DENY, List.of("send topic://closed", "receive topic://secret"));
        WireClient client = broker.live("five");
        WireClient old = broker.connect(v3("three").cleanSession(true));

        assertThat(client.publish("closed", "x")).isEqualTo(0x87);
        assertThat(client.subscribe("secret", 1, MqttProperties.NO_PROPERTIES)).isEqualTo(0x80);
        assertThat(client.subscribe("$share/g/secret", 1, MqttProperties.NO_PROPERTIES))
                .isEqualTo(0x80);
        assertThat(old.subscribe("secret", 1, MqttProperties.NO_PROPERTIES)).isEqualTo(0x80);
        old.send(message("closed", "x", 1, 1).build());
        old.expectClosed();
        assertThat(broker.socket()
                        .connect(v5("w").willFlag(true).willTopic("closed").willMessage(new byte[1])))
                .isEqualTo(0x87);
    }

    @Test
    void exactlyOneOfManyConnectionsWithOneIdRemains() {
        List<WireClient> rivals = Stream.generate(broker::socket).limit(12).toList();
        MqttProperties expiry = WireClient.number(PropertyId.SESSION_EXPIRY, 60);
        rivals.forEach(rival -> rival.send(v5("wanted").properties(expiry).build()));
        rivals.forEach(rival -> assertThat(rival.expectConnack()).isZero());

        WireClient last = broker.persistent("wanted");

        assertThat(rivals).filteredOn(rival -> !rival.sessionPresent()).hasSize(1);
        assertThat(rivals).map(WireClient::expectDisconnect).containsOnly(0x8E);
        last.ping();
    }

    private static MqttMessageBuilders.ConnectBuilder admin(MqttMessageBuilders.ConnectBuilder connect) {
        return connect.username("admin").password("secret".getBytes(UTF_8));
    }
}
