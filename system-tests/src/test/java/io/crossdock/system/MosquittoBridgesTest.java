package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bridges to Mosquitto, which keeps nothing through a kill and never says that it is full. */
@EnabledIfSystemProperty(named = "peers", matches = "true", disabledReason = "the profile peers runs it")
class MosquittoBridgesTest extends PeerBridges {
    /** Mosquitto tells its clients of its limit on packets, but not of this one on payloads. */
    private static final int PAYLOAD_LIMIT_BYTES = PEER_LIMIT_BYTES - 100_000;

    @Override
    PeerBroker startPeer(Path folder) throws Exception {
        Path acl = Files.writeString(folder.resolve("acl"), "topic deny +/secret\ntopic readwrite #\n");
        return new PeerBroker(
                "mosquitto",
                folder,
                "max_packet_size %d\nmessage_size_limit %d\nacl_file %s"
                        .formatted(PEER_LIMIT_BYTES, PAYLOAD_LIMIT_BYTES, acl),
                "");
    }

    @Override
    boolean isDurable() {
        return false;
    }

    private JsonObject fields(String remote, String version) {
        return JsonObject.of(
                "url",
                "mqtt://" + peer.address("mqtt"),
                "remote",
                remote,
                "options",
                JsonObject.of("version", version));
    }

    @Override
    JsonObject create(String address) {
        return fields(address, "5");
    }

    @Override
    void sendThere(String address, List<String> bodies) throws Exception {
        sendThere(address, bodies, false);
    }

    private void sendThere(String topic, List<String> bodies, boolean retain) throws Exception {
        try (MqttClient client = new MqttClient("tcp://" + peer.address("mqtt"), "sender", new MemoryPersistence())) {
            MqttConnectOptions options = new MqttConnectOptions();
            options.setMaxInflight(1_000);
            client.connect(options);
            for (String body : bodies) {
                client.publish(topic, bytes(body), 1, retain);
            }
            client.disconnect(0);
        }
    }

    @Test
    void aPayloadOverALimitThatWasNotAnnouncedIsAloneDeadLettered() throws Exception {
        assertOnlyTheLargeOneIsDeadLettered(create(name), PAYLOAD_LIMIT_BYTES + 1);
    }

    @Test
    void underMqtt3AMessageThatEndsEachLinkIsAloneDeadLettered() throws Exception {
        start("in", create(name));
        here.rest("POST", "/v1/queues/out-" + name + "/messages", "x".repeat(PEER_LIMIT_BYTES));
        sendHere(numbered(0, 3));

        define("out", fields(name, "3.1.1"));

        assertThat(take("in-" + name, 3)).isEqualTo(numbered(0, 3));
        assertThat(take("dead-letters", 1).get(0).length()).isEqualTo(PEER_LIMIT_BYTES);
    }

    @Test
    void aTopicThatTheAclDeniesIsAloneDeadLettered() throws Exception {
        start("in", create(name + "/#"));
        start("out", create(name + "/#").put("local", "topic://" + name + "/#"));

        for (String level : List.of("a", "secret", "b")) {
            here.rest("POST", "/v1/topics/" + name + "/" + level, level);
        }

        assertThat(take("in-" + name, 2)).containsExactly("a", "b");
        assertThat(take("dead-letters", 1)).containsExactly("secret");
        awaitStatus("out", "deadLettered", 1);
    }

    @Test
    void aQueueWaitsIfItsOnlyTopicIsDeniedOrHasNoSubscriber() throws Exception {
        sendHere(numbered(0, 3));

        define("out", create(name + "/secret"));
        awaitTrouble("out", "blocked", "not authorized");
        define("out", create(name));
        awaitTrouble("out", "blocked", "nothing at the other broker takes");
        start("in", create(name));

        assertThat(take("in-" + name, 3)).isEqualTo(numbered(0, 3));
    }

    @ParameterizedTest
    @ValueSource(strings = {"5", "3.1.1"})
    void aChangedRemoteEndsTheOldFilterAndAReconnectionRepeatsNoRetainedMessage(String version) throws Exception {
        sendThere(name + "/old/retained", List.of("retained"), true);
        JsonObject old = fields(name + "/old/#", version);
        start("in", old);
        assertThat(take("in-" + name, 1)).containsExactly("retained");
        awaitStatus("in", "messages", 1);
        pause("in", old);
        start("in", old);
        sendThere(name + "/old/a", List.of("next"));
        assertThat(take("in-" + name, 1)).containsExactly("next");
        awaitStatus("in", "messages", 1);

        pause("in", old);
        sendThere(name + "/old/a", List.of("waited"));
        sendThere(name + "/new/retained", List.of("subscribed"), true);
        start("in", fields(name + "/new/#", version));

        assertThat(take("in-" + name, 1)).containsExactly("subscribed");
        assertThat(take("dead-letters", 1)).containsExactly("waited");
        // The old subscription ends a moment after the new one begins.
        until(() -> {
            long before = depth("dead-letters");
            sendThere(name + "/old/a", List.of("unwanted"));
            sendThere(name + "/new/a", List.of("wanted"));
            assertThat(take("in-" + name, 1)).containsExactly("wanted");
            assertThat(depth("dead-letters")).isEqualTo(before);
        });
    }

    @Test
    void aLostSessionIsReported() throws Exception {
        start("in", create(name));

        peer.kill();
        peer.restart();

        assertThat(awaitStatus("in", "sessionsLost", 1).getString("lastError")).contains("lost the bridge's session");
    }
}
