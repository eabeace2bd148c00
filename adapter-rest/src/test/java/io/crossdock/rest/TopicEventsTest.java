package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Topic;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicEventsTest extends RestFixture {
    private static final String LARGE = "x".repeat(200_000);

    @Override
    Map<String, String> settings() {
        return Map.of("rest.keepAlive", "100ms", "limits.liveBuffer", "512KiB");
    }

    @Test
    void pushesWhatMatchesTheFilterAndTheSelector() throws IOException {
        try (Events events = events("/v1/topics/shop/%23?selector=" + encode("n > 1"))) {
            post("/v1/topics/shop/a", "low", "Crossdock-Property-n", "1");
            post("/v1/topics/other", "elsewhere", "Crossdock-Property-n", "2");
            post("/v1/topics/shop/a", "two\n\ndata: forged", "Crossdock-Property-n", "2");
            post("/v1/topics/shop", "last", "Crossdock-Property-n", "3");
            assertThat(events.bodies(2)).containsExactly("two\n\ndata: forged", "last");
        }
        await().until(() ->
                !post("/v1/topics/shop", "", "Crossdock-Property-n", "3").json().getBoolean("routed"));
    }

    @ParameterizedTest
    @CsvSource({"odd//b/,odd//b/", "odd/../b,odd/../b", "odd/a.b%20c+d,odd/a.b c+d", "odd/%5C*,odd/*"})
    void levelsArriveAsTheyWereSent(String path, String topic) throws IOException {
        try (Events events = events("/v1/topics/odd/%3E")) {
            post("/v1/topics/" + path, "").is(200);
            assertThat(events.next().data().getString("address")).isEqualTo("topic://" + topic);
        }
    }

    @Test
    void beginsWithRetainedMessagesUnlessToldNotTo() throws IOException {
        post("/v1/topics/lamp/hall", "on", "Crossdock-Retain", "true").is(200);
        try (Events with = events("/v1/topics/lamp/+");
                Events without = events("/v1/topics/lamp/+?retained=false")) {
            assertThat(with.next().data().getMap()).containsEntry("body", "on").containsEntry("retained", true);
            post("/v1/topics/lamp/hall", "off");
            assertThat(without.bodies(1)).containsExactly("off");
        }
    }

    @Test
    void anIdleStreamGetsComments() throws IOException {
        try (Events events = events("/v1/topics/idle")) {
            assertThat(List.of(events.line(), events.line(), events.line()))
                    .containsExactly(": subscribed to idle", "", ": keep-alive");
        }
    }

    @Test
    void aBadSelectorIsAProblemAndNotAStream() {
        get("/v1/topics/a?selector=%28").isProblem(400, "selector");
    }

    @Test
    void aStalledReaderIsDisconnectedAndTheOthersGoOn() throws IOException {
        try (Socket stalled = open("GET /v1/topics/flood HTTP/1.1\nHost: localhost\n\n");
                Events reading = events("/v1/topics/flood")) {
            readUntil(stalled, "subscribed");
            for (int i = 0; i < 1_000 && counter("rest.events.slowReaders") == 0; i++) {
                post("/v1/topics/flood", LARGE).is(200);
                assertThat(reading.bodies(1)).containsExactly(LARGE);
            }
            assertThat(counter("rest.events.slowReaders")).isEqualTo(1);
            // The broker has closed its end although nothing was read, so a write meets a reset.
            await().untilAsserted(() -> assertThatThrownBy(
                            () -> stalled.getOutputStream().write('\n'))
                    .isInstanceOf(IOException.class));
        }
    }

    @Test
    void aSlowReaderIsToldHowManyAtMostOnceMessagesItMissed() throws IOException {
        try (Events events = events("/v1/topics/lossy");
                Events trace = events("/v1/trace?filter=lossy")) {
            int sent = 0;
            while (sent < 1_000 && counter("rest.events.dropped") == 0) {
                publish(Message.to(Topic.of("lossy"), Content.text(LARGE))
                        .qos(0)
                        .build());
                sent++;
            }
            long missed = 0;
            for (int received = 0; received + missed < sent; ) {
                Events.Event event = events.next();
                missed += event.name().equals("dropped") ? event.data().getLong("count") : 0;
                received += event.name().equals("message") ? 1 : 0;
            }
            assertThat(missed).isPositive().isEqualTo(counter("rest.events.dropped"));
            JsonObject step;
            do {
                step = trace.next().data();
            } while (!"dropped".equals(step.getString("step")));
            assertThat(step.getString("detail")).contains("limits.liveBuffer");
        }
    }

    private long counter(String name) {
        return broker.counters().getOrDefault(name, 0L);
    }
}
