package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.crossdock.fixtures.Brokers;
import io.vertx.core.json.JsonObject;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class InsightTest extends RestFixture {
    @Test
    void aReportSaysWhyAQueueIsNotDraining() {
        post("/v1/queues/stuck/messages", json("[{'key': 'k'}, {'key': 'k'}, {'key': 'k'}]"), JSON_FORM);
        assertThat(findings("stuck")).containsExactly("No consumer is attached.");
        post("/v1/queues/stuck/receive?lease=5m", "").is(200);
        CompletableFuture<Answer> waiting =
                start("POST", "/v1/queues/stuck/receive?wait=1m", new byte[0], "User-Agent", "second");
        await().untilAsserted(() ->
                assertThat(findings("stuck")).singleElement().asString().contains("'k'", "2 messages wait behind it"));
        List<JsonObject> consumers = get("/v1/queues/stuck/consumers").items("consumers");
        assertThat(consumers)
                .extracting(each -> each.getString("state"), each -> each.getInteger("unsettled"))
                .containsExactly(tuple("detached", 1), tuple("ready", 0));
        assertThat(consumers.get(0).getJsonObject("oldestUnsettled").getString("id"))
                .isEqualTo(ids("stuck").get(0));

        String connection = consumers.get(1).getJsonObject("client").getString("connection");
        await().untilAsserted(
                        () -> assertThat(get("/v1/connections?match=SECOND").items("connections"))
                                .extracting(each -> each.getJsonObject("client").getString("connection"))
                                .containsExactly(connection));
        send("DELETE", "/v1/connections/" + connection, "").is(204);
        waiting.join().isProblem(410, "closed by the operator");
        await().untilAsserted(() ->
                send("DELETE", "/v1/connections/" + connection, "").isProblem(404, connection));

        post("/v1/queues/stuck/settings", json("{'paused': true}")).is(200);
        assertThat(findings("stuck").get(0)).contains("paused");
    }

    @Test
    void aSelectorThatMatchesNothingIsNamed() {
        post("/v1/queues/picky/messages", "x");
        CompletableFuture<Answer> waiting =
                start("POST", "/v1/queues/picky/receive?wait=1m&selector=" + encode("n = 1"), new byte[0]);
        await().untilAsserted(() ->
                assertThat(findings("picky")).singleElement().asString().contains("selector"));
        post("/v1/queues/picky/messages", "y", "Crossdock-Property-n", "1");
        waiting.join().is(200);
    }

    @Test
    void chosenMessagesMoveOrGoUnlessAConsumerHasThem() {
        put("/v1/queues/to", "");
        post(
                "/v1/queues/from/messages",
                json("[{'body': 'a'}, {'body': 'b'}, {'body': 'c'}, {'body': 'd'}, {'body': 'e'}]"),
                JSON_FORM);
        List<String> ids = ids("from");
        post("/v1/queues/from/receive?lease=5m", "").is(200);
        pick("move", ids.subList(1, 2), "missing").isProblem(404, "missing");
        pick("move", ids.subList(1, 2), "topic://a").isProblem(400, "queue");
        pick("delete", List.of(), null).isProblem(400, "ids");
        put(
                        "/v1/schemas/numbers",
                        json("{'address': 'queue://to', 'schema': {'type': 'number'}, 'onFailure': 'dead-letter'}"))
                .is(201);
        pick("move", ids.subList(1, 2), "to").isProblem(400, "schema");
        send("DELETE", "/v1/schemas/numbers", "").is(204);

        assertThat(pick("move", ids.subList(0, 3), "to").json()).isEqualTo(JsonObject.of("moved", 2));
        assertThat(pick("delete", ids.subList(0, 4), null).json()).isEqualTo(JsonObject.of("deleted", 1));
        assertThat(pick("resend", ids.subList(3, 5), null).json()).isEqualTo(JsonObject.of("resent", 1));
        pick("resend", ids.subList(4, 5), "queue://to").is(200);
        assertThat(get("/v1/queues/from/messages").bodies("messages")).containsExactly("a", "e", "e");
        assertThat(get("/v1/queues/to/messages").bodies("messages")).containsExactly("b", "c", "e");
    }

    @Test
    void anIdIsValidInNoOtherQueue() {
        put("/v1/queues/elsewhere", "");
        post("/v1/queues/again/messages", "earlier");
        JsonObject earlier = JsonObject.of("ids", ids("again"));
        String next = get("/v1/queues/again/messages").json().getString("next");
        send("DELETE", "/v1/queues/again", "").is(204);
        post("/v1/queues/again/messages", "later");

        post("/v1/queues/again/messages/delete", earlier.encode()).isProblem(410, "another queue");
        post("/v1/queues/again/messages/resend", earlier.encode()).isProblem(410, "another queue");
        post("/v1/queues/again/messages/move", earlier.put("to", "elsewhere").encode())
                .isProblem(410, "another queue");
        get("/v1/queues/again/messages?after=" + next).isProblem(410, "another queue");
        post("/v1/queues/again/messages/delete", json("{'ids': ['12']}")).isProblem(400, "ids");
        assertThat(get("/v1/queues/again/messages").bodies("messages")).containsExactly("later");
    }

    @Test
    void aMovedOrResentMessageKeepsItsDelayAndItsExpiry() {
        put("/v1/queues/postponed", "");
        long dueMillis = System.currentTimeMillis() + 3_600_000;
        publish(Message.to(Address.parse("queue://timed"), Content.text("later"))
                .deliverAtMillis(dueMillis)
                .expiresAtMillis(dueMillis + 60_000)
                .build());
        JsonObject original = get("/v1/queues/timed/messages").items("messages").get(0);
        String fields =
                JsonObject.of("ids", ids("timed"), "to", "queue://postponed").encode();

        post("/v1/queues/timed/messages/resend", fields).is(200);
        post("/v1/queues/timed/messages/move", fields).is(200);

        assertThat(status("postponed", "delayed")).isEqualTo(2);
        assertThat(get("/v1/queues/postponed/messages").items("messages"))
                .extracting(copy -> copy.getValue("expiresAt"))
                .doesNotContainNull()
                .containsExactly(original.getValue("expiresAt"), original.getValue("expiresAt"));
    }

    @Test
    void unmatchedTopicsAreCountedAndBounded() {
        put("/v1/queues/heard", json("{'topics': ['heard']}"));
        long before = unmatchedTotal();
        List.of("lost", "heard", "lost", "lost").forEach(topic -> post("/v1/topics/" + topic, "x"));
        post("/v1/topics/kept", "x", "Crossdock-Retain", "true");
        assertThat(get("/v1/unmatched").items("unmatched"))
                .extracting(each -> each.getString("address"), each -> each.getInteger("count"))
                .containsExactly(tuple("topic://lost", 3));
        assertThat(unmatchedTotal() - before).isEqualTo(3);
        IntStream.range(0, 150)
                .forEach(i -> publish(
                        Message.to(Topic.of("many/" + i), Content.text("")).build()));
        assertThat(get("/v1/unmatched").items("unmatched")).hasSize(100);
    }

    @Test
    void flowsLeadFromSenderToReceiver() {
        put("/v1/queues/pond", json("{'topics': ['river']}"));
        get("/v1/flows").is(200);
        post("/v1/topics/river", "x", "User-Agent", "spring");
        post("/v1/queues/pond/receive?ack=auto", "", "User-Agent", "duck").is(200);
        assertThat(get("/v1/flows").items("flows"))
                .filteredOn(flow -> flow.getDouble("rate") > 0)
                .extracting(flow -> flow.getString("from") + " > " + flow.getString("to"))
                .contains("spring > topic://river", "topic://river > queue://pond", "queue://pond > duck");
    }

    @Test
    void theOverviewAddsUpEveryQueue() {
        post("/v1/queues/deepest/messages", "[" + "{},".repeat(49) + "{}]", JSON_FORM);
        JsonObject overview = get("/v1/overview").json();
        List<JsonObject> queues = get("/v1/queues").items("queues");
        assertThat(overview.getInteger("nodes")).isEqualTo(Brokers.NODES);
        assertThat(overview.getJsonObject("queued").getLong("ready"))
                .isEqualTo(queues.stream()
                        .mapToLong(queue -> queue.getJsonObject("status").getLong("ready"))
                        .sum());
        assertThat(overview.getJsonArray("deepest").getJsonObject(0).getString("name"))
                .isEqualTo("deepest");
        assertThat(get("/v1/queues?match=EEPE").items("queues")).hasSize(1);
    }

    @Test
    void retainedMessagesComeInPagesByTopic() {
        List<String> topics =
                IntStream.range(10, 35).mapToObj(i -> "shelf/" + i).toList();
        topics.forEach(topic -> post("/v1/topics/" + topic, topic, "Crossdock-Retain", "true"));
        List<String> seen = new ArrayList<>();
        for (String after = "a"; after != null; ) {
            Answer page = get("/v1/retained?filter=shelf/%2B&limit=7&after=" + after);
            seen.addAll(page.bodies("retained"));
            after = page.json().getString("next");
        }
        assertThat(seen).isEqualTo(topics);
        assertThat(get("/v1/retained?filter=shelf/10&after=z").items("retained"))
                .isEmpty();
    }

    @Test
    void theConsoleIsServedUnderAStrictPolicy() {
        Answer page = get("/").is(200);
        assertThat(page.header("Content-Security-Policy"))
                .contains("default-src 'none'", "script-src 'self';", "require-trusted-types-for")
                .doesNotContain("unsafe");
        assertThat(Pattern.compile("(?:src|href)=\"([^\"]+)\"")
                        .matcher(page.text())
                        .results()
                        .toList())
                .isNotEmpty()
                .allSatisfy(link -> get("/" + link.group(1)).is(200));
        get("/", "If-None-Match", page.header("ETag")).is(304);
        get("/console/missing.js").isProblem(404, "missing.js");
        get("/console/../openapi.yaml").is(404);
    }

    private long unmatchedTotal() {
        return get("/v1/overview").items("protocols").stream()
                .mapToLong(each -> each.getLong("unmatched"))
                .sum();
    }

    private List<String> findings(String queue) {
        return get("/v1/queues/" + queue + "/consumers").is(200).json().getJsonArray("findings").stream()
                .map(String::valueOf)
                .toList();
    }

    private List<String> ids(String queue) {
        return get("/v1/queues/" + queue + "/messages").items("messages").stream()
                .map(message -> message.getString("id"))
                .toList();
    }

    private Answer pick(String action, List<String> ids, String to) {
        JsonObject fields = JsonObject.of("ids", ids);
        return post("/v1/queues/from/messages/" + action, (to == null ? fields : fields.put("to", to)).encode());
    }
}
