package io.crossdock.system.crossing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.crossdock.api.Address;
import io.crossdock.api.HomeTopic;
import io.crossdock.api.Topic;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** JSON Schemas on queues, logs and topic filters. */
class SchemaTest {
    private static final String SCHEMA =
            "{'type': 'object', 'required': ['lines'], 'properties': {'lines': {'items': {'$ref': '#/$defs/n'}}}, '$defs': {'n': {'type': 'integer'}}}";
    private static final String GOOD = "{\"lines\": [1]}";
    private static final String BAD = "{\"lines\": [1, \"two\"]}";

    @RegisterExtension
    static final Stage STAGE = new Stage();

    private final String name = Stage.unique("schema");

    private void require(Object address, String onFailure, String schema) {
        STAGE.rest(
                "PUT",
                "/v1/schemas/" + name,
                "{'address': '%s', 'onFailure': '%s', 'deadLetterQueue': 'dead-%s', 'schema': %s}"
                        .formatted(address, onFailure, name, schema));
    }

    @AfterEach
    void forget() {
        STAGE.request("DELETE", "/v1/schemas/" + name, "");
    }

    private static List<String> bodies(String queue) {
        return STAGE.rest("GET", "/v1/queues/" + queue + "/messages", "").getJsonArray("messages").stream()
                .map(message -> ((JsonObject) message).getString("body"))
                .toList();
    }

    /** MQTT 3 can only hang up. The ProtonJ2 client hides the rejection that Qpid JMS shows. */
    @ParameterizedTest
    @EnumSource(
            names = {"MQTT_3", "AMQP_1_0"},
            mode = EnumSource.Mode.EXCLUDE)
    void aSenderIsRefusedInItsOwnProtocolWithTheFailingPath(Protocol sender) throws Exception {
        Address.Log log = STAGE.define(new Address.Log(name));
        require(log, "refuse", SCHEMA);

        assertThatThrownBy(() -> STAGE.sender(sender).send(log, new Parcel(BAD)))
                .satisfies(refusal -> assertThat(told(refusal)).contains("$.lines[1]", name));
        STAGE.sender(sender).send(log, new Parcel(GOOD));

        try (Party.Inbox inbox = STAGE.receiver(Protocol.MQTT_3).receive(log)) {
            assertThat(inbox.next().text()).isEqualTo(GOOD);
        }
    }

    private static String told(Throwable refusal) {
        String detail = refusal instanceof com.hivemq.client.mqtt.mqtt5.exceptions.Mqtt5MessageException mqtt
                ? mqtt.getMqttMessage().toString()
                : "";
        return refusal + detail + (refusal.getCause() == null ? "" : told(refusal.getCause()));
    }

    @Test
    void aQueuesSchemaAlsoGuardsItsSubscriptionsAndLeavesOtherQueuesAlone() throws Exception {
        Topic topic = HomeTopic.of(name);
        require(STAGE.define(new Address.Queue(name), topic), "dead-letter", SCHEMA);
        STAGE.define(new Address.Queue("all-" + name), topic);

        STAGE.sender(Protocol.MQTT_3).send(topic, new Parcel(BAD));
        STAGE.sender(Protocol.KAFKA).send(new Address.Log(name), new Parcel("not JSON"));
        STAGE.sender(Protocol.KAFKA).send(new Address.Log(name), new Parcel(GOOD));

        await().untilAsserted(() -> assertThat(bodies(name)).containsExactly(GOOD));
        await().untilAsserted(() -> assertThat(bodies("all-" + name)).containsExactly(BAD, "not JSON", GOOD));
        assertThat(bodies("dead-" + name)).containsExactly(BAD, "not JSON");
        assertThat(STAGE.rest("GET", "/v1/queues/dead-" + name + "/messages", "")
                        .encode())
                .contains("$.lines[1]", "the body is not JSON");
    }

    @Test
    void aTopicsSchemaKeepsAMessageFromSubscribersAndFromBeingRetained() throws Exception {
        require("topic://" + name + "/#", "dead-letter", SCHEMA);
        Topic topic = Topic.of(name + "/a");

        STAGE.request("POST", RestParty.path(topic), BAD, "Crossdock-Retain", "true");
        try (Party.Inbox inbox = STAGE.receiver(Protocol.MQTT_3).receive(topic)) {
            STAGE.request("POST", RestParty.path(topic), BAD + " ".repeat(100_000));
            STAGE.request("POST", RestParty.path(topic), GOOD);
            assertThat(inbox.next().text()).isEqualTo(GOOD);
        }
        assertThat(bodies("dead-" + name)).hasSize(2);
    }

    @Test
    void aTransactionWithOneBadMessageStoresNothing() {
        Address.Queue queue = STAGE.define(new Address.Queue(name));
        require(queue, "refuse", SCHEMA);

        var answer = STAGE.request(
                "POST",
                RestParty.sendPath(queue) + "?atomic=true",
                "[{\"body\": " + GOOD + "}, {\"body\": {}}]",
                "Content-Type",
                "application/vnd.crossdock+json");

        assertThat(answer.statusCode()).isEqualTo(400);
        assertThat(bodies(name)).isEmpty();
    }

    @Test
    void aBodyCannotStallTheCheck() {
        require("queue://" + name, "refuse", "{'pattern': '^(.*a){12}$', 'items': {'$ref': '#'}}");
        String path = "/v1/queues/" + name + "/messages";

        assertThat(STAGE.request("POST", path, '"' + "a".repeat(60) + "!\"").body())
                .contains("too many steps");
        assertThat(STAGE.request("POST", path, "[".repeat(50_000) + "]".repeat(50_000))
                        .statusCode())
                .isEqualTo(400);
    }

    @Test
    void aSchemaThatIsWrongOrRefersElsewhereIsRefusedAndNothingIsFetched(@TempDir Path folder) throws IOException {
        AtomicInteger fetches = new AtomicInteger();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            fetches.incrementAndGet();
            exchange.close();
        });
        server.start();
        String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/s.json";
        String file = Files.writeString(folder.resolve("s.json"), "{}").toUri().toString();
        try {
            for (String schema : List.of(
                    "{'$ref': '" + url + "'}",
                    "{'$schema': '" + url + "'}",
                    "{'$ref': '" + file + "'}",
                    "{'properties': {'a': {'items': {'$ref': '" + url + "'}}}}",
                    "{'type': 'whole'}",
                    "{'pattern': '('}")) {
                var answer = STAGE.request(
                        "PUT",
                        "/v1/schemas/" + name,
                        ("{'address': 'queue://q', 'schema': " + schema + "}").replace('\'', '"'));
                assertThat(answer.statusCode()).as(schema).isEqualTo(400);
            }
        } finally {
            server.stop(0);
        }
        assertThat(fetches).hasValue(0);
        require(
                "queue://" + name,
                "refuse",
                "{'$schema': 'http://json-schema.org/draft-07/schema#', 'type': 'object'}");
    }
}
