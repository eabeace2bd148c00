package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class LogTest extends RestFixture {
    @Test
    void definesListsAndDeletesALog() {
        JsonObject log = put("/v1/logs/zoned", json("{'partitions':3,'retention':'1h','topics':['z/#']}"))
                .is(201)
                .json();
        assertThat(log.getMap()).containsEntry("partitions", 3).containsEntry("retention", "1h");
        assertThat(log.getJsonObject("status").getJsonArray("partitions")).hasSize(3);
        assertThat(get("/v1/logs?after=z").items("logs")).containsExactly(log);
        put("/v1/logs/no%20spaces", "").isProblem(400, "letters");
        send("DELETE", "/v1/logs/zoned", "").is(204);
        get("/v1/logs/zoned").is(404);
    }

    @Test
    void leavingOutAFieldNeverShortensHowLongRecordsAreKept() {
        put("/v1/logs/kept", json("{'retention':'0','compacted':true,'tombstoneRetention':'30d','appendTime':true}"))
                .is(201);
        assertThat(put("/v1/logs/kept", json("{'topics':['k/#']}"))
                        .is(200)
                        .json()
                        .getMap())
                .containsAllEntriesOf(
                        Map.of("retention", "0s", "compacted", true, "tombstoneRetention", "30d", "appendTime", false));
        post("/v1/definitions", json("{'logs':{'kept':{}}}")).is(200);
        assertThat(get("/v1/logs/kept").json().getMap())
                .containsEntry("retention", "0s")
                .containsEntry("compacted", true);

        assertThat(put("/v1/logs/kept", json("{'retention':null,'compacted':false}"))
                        .json()
                        .getMap())
                .containsEntry("retention", "7d")
                .containsEntry("compacted", false);
    }

    @Test
    void defaultsByPatternReachALogWithoutBecomingItsOwn() {
        put("/v1/logs/audit.old", json("{'retentionBytes':'0'}")).is(201);
        put("/v1/log-defaults/audit.*", json("{'retention':'90d','retentionBytes':'1GiB','partitions':2}"))
                .is(204);
        put("/v1/log-defaults/audit.*", json("{'stream':true}")).isProblem(400, "cannot be defaults");

        assertThat(put("/v1/logs/audit.new", json("{}")).json().getMap()).containsEntry("partitions", 2);
        assertThat(put("/v1/logs/audit.old", json("{'segmentAge':'1d'}")).json().getMap())
                .containsEntry("retention", "90d")
                .containsEntry("retentionBytes", "0")
                .containsEntry("partitions", 1);
        send("PATCH", "/v1/logs/audit.new", json("{'segmentAge':'1d'}")).is(200);
        send("DELETE", "/v1/log-defaults/audit.*", "").is(204);

        assertThat(get("/v1/log-defaults").json().getJsonObject("defaults")).isEmpty();
        assertThat(get("/v1/logs/audit.new").json().getMap())
                .containsEntry("retention", "7d")
                .containsEntry("partitions", 2);
    }

    @Test
    void norHowLongAQueuesMessagesAre() {
        put("/v1/queue-defaults/brief.*", json("{'messageTtl':'1m','overflow':'drop-oldest'}"))
                .is(204);
        put(
                        "/v1/queues/brief.not",
                        json("{'messageTtl':'0','overflow':'refuse','deadLetterExpired':true,'maxDeliveries':3}"))
                .is(201);
        assertThat(put("/v1/queues/brief.not", json("{'topics':['b/#']}"))
                        .json()
                        .getMap())
                .containsAllEntriesOf(Map.of(
                        "messageTtl", "0s", "overflow", "refuse", "deadLetterExpired", true, "maxDeliveries", 10));
    }

    @Test
    void aPatchChangesOnlyWhatItNames() {
        send("PATCH", "/v1/logs/patched", "{}").isProblem(404, "patched");
        put("/v1/logs/patched", json("{'retention':'1h','partitions':2,'topics':['p/#']}"))
                .is(201);
        send("PATCH", "/v1/logs/patched", json("{'retentoin':'2h'}")).isProblem(400, "retention");
        send("PATCH", "/v1/logs/patched", json("{'retentionBytes':'1GiB'}")).is(200);
        assertThat(get("/v1/logs/patched").json().getMap())
                .containsAllEntriesOf(
                        Map.of("retention", "1h", "retentionBytes", "1GiB", "partitions", 2, "topics", List.of("p/#")));
        assertThat(send("PATCH", "/v1/logs/patched", json("{'topics':['q/#']}"))
                        .json()
                        .getMap())
                .containsEntry("retention", "1h")
                .containsEntry("topics", List.of("q/#"));
    }

    @Test
    void aSharedGroupIsReadSettledMeasuredAndRewound() {
        String group = "/v1/logs/grouped/groups/reports";
        List.of("a", "b", "c")
                .forEach(body -> post("/v1/logs/grouped/records", body).is(200));
        post(group + "/receive", "").is(404);
        assertThat(put(group + "?from=earliest", "").is(201).json().getLong("lag"))
                .isEqualTo(3);
        put(group + "?order=key", "").isProblem(409, "order");

        Answer first = post(group + "/receive?wait=30s", "").is(200);
        assertThat(first.text()).isEqualTo("a");
        post(group + "/receipts/" + first.header("Crossdock-Receipt") + "/ack", "")
                .is(204);
        assertThat(get("/v1/logs/grouped/groups").items("groups"))
                .singleElement()
                .satisfies(status -> assertThat(status.getLong("lag")).isEqualTo(2));

        assertThat(post(group + "/rewind?from=2", "").is(200).json().getLong("lag"))
                .isOne();
        assertThat(post(group + "/receive?wait=30s&ack=auto", "").text()).isEqualTo("c");
        send("DELETE", group, "").is(204);
        get(group).isProblem(404, "reports");
    }

    @Test
    void replaysFromAnOffsetOrATime() {
        for (int day = 1; day <= 3; day++) {
            String time = Instant.now().minus(Duration.ofDays(4 - day)).toString();
            assertThat(post("/v1/logs/days/records", "day " + day, "Crossdock-Timestamp", time)
                            .json()
                            .getLong("offset"))
                    .isEqualTo(day - 1);
        }
        assertThat(replay("days", "")).containsExactly("day 1", "day 2", "day 3");
        assertThat(replay("days", "from=1")).containsExactly("day 2", "day 3");
        assertThat(replay("days", "from=36h")).containsExactly("day 3");
        String time = OffsetDateTime.now(java.time.ZoneOffset.ofHours(2))
                .minusHours(60)
                .toString();
        assertThat(replay("days", "from=" + time)).containsExactly("day 2", "day 3");
        assertThat(replay("days", "from=latest")).isEmpty();
        get("/v1/logs/days/records?from=yesterday").isProblem(400, "'yesterday'");
        get("/v1/logs/days/records?cursor=5").isProblem(400, "cursor");
        get("/v1/logs/days/records?partition=1").isProblem(404, "partition 1");
    }

    @Test
    void filtersByTopicAndSelector() {
        put("/v1/logs/rooms", json("{'topics':['home/#']}"));
        post("/v1/topics/home/hall/temp", json("{'c':18}"));
        post("/v1/topics/home/hall/door", json("{'c':99}"));
        post("/v1/topics/home/attic/temp", json("{'c':31}"));
        assertThat(get("/v1/logs/rooms/records?topic=home/+/temp").items("records"))
                .extracting(record -> record.getString("address"))
                .containsExactly("topic://home/hall/temp", "topic://home/attic/temp");
        assertThat(replay("rooms", "topic=home/*/temp&selector=" + encode("\"$.c\" > 30")))
                .containsExactly(json("{'c':31}"));
    }

    @Test
    void pagesThroughEveryPartitionOnce() {
        List<String> sent = fill("paged", 0, 50);
        List<String> read = new ArrayList<>();
        String cursor = "0:0";
        boolean more = true;
        while (more) {
            Answer page = get("/v1/logs/paged/records?limit=7&cursor=" + cursor);
            assertThat(page.bodies("records")).hasSizeLessThanOrEqualTo(7);
            read.addAll(page.bodies("records"));
            cursor = page.json().getString("cursor");
            more = page.json().getBoolean("more");
        }
        assertThat(read).containsExactlyInAnyOrderElementsOf(sent);
        assertThat(get("/v1/logs/paged/records?partition=2").items("records"))
                .isNotEmpty()
                .allMatch(record -> record.getInteger("partition") == 2);
    }

    @Test
    void aStreamResumesAcrossPartitionsFromItsLastId() throws IOException {
        List<String> sent = new ArrayList<>(fill("resumed", 0, 900));
        List<String> read = new ArrayList<>();
        String lastId;
        try (Events events = events("/v1/logs/resumed/events?from=earliest")) {
            read.addAll(events.bodies(333));
            lastId = events.lastId();
        }
        try (Events events = events("/v1/logs/resumed/events?from=earliest", "Last-Event-ID", lastId)) {
            sent.addAll(fill("resumed", 900, 1_000));
            read.addAll(events.bodies(667));
        }
        assertThat(read).containsExactlyInAnyOrderElementsOf(sent);
    }

    @Test
    void aReaderThatSawNoRecordYetMissesNone() throws IOException {
        fill("quiet", 0, 10);
        String lastId;
        try (Events events = events("/v1/logs/quiet/events")) {
            while (events.lastId().isEmpty()) {
                events.line();
            }
            lastId = events.lastId();
        }
        List<String> meanwhile = fill("quiet", 10, 20);
        try (Events events = events("/v1/logs/quiet/events", "Last-Event-ID", lastId)) {
            assertThat(events.bodies(10)).containsExactlyInAnyOrderElementsOf(meanwhile);
            send("DELETE", "/v1/logs/quiet", "").is(204);
            assertThat(events.next().name()).isEqualTo("ended");
        }
    }

    @Test
    void aSlowReaderOfALogLosesNothing() throws IOException {
        put("/v1/logs/deep", "");
        try (Events events = events("/v1/logs/deep/events")) {
            IntStream.range(0, 60)
                    .forEach(i ->
                            post("/v1/logs/deep/records", "x".repeat(500_000)).is(200));
            for (int offset = 0; offset < 60; offset++) {
                assertThat(events.next().data().getLong("offset")).isEqualTo(offset);
            }
        }
    }

    private List<String> replay(String log, String query) {
        return get("/v1/logs/" + log + "/records?" + query).bodies("records");
    }

    private List<String> fill(String log, int from, int to) {
        put("/v1/logs/" + log, json("{'partitions':4}"));
        List<String> bodies =
                IntStream.range(from, to).mapToObj(String::valueOf).toList();
        String batch = bodies.stream()
                .map(body -> JsonObject.of("body", body, "key", body).encode())
                .collect(Collectors.joining(",", "[", "]"));
        post("/v1/logs/" + log + "/records", batch, JSON_FORM).is(200);
        return bodies;
    }
}
