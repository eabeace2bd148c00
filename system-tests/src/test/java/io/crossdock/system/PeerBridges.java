package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * What bridges must do with every real broker, in a heap of 128 MiB. A subclass starts that broker, limits its messages to
 * {@link #PEER_LIMIT_BYTES}, and sends and receives there with its own client. The Maven profile {@code peers} runs them.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class PeerBridges {
    static final int PEER_LIMIT_BYTES = 5 << 20;

    private static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience", 120));

    final BrokerProcess here = new BrokerProcess();
    PeerBroker peer;

    /** This test's own, for its queues here and its address there. */
    String name;

    private final Map<String, Integer> errorsAtStart = new HashMap<>();
    private int tests;

    abstract PeerBroker startPeer(Path folder) throws Exception;

    /** Makes a queue or topic there, and returns the {@code url}, {@code remote} and any options of a bridge to it. */
    abstract JsonObject create(String address) throws Exception;

    JsonObject createToKill(String address) throws Exception {
        return create(address);
    }

    /** Returns once the other broker has confirmed them. */
    abstract void sendThere(String address, List<String> bodies) throws Exception;

    /** Whether what it has confirmed survives its being killed. */
    boolean isDurable() {
        return true;
    }

    @BeforeAll
    void startBrokers() throws Exception {
        here.beforeEach(null);
        peer = startPeer(Files.createDirectory(here.folder().resolve("peer")));
        here.setVariable("JAVA_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Xmx128m -XX:+ExitOnOutOfMemoryError");
        here.start();
    }

    @AfterAll
    void stopBrokers() throws Exception {
        try {
            peer.close();
        } finally {
            here.afterEach(null);
        }
    }

    @BeforeEach
    void pickName() {
        name = "t" + ++tests;
    }

    @AfterEach
    void deleteBridges() throws Exception {
        for (String path : List.of("bridges/in-" + name, "bridges/out-" + name, "queues/dead-letters")) {
            here.request("DELETE", "/v1/" + path, "");
        }
    }

    @Test
    void aFullAndSlowQueueHereHoldsTheSourceBackOnOneLink() throws Exception {
        here.rest("PUT", "/v1/queues/in-" + name, "{\"maxMessages\": 7}");
        start("in", create(name));

        sendThere(name, numbered(0, 100));

        awaitStatus("in", "messages", 7);
        awaitTrouble("in", "blocked", "maxMessages 7");
        assertThat(take("in-" + name, 100)).isEqualTo(numbered(0, 100));
        assertRunsOnItsFirstLink("in");
    }

    @Test
    void aFrozenPeerShowsAndCostsNothing() throws Exception {
        thereAndBack(create(name));
        peer.freeze(true);
        try {
            sendHere(numbered(0, 50));
            until(() -> assertThat(status("out").getString("state")).isIn("blocked", "retrying"));
        } finally {
            peer.freeze(false);
        }

        assertThat(take("in-" + name, 50)).isEqualTo(numbered(0, 50));
        assertRunsOnItsFirstLink("out");
        assertRunsOnItsFirstLink("in");
    }

    @Test
    void everyMessageCrossesOnceAlthoughEitherSideIsKilled() throws Exception {
        JsonObject fields = createToKill(name);
        thereAndBack(fields.put("window", 10));
        sendHere(numbered(0, 200));
        until(() -> assertThat(depth("in-" + name)).isGreaterThanOrEqualTo(isDurable() ? 1 : 200));

        peer.kill();
        try {
            sendHere(numbered(200, 400));
            awaitStatus("in", "state", "retrying");
            awaitStatus("out", "state", "retrying");
        } finally {
            peer.restart();
        }
        // A new definition does not wait for the back-off, which has grown while the peer started.
        thereAndBack(fields.put("window", 11));
        until(() -> assertThat(depth("in-" + name)).isGreaterThan(200));
        here.kill();
        here.start();

        until(() -> assertThat(depth("out-" + name)).isZero());
        sendHere(List.of("last"));
        List<String> expected = new ArrayList<>(numbered(0, 400));
        expected.add("last");
        assertCrossedDespiteKills(expected);
    }

    void assertCrossedDespiteKills(List<String> expected) throws Exception {
        assertThat(take("in-" + name, expected.size())).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(depth("in-" + name)).isZero();
    }

    @Test
    @Tag("load")
    void largeMessagesWaitAtTheSourceAndNotInTheHeap() throws Exception {
        // Together they are larger than the heap.
        int count = 34;
        here.rest("PUT", "/v1/queues/in-" + name, "{\"maxMessages\": 1}");
        JsonObject fields = create(name);
        start("in", fields);
        String body = "x".repeat(4 << 20);
        for (int i = 0; i < count; i++) {
            here.rest("POST", "/v1/queues/out-" + name + "/messages", body);
        }

        start("out", fields);
        awaitStatus("out", "messages", count);
        awaitStatus("in", "state", "blocked");
        here.rest("PUT", "/v1/queues/in-" + name, "{}");

        awaitStatus("in", "messages", count);
        assertRunsOnItsFirstLink("in");
        assertThat(take("in-" + name, 1).get(0).equals(body)).isTrue();
        here.rest("DELETE", "/v1/queues/in-" + name, "");
    }

    @Test
    void aMessageThatIsTooLargeThereIsAloneDeadLettered() throws Exception {
        assertOnlyTheLargeOneIsDeadLettered(create(name), PEER_LIMIT_BYTES + 1);
    }

    final void assertOnlyTheLargeOneIsDeadLettered(JsonObject fields, int sizeBytes) throws Exception {
        start("in", fields);
        sendHere(numbered(0, 3));
        here.rest("POST", "/v1/queues/out-" + name + "/messages", "x".repeat(sizeBytes));
        sendHere(numbered(3, 6));

        define("out", fields);

        assertThat(take("in-" + name, 6)).isEqualTo(numbered(0, 6));
        assertThat(take("dead-letters", 1).get(0).length()).isEqualTo(sizeBytes);
        assertThat(awaitStatus("out", "messages", 6).getMap()).containsEntry("deadLettered", 1);
        assertThat(status("in").getMap()).doesNotContainKey("repeats");
    }

    final void thereAndBack(JsonObject fields) throws Exception {
        start("in", fields);
        start("out", fields);
    }

    /** The bridge is named like {@code in-NAME}, and so is its queue here unless the fields give another {@code local}. */
    final void define(String direction, JsonObject fields) throws Exception {
        JsonObject all = JsonObject.of("direction", direction, "local", "queue://" + direction + "-" + name)
                .mergeIn(fields);
        here.rest("PUT", "/v1/bridges/" + direction + "-" + name, all.encode());
    }

    final void start(String direction, JsonObject fields) throws Exception {
        define(direction, fields);
        errorsAtStart.put(direction, awaitStatus(direction, "state", "running").getInteger("errors", 0));
    }

    /** Each link that ends counts as an error. */
    final void assertRunsOnItsFirstLink(String direction) {
        JsonObject status = awaitStatus(direction, "state", "running");
        assertThat(status.getInteger("errors", 0)).as("%s", status).isEqualTo(errorsAtStart.get(direction));
    }

    final void awaitTrouble(String bridge, String state, String reason) {
        until(() -> {
            JsonObject status = status(bridge);
            assertThat(status.getString("state") + ": " + status.getString("lastError"))
                    .startsWith(state)
                    .contains(reason);
        });
    }

    final void pause(String direction, JsonObject fields) throws Exception {
        define(direction, fields.copy().put("paused", true));
        awaitStatus(direction, "state", "idle");
    }

    /** Expects the bridge to have halted at a gap, and accepts that as its error says. */
    final void skipGap(JsonObject fields, String described) throws Exception {
        String error = awaitStatus("in", "state", "halted").getString("lastError");
        assertThat(error).contains(described);
        assertThat(depth("in-" + name)).isZero();
        define("in", fields.copy().put("skipGapAt", error.replaceFirst(".*skipGapAt set to ", "")));
    }

    final JsonObject status(String bridge) throws Exception {
        return here.rest("GET", "/v1/bridges/" + bridge + "-" + name, "").getJsonObject("status");
    }

    final JsonObject awaitStatus(String bridge, String field, Object value) {
        JsonObject[] seen = {null};
        until(() -> {
            seen[0] = status(bridge);
            assertThat(seen[0].getMap()).as(bridge).containsEntry(field, value);
        });
        return seen[0];
    }

    static void until(ThrowingRunnable assertion) {
        await().atMost(PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .untilAsserted(assertion);
    }

    static List<String> numbered(int from, int to) {
        return IntStream.range(from, to).mapToObj(i -> "message " + i).toList();
    }

    static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    final void sendHere(List<String> bodies) throws Exception {
        here.post(
                "/v1/queues/out-" + name + "/messages",
                new JsonArray(bodies.stream().map(body -> Map.of("body", body)).toList()));
    }

    final long depth(String queue) throws Exception {
        JsonObject status = here.rest("GET", "/v1/queues/" + queue, "").getJsonObject("status");
        return status.getLong("ready") + status.getLong("inFlight");
    }

    /** The bodies of the next messages, as text. */
    final List<String> take(String queue, int count) {
        List<String> bodies = new ArrayList<>();
        until(() -> {
            for (Object each : here.rest(
                            "POST", "/v1/queues/" + queue + "/receive?ack=auto&max=" + (count - bodies.size()), "")
                    .getJsonArray("messages", new JsonArray())) {
                JsonObject message = (JsonObject) each;
                bodies.add(
                        message.containsKey("bodyBase64")
                                ? new String(Base64.getDecoder().decode(message.getString("bodyBase64")), UTF_8)
                                : message.getString("body"));
            }
            assertThat(bodies.size())
                    .as("messages in %s; %s", queue, here.rest("GET", "/v1/bridges", ""))
                    .isEqualTo(count);
        });
        return bodies;
    }
}
