package io.crossdock.mqtt;

import static io.crossdock.mqtt.WireClient.number;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.mqtt.codec.PropertyId;
import io.netty.handler.codec.mqtt.MqttQoS;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WillTest {
    @RegisterExtension
    final TestBroker broker = new TestBroker();

    private WireClient withWill(String clientId, int delaySeconds, int expirySeconds) {
        return broker.connect(WireClient.v5(clientId)
                .properties(number(PropertyId.SESSION_EXPIRY, expirySeconds))
                .willFlag(true)
                .willTopic("wills/" + clientId)
                .willMessage(clientId.getBytes(UTF_8))
                .willQoS(MqttQoS.AT_LEAST_ONCE)
                .willProperties(number(PropertyId.WILL_DELAY, delaySeconds)));
    }

    private WireClient watcher() {
        return broker.live("watcher").subscribed("wills/#", 1);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 600})
    void aDisplacedClientIsToldAndItsWillIsPublishedOnce(int expirySeconds) {
        broker.capture("wills", "wills/#");
        WireClient first = withWill("device", 0, expirySeconds);

        broker.persistent("device");

        assertThat(first.expectDisconnect()).isEqualTo(0x8E);
        assertThat(broker.queue("wills").messages()).isEqualTo(1);
        broker.restart();
        broker.live("device");
        assertThat(broker.queue("wills").messages()).isEqualTo(1);
    }

    @Test
    void onlyANormalDisconnectWithdrawsTheWill() {
        WireClient watcher = watcher();

        withWill("polite", 0, 0).disconnect();
        withWill("asking", 0, 0).send(WireClient.hex("E001 04"));
        withWill("malformed", 0, 0).send(WireClient.hex("0000"));
        withWill("vanished", 0, 0).close();

        assertThat(watcher.takeTexts(3)).containsExactlyInAnyOrder("asking", "malformed", "vanished");
        broker.live("polite");
        watcher.ping();
    }

    @Test
    void aDelayedWillWaitsAndIsCancelledByResuming() {
        WireClient watcher = watcher();
        withWill("back", 2, 600);
        broker.persistent("back");
        WireClient gone = withWill("gone", 2, 600);
        long goneMillis = System.currentTimeMillis();

        gone.close();

        assertThat(watcher.take().text()).isEqualTo("gone");
        assertThat(System.currentTimeMillis() - goneMillis).isGreaterThanOrEqualTo(1_990);
        watcher.ping();
    }

    @Test
    void theEndOfTheSessionCutsTheDelayShort() {
        WireClient watcher = watcher();

        withWill("expired", 600, 1).close();
        withWill("replaced", 600, 600);
        broker.live("replaced");

        assertThat(watcher.takeTexts(2)).containsExactlyInAnyOrder("expired", "replaced");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void willsOutliveTheBroker(boolean crash) throws IOException {
        broker.capture("wills", "wills/#");
        withWill("immediate", 0, 0);
        withWill("delayed", 1, 600);

        if (crash) {
            broker.crashAndRestart();
        } else {
            broker.restart();
        }

        await().untilAsserted(() -> assertThat(broker.browse("wills"))
                .map(will -> will.address().name())
                .containsExactlyInAnyOrder("wills/immediate", "wills/delayed"));
    }
}
