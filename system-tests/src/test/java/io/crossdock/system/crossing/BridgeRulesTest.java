package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.qpid.protonj2.client.AdvancedMessage;
import org.apache.qpid.protonj2.client.Client;
import org.apache.qpid.protonj2.client.Message;
import org.apache.qpid.protonj2.client.Sender;
import org.apache.qpid.protonj2.types.messaging.Data;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** How bridges name topics, keep from looping, and meet refusals. Here the other broker is the same one, through its listeners. */
class BridgeRulesTest {
    @RegisterExtension
    static final Stage STAGE = new Stage();

    private final String name = Stage.unique("bridge");
    private final List<String> defined = new ArrayList<>();

    private String bridge(String protocol, String direction, String local, String remote, String more) {
        String path = "/v1/bridges/" + Stage.unique(name + "-");
        define(path, protocol, direction, local, remote, more);
        awaitStatus(path, "state", "running");
        return path;
    }

    /** For a bridge that may be blocked from its start. */
    private String define(String protocol, String direction, String local, String remote, String more) {
        return define("/v1/bridges/" + name, protocol, direction, local, remote, more);
    }

    private String define(String path, String protocol, String direction, String local, String remote, String more) {
        STAGE.rest(
                "PUT",
                path,
                "{'url': '%s://127.0.0.1:%d', 'direction': '%s', 'local': '%s', 'remote': '%s'%s}"
                        .formatted(protocol, STAGE.receiverPort(protocol), direction, local, remote, more));
        if (!defined.contains(path)) {
            defined.add(path);
        }
        return path;
    }

    private static JsonObject status(String path) {
        return STAGE.rest("GET", path, "").getJsonObject("status");
    }

    private static void post(String path, String... bodies) {
        for (String body : bodies) {
            assertThat(STAGE.request("POST", path, body).statusCode()).isEqualTo(200);
        }
    }

    private static List<JsonObject> browse(String queue) {
        return STAGE.rest("GET", "/v1/queues/" + queue + "/messages", "").getJsonArray("messages").stream()
                .map(JsonObject.class::cast)
                .toList();
    }

    private static void awaitBodies(String queue, String... bodies) {
        await().atMost(Stage.PATIENCE)
                .pollInterval(Duration.ofMillis(10))
                .untilAsserted(() -> assertThat(browse(queue))
                        .extracting(message -> message.getString("body"))
                        .containsExactly(bodies));
    }

    private static void sendOverAmqp(String address, List<Message<?>> messages) throws Exception {
        try (Client client = Client.create()) {
            Sender sender =
                    client.connect("127.0.0.1", STAGE.senderPort("amqp")).openSender(address);
            for (var message : messages) {
                sender.send(message).awaitAccepted();
            }
        }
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
    @ValueSource(strings = {"in", "out"})
    void mapsListsAndBodiesOfSeveralSectionsCrossAmqpWholeAndInOrder(String direction) throws Exception {
        String target = STAGE.define(new Address.Queue(name + "-to")).name();
        AdvancedMessage<?> sections = AdvancedMessage.create()
                .addBodySection(new Data("two ".getBytes(UTF_8)))
                .addBodySection(new Data("parts".getBytes(UTF_8)));
        sendOverAmqp(
                name,
                List.of(
                        Message.create(Map.of("a", 1)),
                        Message.create(List.of(1, 2)),
                        sections,
                        Message.create("last")));

        boolean in = direction.equals("in");
        bridge("amqp", direction, "queue://" + (in ? target : name), in ? name : target, "");

        try (Party.Inbox inbox = STAGE.receiver(Protocol.REST).receive(new Address.Queue(target))) {
            for (String body : List.of("{\"a\":1}", "[1,2]", "two parts", "last")) {
                assertThat(inbox.next().text()).isEqualTo(body);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({"amqp, '', queue", "mqtt, $queue/, queue", "kafka, '', log"})
    void onlyAMessageThatIsTheSameInEveryFieldIsARepeat(String protocol, String prefix, String kind) throws Exception {
        Address source = STAGE.define(Address.parse(kind + "://" + name));
        Instant timestamp = Instant.ofEpochMilli(System.currentTimeMillis());
        for (String value : List.of("1", "2", "3", "1")) {
            String message =
                    "{'body': 'same', 'messageId': 'one', 'timestamp': '%s', 'properties': {'n': '%s', 'crossdock-message-id': 'one'}}"
                            .formatted(timestamp, value);
            assertThat(STAGE.request(
                                    "POST",
                                    "/v1/" + kind + "s/" + source.name()
                                            + (kind.equals("log") ? "/records" : "/messages"),
                                    message.replace('\'', '"'),
                                    "Content-Type",
                                    "application/vnd.crossdock+json")
                            .statusCode())
                    .isEqualTo(200);
        }

        String path = bridge(protocol, "in", "queue://" + name + "-to", prefix + name, "");

        awaitStatus(path, "repeats", 1);
        awaitBodies(name + "-to", "same", "same", "same");
    }

    @Test
    void aSenderCannotPickATopicOutsideTheFilter() throws Exception {
        STAGE.rest("PUT", "/v1/logs/" + name, "{'partitions': 1, 'topics': ['" + name + "/here/#']}");
        String path = bridge("amqp", "in", "topic://" + name + "/here/#", "topic://" + name + ".there.>", "");

        sendOverAmqp(
                "topic://" + name + "/there/a",
                List.of(
                        Message.create("none"),
                        Message.create("true").to("topic://" + name + "/there/a"),
                        Message.create("other").to("topic://x/y/admin"),
                        Message.create("queue").to("queue://x")));

        awaitStatus(path, "messages", 4);
        assertThat(STAGE.rest("GET", "/v1/logs/" + name + "/records?from=earliest", "")
                        .getJsonArray("records"))
                .extracting(record -> ((JsonObject) record).getString("address").replace("topic://" + name, ""))
                .containsExactly("/here", "/here/a", "/here", "/here");
    }

    @ParameterizedTest
    @CsvSource({"amqp, in, ''", "mqtt, in, $queue/", "mqtt, out, ''"})
    void aQueueIsNotDrainedIntoATopicThatNothingTakes(String protocol, String direction, String prefix) {
        post("/v1/queues/" + name + "/messages", "a", "b");

        String path = direction.equals("in")
                ? define(protocol, direction, "topic://" + name, prefix + name, "")
                : define(protocol, direction, "queue://" + name, name, ", 'window': 1");

        awaitStatus(path, "state", "blocked");
        await().atMost(Stage.PATIENCE)
                .untilAsserted(
                        () -> assertThat(status(path).getString("lastError")).contains("nothing", name));
        STAGE.rest("PUT", "/v1/queues/" + name + "-to", "{'topics': ['" + name + "']}");
        awaitBodies(name + "-to", "a", "b");
        awaitStatus(path, "state", "running");
    }

    @Test
    void whatNothingTakesIsCountedIfItIsACopyOrTheBridgeSaysToDropIt() {
        String copies = bridge("mqtt", "in", "topic://" + name + "/here", name, "");
        String moved = bridge("amqp", "in", "topic://" + name + "/here", name, ", 'dropUnmatched': true");

        post("/v1/topics/" + name, "a");
        post("/v1/queues/" + name + "/messages", "b");

        awaitStatus(copies, "unmatched", 1);
        awaitStatus(moved, "unmatched", 1);
        assertThat(status(moved).getMap()).containsEntry("state", "running").doesNotContainKey("messages");
    }

    @ParameterizedTest
    @CsvSource({"amqp, ''", "mqtt, $queue/"})
    void aFullQueueThereHoldsTheBridgeBackOnOneLink(String protocol, String prefix) {
        STAGE.rest("PUT", "/v1/queues/" + name + "-to", "{'maxMessages': 1}");
        post("/v1/queues/" + name + "/messages", "a", "b", "c");

        String path = define(protocol, "out", "queue://" + name, prefix + name + "-to", ", 'window': 1");
        awaitStatus(path, "state", "blocked");
        STAGE.rest("PUT", "/v1/queues/" + name + "-to", "{}");

        awaitBodies(name + "-to", "a", "b", "c");
        assertThat(status(path).getMap()).doesNotContainKey("errors");
    }

    @Test
    void aMessageThatCanNeverFitTheQueueHereBecomesADeadLetter() {
        STAGE.rest("PUT", "/v1/queues/" + name + "-to", "{'maxBytes': '2KiB'}");
        post("/v1/queues/" + name + "/messages", "x".repeat(3_000), "small");

        String path = define("amqp", "in", "queue://" + name + "-to", name, "");

        awaitBodies(name + "-to", "small");
        awaitStatus(path, "deadLettered", 1);
    }

    @Test
    void retentionWaitsForABridgeUntilItHasSentTheRecordsOrIsDeleted() {
        int count = 3_000;
        for (String log : List.of(name, name + "-control")) {
            STAGE.rest("PUT", "/v1/logs/" + log, "{'partitions': 1}");
        }
        String path = define("amqp", "out", "log://" + name, name + "-to", ", 'paused': true");
        for (String log : List.of(name, name + "-control")) {
            for (int sent = 0; sent < count; sent += 500) {
                assertThat(STAGE.request(
                                        "POST",
                                        "/v1/logs/" + log + "/records",
                                        new JsonArray(Collections.nCopies(500, Map.of("body", "x"))).encode(),
                                        "Content-Type",
                                        "application/vnd.crossdock+json")
                                .statusCode())
                        .isEqualTo(200);
            }
            STAGE.rest("PUT", "/v1/logs/" + log, "{'retention': '100ms', 'segmentBytes': '4KiB'}");
        }
        await().atMost(Stage.PATIENCE).until(() -> startOffset(name + "-control") == count);
        assertThat(startOffset(name)).isLessThan(count);

        define("amqp", "out", "log://" + name, name + "-to", "");

        awaitStatus(path, "messages", count);
        await().atMost(Stage.PATIENCE).until(() -> startOffset(name) == count);
        STAGE.rest("DELETE", defined.remove(0), "");
        post("/v1/logs/" + name + "/records", "after");
        await().atMost(Stage.PATIENCE).until(() -> startOffset(name) == count + 1);
        STAGE.rest("DELETE", "/v1/queues/" + name + "-to", "");
    }

    private static long startOffset(String log) {
        return STAGE.rest("GET", "/v1/logs/" + log, "")
                .getJsonObject("status")
                .getJsonArray("partitions")
                .getJsonObject(0)
                .getLong("startOffset");
    }

    @Test
    void anotherCrossdocksLogIsReadOnFromWhereAPauseLeftIt() {
        STAGE.define(new Address.Log(name));
        String path = define("amqp", "in", "queue://" + name + "-to", "log://" + name, "");
        awaitStatus(path, "state", "running");
        define("amqp", "in", "queue://" + name + "-to", "log://" + name, ", 'paused': true");
        awaitStatus(path, "state", "idle");

        post("/v1/logs/" + name + "/records", "meanwhile");
        define("amqp", "in", "queue://" + name + "-to", "log://" + name, "");

        awaitBodies(name + "-to", "meanwhile");
    }

    @Test
    void anMqttBridgeThatIsDeletedAndDefinedAgainEndsItsOldFilter() {
        awaitStatus(define("mqtt", "in", "queue://" + name, name + "/old", ""), "state", "running");
        STAGE.rest("DELETE", defined.remove(0), "");
        awaitStatus(define("mqtt", "in", "queue://" + name, name + "/new", ""), "state", "running");

        post("/v1/topics/" + name + "/old", "old");
        post("/v1/topics/" + name + "/new", "new");

        awaitBodies(name, "new");
    }

    @Test
    void whatHoldsABridgesBacklogIsNotDeletedFromUnderItAndAQueueOfItsUsersComesBack() {
        bridge("amqp", "out", "topic://" + name, name + "-to", "");
        bridge("amqp", "out", "log://" + name + "-log", name + "-to", "");
        String fromQueue = bridge("amqp", "out", "queue://" + name, name + "-to", "");

        for (String path : defined) {
            String source = URLEncoder.encode(status(path).getString("source"), UTF_8);
            assertThat(STAGE.request("DELETE", "/v1/queues/" + source, "").statusCode())
                    .isEqualTo(path.equals(fromQueue) ? 204 : 409);
        }
        post("/v1/topics/" + name, "x");
        post("/v1/logs/" + name + "-log/records", "x");
        post("/v1/queues/" + name + "/messages", "x");

        defined.forEach(path -> awaitStatus(path, "messages", 1));
    }

    @Test
    void aBridgeThatStopsReadingATopicKeepsItsBacklogWhichStopsFilling() {
        define("amqp", "out", "topic://" + name, name + "-to", ", 'paused': true");
        post("/v1/topics/" + name, "before");

        define("amqp", "out", "queue://" + name, name + "-to", ", 'paused': true");
        post("/v1/topics/" + name, "after");

        awaitBodies("%24bridge%2F" + name, "before");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            'url': 'stomp://127.0.0.1', 'local': 'queue://a'                          | scheme
            'url': 'amqp://u:hunter2@127.0.0.1', 'local': 'queue://a'                 | password
            'url': 'amqp://127.0.0.1', 'local': 'a'                                   | local
            'url': 'mqtt://127.0.0.1', 'local': 'queue://a', 'options': {'qos': 2}    | qos
            'url': 'kafka://127.0.0.1', 'local': 'queue://a', 'options': {'acks': 0}  | acks
            'url': 'amqp://127.0.0.1', 'local': 'queue://a', 'trust': 'x'             | not encrypted
            'url': 'kafka://127.0.0.1', 'local': 'queue://a', 'trust': 'x'            | not encrypted
            'url': 'mqtts://127.0.0.1', 'local': 'queue://a', 'trust': 'ca.pem'       | PEM
            'url': 'amqp://127.0.0.1', 'local': 'topic://a/#, b/#'                    | looks like a list
            'url': 'amqp://127.0.0.1', 'local': 'topic://topic://a/#'                 | two schemes
            'url': 'amqp://127.0.0.1', 'local': 'queue://queue://pay'                 | two schemes
            'url': 'amqp://127.0.0.1', 'local': 'queue://pay '                        | ends with a space
            'url': 'amqp://127.0.0.1', 'local': 'queue://a', 'remote': 'pay '         | ends with a space
            'url': 'amqp://127.0.0.1', 'local': 'queue://a', 'remote': 'topic://a.>, b.>' | looks like a list
            'url': 'mqtt://127.0.0.1', 'local': 'topic://a/#', 'remote': 'topic://a/#' | has no scheme
            'url': 'mqtt://127.0.0.1', 'local': 'queue://a', 'remote': 'a/b, c/d'     | looks like a list
            'url': 'jms://none', 'local': 'queue://a'                                 | remote
            """)
    void aBadDefinitionIsRefusedByName(String fields, String named) {
        JsonObject all = JsonObject.of("remote", "b", "paused", true)
                .mergeIn(new JsonObject(("{" + fields + "}").replace('\'', '"')));
        var answer = STAGE.request("PUT", "/v1/bridges/" + name, all.encode());

        assertThat(answer.statusCode()).isEqualTo(400);
        assertThat(answer.body()).contains(named).doesNotContain("hunter2");
    }
}
