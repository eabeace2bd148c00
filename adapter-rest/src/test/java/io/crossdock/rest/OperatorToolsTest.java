package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The routes on which the console relies in order to be exact. */
class OperatorToolsTest extends RestFixture {
    @Override
    Map<String, String> settings() {
        return Map.of("admin.password", "admin");
    }

    private Answer as(String user, String method, String path, String body, String... headers) {
        String login = "Basic " + Base64.getEncoder().encodeToString((user + ":" + user).getBytes(UTF_8));
        return send(
                method,
                "/v1/" + path,
                json(body),
                Stream.concat(Stream.of("Authorization", login, JSON_FORM[0], JSON_FORM[1]), Stream.of(headers))
                        .toArray(String[]::new));
    }

    private Answer admin(String method, String path, String body, String... headers) {
        return as("admin", method, path, body, headers);
    }

    private Answer read(String path) {
        return admin("GET", path, "").is(200);
    }

    private static List<String> each(Answer answer, String list, String field) {
        return answer.items(list).stream().map(item -> item.getString(field)).toList();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            queues     | {'maxDeliveries':1}                                | {'maxDeliveries':2}
            logs       | {'retention':'1d'}                                 | {'retention':'2d'}
            users      | {'roles':['admin'],'password':'a'}                 | {'roles':['monitor']}
            roles      | {'send':['queue://a']}                             | {'send':['queue://b']}
            namespaces | {'maxRate':1}                                      | {'maxRate':2}
            webhooks   | {'queue':'a','url':'http://127.0.0.1/','paused':true} | {'queue':'b','url':'http://127.0.0.1/','paused':true}
            """)
    void aStaleEditNeitherOverwritesNorRevives(String kind, String first, String second) {
        String path = kind + "/edited";
        admin("PUT", path, first, "If-None-Match", "*").is(201);
        admin("PUT", path, first, "If-None-Match", "*").isProblem(412, "exists already");
        String version = read(path).header("ETag");
        admin("PUT", path, second, "If-Match", version).is(200);
        admin("PUT", path, first, "If-Match", version).isProblem(412, "has been changed");
        admin("DELETE", path, "", "If-Match", version).isProblem(412, "has been changed");
        version = read(path).header("ETag");
        admin("DELETE", path, "", "If-Match", version).is(204);
        admin("PUT", path, first, "If-Match", version).isProblem(412, "has been deleted");
        assertThat(admin("GET", path, "").is(404).header("ETag")).isNull();
    }

    @Test
    void ofEditsThatRaceFromOneVersionOnlyOneIsMade() {
        admin("PUT", "queues/raced", "{}").is(201);
        String version = read("queues/raced").header("ETag");
        List<CompletableFuture<Integer>> edits = IntStream.range(1, 9)
                .mapToObj(n -> CompletableFuture.supplyAsync(
                        () -> admin("PATCH", "queues/raced", "{'maxMessages':" + n + "}", "If-Match", version)
                                .status(),
                        task -> new Thread(task).start()))
                .toList();
        assertThat(edits.stream().map(CompletableFuture::join))
                .containsOnly(200, 412)
                .containsOnlyOnce(200);
    }

    @Test
    void aPatchChangesTopicsAndResetsASettingAndLeavesTheRest() {
        admin("PUT", "queues/patched", "{'topics':['a'],'maxDeliveries':3,'order':'lifo'}")
                .is(201);
        JsonObject queue = admin("PATCH", "queues/patched", "{'topics':['b/#'],'maxDeliveries':null}")
                .is(200)
                .json();
        assertThat(queue.getJsonArray("topics")).containsExactly("b/#");
        assertThat(queue.getMap()).containsEntry("maxDeliveries", 10).containsEntry("order", "lifo");
    }

    @Test
    void aMoveOrRedriveThatIsRefusedMidwayTellsHowFarItCame() {
        admin("PUT", "queues/narrow", "{'maxMessages':2}").is(201);
        admin("POST", "queues/wide/messages", "[{'body':'a'},{'body':'b'},{'body':'c'}]")
                .is(200);
        String ids = new JsonArray(each(read("queues/wide/messages"), "messages", "id")).encode();
        assertThat(admin("POST", "queues/wide/messages/move", "{'to':'narrow','ids':" + ids + "}")
                        .isProblem(429, "after 2 were moved", "narrow")
                        .json()
                        .getInteger("moved"))
                .isEqualTo(2);

        for (String queue : List.of("narrow", "wide")) {
            admin("PATCH", "queues/" + queue, "{'deadLetterQueue':'letters'}").is(200);
            each(admin("POST", "queues/" + queue + "/receive?max=9", ""), "messages", "receipt")
                    .forEach(receipt -> admin("POST", "queues/" + queue + "/receipts/" + receipt + "/reject", "")
                            .is(204));
        }
        admin("PATCH", "queues/narrow", "{'maxMessages':1}").is(200);
        String second = each(read("queues/letters/messages"), "messages", "id").get(1);
        admin("POST", "queues/letters/messages/redrive", "{'ids':['" + second + "']}")
                .is(200);
        assertThat(admin("POST", "queues/letters/redrive", "")
                        .isProblem(429, "narrow")
                        .json()
                        .getInteger("moved"))
                .isOne();
        assertThat(read("queues/letters/messages").bodies("messages")).containsExactly("a");
    }

    @Test
    void aSearchGoesThroughADeepQueueInStretches() {
        String filler = Stream.generate(() -> "{'body':'hay'}").limit(6_000).collect(Collectors.joining(",", "[", "]"));
        admin("POST", "queues/deep/messages", filler).is(200);
        admin("POST", "queues/deep/messages", filler).is(200);
        String large = "x".repeat((64 << 10) - 3) + "NÉEDLE";
        admin(
                        "POST",
                        "queues/deep/messages",
                        "[{'body':'" + large + "'},{'properties':{'a':'néedle'}},{'key':'néedle'}]")
                .is(200);
        String search = "queues/deep/search?text=" + encode("néedle");
        JsonObject first = read(search).json();
        assertThat(first.getJsonArray("messages")).isEmpty();
        JsonObject rest = read(search + "&after=" + first.getString("next")).json();
        assertThat(rest.getJsonArray("messages")).hasSize(3);
        assertThat(first.getInteger("examined") + rest.getInteger("examined")).isEqualTo(12_003);
        assertThat(rest.containsKey("next")).isFalse();

        String selecting = "queues/deep/search?selector=" + encode("a = 'néedle'");
        JsonObject passed = read(selecting).json();
        assertThat(passed.getJsonArray("messages")).isEmpty();
        assertThat(passed.getInteger("examined")).isBetween(1, 11_000);
        assertThat(read(selecting + "&after=" + passed.getString("next")).items("messages"))
                .hasSize(1);
    }

    @Test
    void theTreeComesByBranchAndShowsAUserOnlyWhatItMayReceive() {
        for (String topic : List.of("t", "t-1", "t/", "t/a/hidden", "t/a/x/1", "t/a/x/2", "t/b/hidden", "t/c")) {
            admin("POST", "topics/" + topic, "{'body':'v','retain':true}").is(200);
        }
        assertThat(each(read("topic-tree"), "entries", "name")).containsExactly("t", "t-1", "t/");
        Answer first = read("topic-tree?branch=t/&limit=2");
        assertThat(each(first, "entries", "name")).containsExactly("t/", "t/a/");
        assertThat(first.items("entries").get(0).getJsonObject("message").getString("body"))
                .isEqualTo("v");
        assertThat(each(read("topic-tree?branch=t/&after=" + first.json().getString("next")), "entries", "name"))
                .containsExactly("t/b/", "t/c");
        assertThat(each(read("topic-tree?match=IDD"), "entries", "name")).containsExactly("t/a/hidden", "t/b/hidden");

        admin("PUT", "roles/part", "{'receive':['topic://t/a/x/#','queue://own'],'manage':['log://own']}")
                .is(201);
        admin("PUT", "users/part", "{'roles':['part'],'password':'part'}").is(201);
        assertThat(each(as("part", "GET", "topic-tree?branch=t/", ""), "entries", "name"))
                .containsExactly("t/a/");
        assertThat(each(as("part", "GET", "topic-tree?match=idd", ""), "entries", "name"))
                .isEmpty();
        assertThat(as("part", "GET", "self", "").json().getJsonArray("may"))
                .containsExactly("receive-topics", "create-logs");
        assertThat(as("part", "GET", "rights?address=queue://own", "").json().getJsonArray("rights"))
                .containsExactly("receive");
        as("part", "GET", "history", "").is(403);
        as("part", "GET", "standby", "").is(403);
    }
}
