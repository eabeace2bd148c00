package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class InsightRightsTest extends RestFixture {
    @Override
    Map<String, String> settings() {
        return Map.of("admin.password", "admin");
    }

    @Test
    void lookingNeedsAMonitorAndBodiesOrClosingAnAdministrator() {
        define("roles/own", "{'send': 'queue://mine', 'receive': 'queue://mine', 'manage': 'queue://mine'}");
        define("users/ann", "{'password': 'ann', 'roles': ['own']}");
        define("users/max", "{'password': 'max', 'roles': ['monitor']}");
        define("queues/mine", "{}");
        define("queues/other", "{}");
        for (String path :
                List.of("overview", "flows", "unmatched", "connections", "disconnects", "queues/mine/consumers")) {
            get("/v1/" + path, as("ann")).is(403);
            get("/v1/" + path, as("max")).is(200);
        }
        post("/v1/explain?address=a", "", as("ann")).is(403);
        get("/v1/trace", as("max")).is(403);
        get("/v1/retained", as("max")).is(403);
        send("DELETE", "/v1/connections/1", "", as("max")).is(403);
        post("/v1/queues/mine/messages/delete", json("{'ids': ['1-1']}"), as("max"))
                .is(403);
        post("/v1/queues/mine/messages/move", json("{'ids': ['1-1'], 'to': 'other'}"), as("ann"))
                .isProblem(403, "other");
        assertThat(post("/v1/explain?address=queue://other&user=ann", "", as("max"))
                        .json()
                        .getString("refusal"))
                .contains("'ann' may not send");
    }

    @Test
    void explainNamesAnOwnerWhoLostTheRight() {
        define("roles/reader", "{'receive': ['topic://news/#', 'queue://inbox'], 'manage': 'queue://inbox'}");
        define("users/bob", "{'password': 'bob', 'roles': ['reader']}");
        send("PUT", "/v1/queues/inbox", json("{'topics': ['news/#']}"), as("bob"))
                .is(201);
        define("users/bob", "{'roles': []}");
        assertThat(post("/v1/explain?address=news/today", "", as("admin")).items("nearMisses"))
                .extracting(miss -> miss.getString("obstacle") + ": " + miss.getString("why"))
                .containsExactly("permission: its owner 'bob' may not receive on this topic");
    }

    /** On three nodes, the subscribers are not where the log publishes. */
    @Test
    void aHomeTopicsRecordsPassOverALiveSubscriberWhoMayNotReadTheLogAndExplainSaysSo() throws IOException {
        define("roles/topics", "{'receive': 'topic://#'}");
        define("users/tom", "{'password': 'tom', 'roles': ['topics']}");
        define("logs/h.auto", "{}");
        define("logs/h.open", "{'homeTopic': 'out'}");
        String path = "/v1/topics/h/%23";

        try (Events first = events(path, as("tom"));
                Events second = events(path, as("tom"));
                Events allowed = events(path, as("admin"));
                Events alsoAllowed = events(path, as("admin"))) {
            post("/v1/logs/h.auto/records", "secret", as("admin")).is(200);
            assertThat(List.of(allowed.bodies(1), alsoAllowed.bodies(1))).containsOnly(List.of("secret"));
            post("/v1/logs/h.open/records", "public", as("admin")).is(200);
            assertThat(List.of(first.bodies(1), second.bodies(1))).containsOnly(List.of("public"));
            assertThat(post("/v1/explain?address=log://h.auto", "", as("admin")).items("nearMisses"))
                    .extracting(miss -> miss.getString("why"))
                    .containsExactly(
                            "its user may not receive on log://h.auto", "its user may not receive on log://h.auto");
        }
    }

    private void define(String path, String fields) {
        assertThat(send("PUT", "/v1/" + path, json(fields), as("admin")).status())
                .isBetween(200, 201);
    }

    private static String[] as(String user) {
        return new String[] {
            "Authorization", "Basic " + Base64.getEncoder().encodeToString((user + ":" + user).getBytes(UTF_8))
        };
    }
}
