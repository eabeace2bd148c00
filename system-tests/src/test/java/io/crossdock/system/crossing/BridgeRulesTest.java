package io.crossdock.system.crossing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** How bridges name topics, keep from looping, and meet refusals. Here the other broker is the same one, through its listeners. */
class BridgeRulesTest {
    @RegisterExtension
    static final Stage STAGE = new Stage();

    private final String name = Stage.unique("bridge");
    private final List<String> defined = new ArrayList<>();

    private String bridge(String protocol, String direction, String local, String remote, String more) {
        String path = "/v1/bridges/" + Stage.unique(name + "-");
        STAGE.rest(
                "PUT",
                path,
                "{'url': '%s://127.0.0.1:%d', 'direction': '%s', 'local': '%s', 'remote': '%s'%s}"
                        .formatted(protocol, STAGE.receiverPort(protocol), direction, local, remote, more));
        defined.add(path);
        awaitStatus(path, "state", "running");
        return path;
    }

    private static void awaitStatus(String path, String field, Object value) {
        await().atMost(Stage.PATIENCE)
                .pollInterval(Duration.ofMillis(10))
                .untilAsserted(() -> assertThat(STAGE.rest("GET", path, "")
                                .getJsonObject("status")
                                .getMap())
                        .containsEntry(field, value));
    }

    @AfterEach
    void deletingLeavesNothing() {
        defined.forEach(path -> STAGE.rest("DELETE", path, ""));
        assertThat(STAGE.rest("GET", "/v1/queues?limit=1000", "").encode()).doesNotContain("$bridge/", "/bridge.");
    }

    @ParameterizedTest
    @CsvSource({"amqp, out, topic://", "amqp, in, topic://", "mqtt, out, ''", "mqtt, in, ''", "mqtt, in, $share/g/"})
    void aTopicKeepsItsLevelsBelowTheFilterAndItsFields(String protocol, String direction, String prefix)
            throws Exception {
        boolean out = direction.equals("out");
        bridge(
                protocol,
                direction,
                "topic://" + name + (out ? "/from/#" : "/to/#"),
                prefix + name + (out ? "/to/#" : "/from/#"),
                "");
        Parcel parcel = new Parcel("größe");
        parcel.properties.put("site", "köln");
        parcel.key = "k";
        parcel.contentType = "text/csv";

        try (Party.Inbox inbox = STAGE.receiver(Protocol.AMQP_1_0).receive(Topic.of(name + "/to/v1.2/é"))) {
            STAGE.sender(Protocol.MQTT_5).send(Topic.of(name + "/from/v1.2/é"), parcel);
            Parcel got = inbox.next();
            assertThat(List.of(got.body, got.properties.get("site"), got.key, got.contentType))
                    .containsExactly("größe", "köln", "k", "text/csv");
        }
    }

    @ParameterizedTest
    @CsvSource({"amqp, topic://, 5", "mqtt, '', 5", "mqtt, '', 3.1.1"})
    void aPairOfBridgesDoesNotLoop(String protocol, String prefix, String version) throws Exception {
        String options = protocol.equals("mqtt") ? ", 'options': {'version': '" + version + "'}" : "";
        String in = bridge(protocol, "in", "topic://" + name + "/here", prefix + name + "/there", options);
        String out = bridge(protocol, "out", "topic://" + name + "/here", prefix + name + "/there", options);

        STAGE.sender(Protocol.MQTT_3).send(Topic.of(name + "/here"), new Parcel("x"));

        // MQTT 3 carries no mark, so the message comes back once before it is known.
        awaitStatus(version.equals("5") ? in : out, "loops", 1);
        awaitStatus(out, "messages", 1);
    }

    @Test
    void aLogIsCopiedFromItsStartWithItsKeys() throws Exception {
        Parcel parcel = new Parcel(null);
        parcel.key = "k";
        STAGE.sender(Protocol.KAFKA).send(STAGE.define(new Address.Log(name)), parcel);

        bridge("kafka", "out", "log://" + name, name + "-copy", "");

        try (Party.Inbox inbox = STAGE.receiver(Protocol.KAFKA).receive(new Address.Log(name + "-copy"))) {
            assertThat(inbox.next()).extracting(got -> got.key, got -> got.body).containsExactly("k", null);
        }
    }

    @ParameterizedTest
    @CsvSource({"amqp, out, ''", "amqp, in, ''", "mqtt, out, $queue/"})
    void aMessageThatTheTargetNeverTakesBecomesADeadLetterAndTheRestGoOn(
            String protocol, String direction, String prefix) throws Exception {
        Address.Queue target = STAGE.define(new Address.Queue(name + "-to"));
        STAGE.rest("PUT", "/v1/schemas/" + name, "{'address': '" + target + "', 'schema': {'type': 'integer'}}");
        defined.add("/v1/schemas/" + name);
        for (String body : List.of("1", "bad " + name, "3")) {
            STAGE.sender(Protocol.REST).send(new Address.Queue(name), new Parcel(body));
        }

        String path = direction.equals("out")
                ? bridge(protocol, direction, "queue://" + name, prefix + target.name(), "")
                : bridge(protocol, direction, target.toString(), name, "");

        awaitStatus(path, "messages", 2);
        await().untilAsserted(() -> assertThat(STAGE.rest("GET", "/v1/queues/dead-letters/messages", "")
                        .encode())
                .contains("bad " + name));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'url': 'stomp://127.0.0.1', 'local': 'queue://a'                          | scheme
            'url': 'amqp://u:hunter2@127.0.0.1', 'local': 'queue://a'                 | password
            'url': 'amqp://127.0.0.1', 'local': 'a'                                   | local
            'url': 'mqtt://127.0.0.1', 'local': 'queue://a', 'options': {'qos': 2}    | qos
            'url': 'kafka://127.0.0.1', 'local': 'queue://a', 'options': {'acks': 0}  | acks
            'url': 'jms://none', 'local': 'queue://a'                                 | remote
            """)
    void aBadDefinitionIsRefusedByName(String fields, String named) {
        var answer = STAGE.request(
                "PUT", "/v1/bridges/" + name, ("{'remote': 'b', 'paused': true, " + fields + "}").replace('\'', '"'));

        assertThat(answer.statusCode()).isEqualTo(400);
        assertThat(answer.body()).contains(named).doesNotContain("hunter2");
    }
}
