package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.Transaction;
import io.vertx.core.json.JsonObject;
import java.nio.charset.Charset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AdministrationTest extends RestFixture {
    @Test
    void definesDescribesAndDeletesAQueue() {
        String definition =
                json("{'topics':['a/#',{'filter':'b/+','selector':'n > 1'}],'maxBytes':'1MiB','maxDeliveries':3}");
        JsonObject queue = put("/v1/queues/defined", definition).is(201).json();
        assertThat(queue.fieldNames())
                .containsAll(QueueSettings.all().stream().map(Setting::key).toList());
        new JsonObject(definition)
                .forEach(field -> assertThat(queue.getValue(field.getKey())).isEqualTo(field.getValue()));
        assertThat(put("/v1/queues/defined", queue.encode()).is(200).json()).isEqualTo(queue);

        post("/v1/topics/a/x", "yes");
        assertThat(post("/v1/topics/b/x", "no", "Crossdock-Property-n", "1")
                        .json()
                        .getBoolean("routed"))
                .isFalse();
        post("/v1/topics/b/x", "also", "Crossdock-Property-n", "2");
        assertThat(get("/v1/queues/defined/messages").bodies("messages")).containsExactly("yes", "also");

        JsonObject changed = send("PATCH", "/v1/queues/defined", json("{'order':'lifo'}"))
                .is(200)
                .json();
        assertThat(changed.getMap()).containsEntry("order", "lifo").containsEntry("maxDeliveries", 3);
        send("DELETE", "/v1/queues/defined", "").is(204);
        get("/v1/queues/defined").isProblem(404, "defined");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'topic':['a']}                | 'topic'; the nearest is topics
            {'maxMesages':null}            | the nearest is maxMessages
            {'partitions':2}               | 'partitions'
            {'topics':'a'}                 | topics must be a JSON array
            {'topics':[{'filtre':'a'}]}    | 'filtre'
            {'messageTtl':30}              | messageTtl: '30' must be a duration
            {'deadLetterQueue':['a']}      | single value
            []                             | must be a JSON object
            {topics:[]}                    | line 1, column 2
            """)
    void refusesABadDefinition(String body, String detail) {
        put("/v1/queues/bad", json(body)).isProblem(400, detail);
        get("/v1/queues/bad").is(404);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsJsonWithAByteOrderMark(String charset) {
        byte[] body = json("\ufeff{\r\n'topics':['caf\u00e9']}\r\n").getBytes(Charset.forName(charset));
        assertThat(start("PUT", "/v1/queues/" + charset, body)
                        .join()
                        .is(201)
                        .json()
                        .getJsonArray("topics"))
                .containsExactly("caf\u00e9");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a/b", "..", "a b+c", "100%", "messages"})
    void aQueueNameIsOpaque(String name) {
        assertThat(put("/v1/queues/" + encode(name), "").is(201).json().getString("name"))
                .isEqualTo(name);
    }

    @ParameterizedTest
    @ValueSource(strings = {"/v1/queues/kept", "/v1/logs/kept"})
    void aPutWithoutABodyKeepsTheDefinition(String path) {
        put(path, json("{'topics':['k']}")).is(201);
        assertThat(put(path, "").is(200).json().getJsonArray("topics")).containsExactly("k");
        assertThat(put(path, "{}").is(200).json().getJsonArray("topics")).isEmpty();
    }

    @Test
    void aWholeNumberMayHaveAPoint() {
        assertThat(put("/v1/queues/point", json("{'maxMessages':30.0}"))
                        .is(201)
                        .json()
                        .getInteger("maxMessages"))
                .isEqualTo(30);
        put("/v1/queues/point", json("{'maxMessages':30.5}")).isProblem(400, "whole number");
    }

    @Test
    void listsInPages() {
        Stream.of("zz1", "zz2", "zz3").forEach(name -> put("/v1/queues/" + name, ""));
        Answer first = get("/v1/queues?after=zz&limit=2");
        assertThat(first.items("queues"))
                .extracting(queue -> queue.getString("name"))
                .containsExactly("zz1", "zz2");
        Answer last = get("/v1/queues?limit=2&after=" + first.json().getString("next"));
        assertThat(last.items("queues"))
                .extracting(queue -> queue.getString("name"))
                .containsExactly("zz3");
        assertThat(last.json().fieldNames()).doesNotContain("next");
    }

    @Test
    void browsesInPagesWithoutTakingAndThenPurges() {
        Stream.of("a", "b", "c")
                .forEach(body -> post("/v1/queues/seen/messages", body, "Crossdock-Property-name", body));
        Answer first = get("/v1/queues/seen/messages?limit=2");
        assertThat(first.bodies("messages")).containsExactly("a", "b");
        assertThat(get("/v1/queues/seen/messages?after=" + first.json().getString("next"))
                        .bodies("messages"))
                .containsExactly("c");
        assertThat(get("/v1/queues/seen/messages?selector=name+%3D+'b'").bodies("messages"))
                .containsExactly("b");
        assertThat(send("DELETE", "/v1/queues/seen/messages", "").is(200).json().getLong("purged"))
                .isEqualTo(3);
        assertThat(get("/v1/queues/seen/messages").bodies("messages")).isEmpty();
    }

    @Test
    void aPausedQueueAcceptsButDoesNotDeliver() {
        put("/v1/queues/held", "");
        assertThat(post("/v1/queues/held/pause", "").is(200).json().getBoolean("paused"))
                .isTrue();
        post("/v1/queues/held/messages", "a").is(200);
        post("/v1/queues/held/receive", "").is(204);
        post("/v1/queues/held/resume", "").is(200);
        post("/v1/queues/held/receive", "").is(200);
    }

    @Test
    void defaultsApplyToQueuesThatAreCreatedByUse() {
        put("/v1/queue-defaults/jobs.*", json("{'maxDeliveries':2}")).is(204);
        assertThat(get("/v1/queue-defaults").json().encode())
                .isEqualTo(json("{'defaults':{'jobs.*':{'maxDeliveries':2}}}"));
        post("/v1/queues/jobs.mail/messages", "a");
        assertThat(get("/v1/queues/jobs.mail").json().getInteger("maxDeliveries"))
                .isEqualTo(2);
        put("/v1/queue-defaults/jobs.*", json("{'topics':['a']}")).isProblem(400, "topics");
        send("DELETE", "/v1/queue-defaults/jobs.*", "").is(204);
        assertThat(get("/v1/queue-defaults").json().getJsonObject("defaults")).isEmpty();
    }

    @Test
    void resolvesPreparedBranches() {
        put("/v1/queues/xa", "");
        for (String branch : List.of("1/keep", "2/drop")) {
            broker.call(session -> {
                Transaction transaction = session.begin();
                transaction.publish(Message.to(new Address.Queue("xa"), Content.text(branch))
                        .build());
                return transaction.prepare(branch);
            });
        }
        assertThat(get("/v1/transactions").json().getJsonArray("prepared"))
                .containsExactlyInAnyOrder("1/keep", "2/drop");
        post("/v1/transactions/1%2Fkeep/commit", "").is(204);
        post("/v1/transactions/2%2Fdrop/rollback", "").is(204);
        post("/v1/transactions/2%2Fdrop/commit", "").isProblem(404, "2/drop");
        assertThat(get("/v1/queues/xa/messages").bodies("messages")).containsExactly("1/keep");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "queues/absent",
                "queues/absent/messages",
                "logs/absent",
                "logs/absent/records",
                "logs/absent/events"
            })
    void aGetCreatesNothing(String path) {
        get("/v1/" + path).isProblem(404, "absent");
        get("/v1/" + path).isProblem(404, "absent");
    }
}
