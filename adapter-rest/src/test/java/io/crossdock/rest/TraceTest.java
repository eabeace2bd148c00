package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.junit.jupiter.api.Test;

class TraceTest extends RestFixture {
    private static final String TRACEPARENT = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

    @Test
    void followsOneMessageToItsDeadLetter() throws IOException {
        put("/v1/queues/jobs", json("{'topics': ['jobs/#'], 'maxDeliveries': 2}"));
        try (Events trace = events("/v1/trace?filter=jobs/%2B")) {
            post("/v1/topics/elsewhere", "unseen");
            post("/v1/topics/jobs/a", "bad", "traceparent", TRACEPARENT, "User-Agent", "sender");
            for (int attempt = 0; attempt < 2; attempt++) {
                Answer taken = post("/v1/queues/jobs/receive?wait=5s", "");
                assertThat(taken.header("traceparent")).isEqualTo(TRACEPARENT);
                post("/v1/queues/jobs/receipts/" + taken.header("Crossdock-Receipt") + "/fail", "")
                        .is(204);
            }
            // Each node is drained at its own moment, so only the times give the order.
            List<JsonObject> steps = take(trace, 10).stream()
                    .sorted(Comparator.comparing(event -> event.getInstant("at")))
                    .toList();
            assertThat(steps)
                    .extracting(event -> event.getString("step"))
                    .startsWith(
                            "accepted", "routed", "stored", "delivered", "settled", "retried", "delivered", "settled")
                    .contains("dead-lettered");
            assertThat(steps.get(0).getJsonObject("client").getString("name")).isEqualTo("sender");
            assertThat(steps.get(1).getString("detail")).isEqualTo("to queue://jobs");
            assertThat(steps)
                    .extracting(event -> event.getJsonObject("message"))
                    .containsOnly(steps.get(0).getJsonObject("message"));
            assertThat(steps.get(0).getJsonObject("message").getString("traceparent"))
                    .isEqualTo(TRACEPARENT);
        }
    }

    @Test
    void showsEachWayOfBeingLost() throws IOException {
        put("/v1/queues/lossy.full", json("{'maxMessages': 1}"));
        put("/v1/queues/lossy.short", json("{'maxMessages': 1, 'overflow': 'drop-oldest'}"));
        put("/v1/queues/lossy.slow", "");
        List.of("full", "short").forEach(name -> post("/v1/queues/lossy." + name + "/messages", "old"));
        try (Events trace = events("/v1/trace?filter=" + encode("queue://lossy.*"))) {
            post("/v1/queues/lossy.full/messages", "new").is(429);
            post("/v1/queues/lossy.short/messages", "new");
            post("/v1/queues/lossy.slow/messages", "new", "Crossdock-Ttl", "20ms");
            assertThat(take(trace, 11))
                    .extracting(event -> event.getString("step"))
                    .containsOnlyOnce("refused", "dropped", "expired");
        }
    }

    @Test
    void endsAtItsLimitOrItsTime() throws IOException {
        try (Events trace = events("/v1/trace?filter=void/%23&limit=2&selector=" + encode("n = 2"))) {
            post(
                    "/v1/topics/void/a",
                    json("[{'properties': {'n': 1}}, {'body': 'b', 'properties': {'n': 2}}, {'properties': {'n': 2}}]"),
                    JSON_FORM);
            assertThat(take(trace, 2))
                    .extracting(event -> event.getString("step") + " "
                            + event.getJsonObject("message").getString("preview"))
                    .containsExactly("accepted b", "unmatched b");
            assertThat(trace.next()).isEqualTo(new Events.Event("done", JsonObject.of("reason", "limit")));
        }
        // More than may run at once, so each must have been let go.
        for (int i = 0; i < 9; i++) {
            try (Events trace = events("/v1/trace?for=1ms&filter=none")) {
                assertThat(trace.next().data()).isEqualTo(JsonObject.of("reason", "time"));
            }
        }
        get("/v1/trace?for=2h").isProblem(400, "1h");
        get("/v1/trace?filter=smtp://a").isProblem(400, "topic filter");
    }

    @Test
    void countsWhatDoesNotFit() throws IOException {
        try (Events trace = events("/v1/trace?filter=flood&limit=1000000")) {
            post("/v1/topics/flood", "[" + "{},".repeat(9_999) + "{}]", JSON_FORM)
                    .is(200);
            long shown = 0;
            long missed = 0;
            while (shown + missed < 20_000) {
                Events.Event event = trace.next();
                shown += event.name().equals("message") ? 1 : 0;
                missed += event.data().getLong("count", 0L);
            }
            assertThat(shown + missed).isEqualTo(20_000);
            assertThat(missed).isPositive();
        }
    }

    private static List<JsonObject> take(Events trace, int count) throws IOException {
        List<JsonObject> events = new ArrayList<>();
        while (events.size() < count) {
            events.add(trace.next().data());
        }
        return events;
    }
}
