package io.crossdock.rest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class WebhookMemoryTest extends RestFixture {
    private static final int BODY_BYTES = 3 << 20;

    @Override
    Map<String, String> settings() {
        return Map.of("limits.bridgeMemory", "1MiB", "limits.stallTimeout", "50ms");
    }

    @Test
    void aWebhookThatHoldsTheMemoryInVainGivesWayAndLosesNothing() throws IOException {
        List<String> calls = new CopyOnWriteArrayList<>();
        HttpServer endpoint = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        endpoint.createContext("/", exchange -> {
            String path = exchange.getRequestURI().getPath();
            calls.add(path + " " + exchange.getRequestBody().readAllBytes().length);
            // Only the first request is never answered.
            if (calls.size() > 1) {
                exchange.sendResponseHeaders(204, -1);
                exchange.close();
            }
        });
        endpoint.start();
        try {
            push("hung", endpoint);
            await().until(() -> calls.size() == 1);
            assertThat(usedBytes()).isGreaterThan(BODY_BYTES);

            push("healthy", endpoint);
            await().until(() -> status("hung").getLong("messages", 0L) == 1
                    && status("healthy").getLong("messages", 0L) == 1);
            assertThat(calls).startsWith("/hung " + BODY_BYTES, "/healthy " + BODY_BYTES);
            assertThat(status("hung").getString("lastError")).contains("limits.bridgeMemory");
            await().until(() -> usedBytes() == 0);
        } finally {
            endpoint.stop(0);
        }
    }

    private void push(String name, HttpServer endpoint) {
        post("/v1/queues/" + name + "/messages", "x".repeat(BODY_BYTES)).is(200);
        String url = "http://127.0.0.1:" + endpoint.getAddress().getPort() + "/" + name;
        put(
                        "/v1/webhooks/" + name,
                        JsonObject.of("queue", name, "url", url, "timeout", "5m")
                                .encode())
                .is(201);
    }

    private JsonObject status(String name) {
        return get("/v1/webhooks/" + name).json().getJsonObject("status");
    }

    private long usedBytes() {
        return get("/v1/connections").items("memory").stream()
                .filter(part -> part.getString("part").equals("bridges"))
                .mapToLong(part -> part.getLong("usedBytes"))
                .sum();
    }
}
