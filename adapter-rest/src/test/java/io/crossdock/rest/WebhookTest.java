package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class WebhookTest extends RestFixture {
    private record Call(String target, Headers headers, String body, long nanos) {}

    private final List<Call> calls = new CopyOnWriteArrayList<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private HttpServer endpoint;
    private volatile HttpHandler handler;
    private String name;
    private int tests;

    @BeforeEach
    void startEndpoint() throws IOException {
        name = "hook" + ++tests;
        calls.clear();
        handler = exchange -> respond(exchange, 200, "done");
        endpoint = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        endpoint.setExecutor(threads);
        endpoint.createContext("/", exchange -> {
            String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
            calls.add(new Call(
                    exchange.getRequestURI().toString(), exchange.getRequestHeaders(), body, System.nanoTime()));
            handler.handle(exchange);
        });
        endpoint.start();
    }

    @AfterEach
    void stopEndpoint() {
        send("DELETE", "/v1/webhooks/" + name, "");
        endpoint.stop(0);
    }

    private static void respond(HttpExchange exchange, int status, String body) throws IOException {
        exchange.sendResponseHeaders(status, body.length());
        exchange.getResponseBody().write(body.getBytes(UTF_8));
        exchange.close();
    }

    private Answer define(String path, String more) {
        put("/v1/queues/" + name, json("{'maxDeliveries': 3, 'deadLetterQueue': 'dead-" + name + "'}"));
        put("/v1/queues/dead-" + name, "");
        return put(
                "/v1/webhooks/" + name,
                json("{'queue': '%s', 'url': 'http://127.0.0.1:%d%s', 'backoff': '10ms'%s}"
                        .formatted(name, endpoint.getAddress().getPort(), path, more)));
    }

    private Answer push(String body, String... headers) {
        return post("/v1/queues/" + name + "/messages", body, headers).is(200);
    }

    private JsonObject status() {
        return get("/v1/webhooks/" + name).json().getJsonObject("status");
    }

    @Test
    void postsASignedRequestAndItsResponseIsTheReply() throws Exception {
        Answer defined = define("/in", ", 'secret': 'whsec_c2VjcmV0', 'headers': {'Authorization': 'Bearer t0ken'}")
                .is(201);

        Answer reply = post("/v1/queues/" + name + "/messages?reply=30s", "größe", "Crossdock-Correlation-Id", "c1")
                .is(200);

        assertThat(List.of(
                        reply.text(),
                        reply.header("Crossdock-Correlation-Id"),
                        reply.header("Crossdock-Property-httpStatus")))
                .containsExactly("done", "c1", "200");
        Headers headers = calls.get(0).headers();
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec("secret".getBytes(UTF_8), "HmacSHA256"));
        byte[] signature =
                mac.doFinal((headers.getFirst("webhook-id") + "." + headers.getFirst("webhook-timestamp") + ".größe")
                        .getBytes(UTF_8));
        assertThat(headers.getFirst("webhook-signature"))
                .isEqualTo("v1," + Base64.getEncoder().encodeToString(signature));
        assertThat(headers.getFirst("Authorization")).isEqualTo("Bearer t0ken");
        assertThat(defined.text() + get("/v1/webhooks").text())
                .doesNotContain("c2VjcmV0", "t0ken")
                .contains("headers.Authorization");
        await().until(() -> status().getLong("messages", 0L) == 1);
        awaitStatus(name, "inFlight", 0);
        put("/v1/webhooks/" + name, defined.text().replace("/in", "/other")).isProblem(400, "again");
        assertThat(put("/v1/webhooks/" + name, defined.text()).is(200).json().getJsonArray("secrets"))
                .hasSize(2);
    }

    @Test
    void backsOffHonoursRetryAfterAndDeadLettersAtTheQueuesLimit() {
        handler = exchange -> {
            exchange.getResponseHeaders().add("Retry-After", calls.size() == 1 ? "1" : "soon");
            respond(exchange, 503, "busy");
        };
        define("/", "");

        push("a");

        awaitStatus("dead-" + name, "ready", 1);
        assertThat(calls)
                .hasSize(3)
                .extracting(call -> call.headers().getFirst("webhook-id"))
                .containsOnly(calls.get(0).headers().getFirst("webhook-id"));
        assertThat(Duration.ofNanos(calls.get(1).nanos() - calls.get(0).nanos()))
                .isGreaterThan(Duration.ofMillis(950));
        assertThat(Duration.ofNanos(calls.get(2).nanos() - calls.get(1).nanos()))
                .isGreaterThan(Duration.ofMillis(19));
        assertThat(status().getString("lastError")).contains("503");
    }

    @Test
    void followsNoRedirectAndRejectsABadRequestAtOnce() {
        handler = exchange -> {
            exchange.getResponseHeaders().add("Location", "/elsewhere");
            respond(exchange, calls.size() == 1 ? 307 : 422, "no");
        };
        define("/here", "");

        push("a");

        awaitStatus("dead-" + name, "ready", 1);
        assertThat(calls).extracting(Call::target).containsExactly("/here", "/here");
    }

    @Test
    void whatItGivesUpIsKeptAlthoughItsQueueDropsWhatIsRejected() {
        handler = exchange -> respond(exchange, 422, "no");
        define("/", "");
        put("/v1/queues/" + name, json("{'deadLetterQueue': ''}")).is(200);

        push("given up by " + name);

        await().untilAsserted(() ->
                assertThat(get("/v1/queues/dead-letters/messages").text()).contains("given up by " + name));
    }

    @Test
    void keepsToItsConcurrencyAndGivesUpOnAnEndpointThatHangs() {
        handler = exchange -> {};
        define("/", ", 'concurrency': 2");
        List.of("a", "b", "c").forEach(this::push);
        await().until(() -> calls.size() == 2);
        assertThat(List.of(status(name, "inFlight"), status(name, "ready"))).containsExactly(2L, 1L);

        define("/", ", 'timeout': '50ms'").is(200);

        awaitStatus("dead-" + name, "ready", 3);
        assertThat(status().getInteger("failures")).isEqualTo(9);
    }

    @Test
    void aPropertyStaysInsideItsHeaderAndItsPartOfTheUrl() {
        define("/tenants/{tenant}/in?t={tenant}", "");

        push(
                json("{'body': 'a', 'properties': {'tenant': '@x/../?a=b#', 'n\\r\\nEvil': 'v\\r\\nEvil: 1'}}"),
                JSON_FORM);
        push("b", "Crossdock-Property-tenant", "..");
        push("c");

        awaitStatus("dead-" + name, "ready", 2);
        await().until(() -> calls.size() == 1);
        assertThat(calls.get(0).target())
                .isEqualToIgnoringCase("/tenants/%40x%2F..%2F%3Fa%3Db%23/in?t=%40x%2F..%2F%3Fa%3Db%23");
        assertThat(calls.get(0).headers().getFirst("Evil")).isNull();
    }

    @Test
    void isRetryingWhileRequestsFailAndBlockedWhileItsQueueIsPaused() {
        handler = exchange -> respond(exchange, 503, "down");
        define("/", ", 'maxBackoff': '20ms'");
        put("/v1/queues/" + name, json("{'maxDeliveries': 0}"));

        push("a");
        await().until(() -> status().getString("state").equals("retrying"));
        handler = exchange -> respond(exchange, 200, "up");
        await().until(() -> status().getLong("messages", 0L) == 1);

        assertThat(status().getString("state")).isEqualTo("running");
        put("/v1/queues/" + name, json("{'paused': true}"));
        assertThat(status().getMap()).containsEntry("state", "blocked");
    }

    @Test
    void isRetryingWhenEveryMessageIsRejected() {
        handler = exchange -> respond(exchange, 400, "no");
        define("/", "");

        List.of("a", "b", "c").forEach(this::push);

        awaitStatus("dead-" + name, "ready", 3);
        assertThat(status().getString("state")).isEqualTo("retrying");
    }

    @Test
    void aSuccessIsDoneWhateverItsHeadersAndItsBody() {
        handler = exchange -> {
            exchange.getResponseHeaders().add("Set-Cookie", "x".repeat(20_000));
            // It promises more than it sends.
            exchange.sendResponseHeaders(200, 100);
            exchange.getResponseBody().write(1);
            exchange.getResponseBody().flush();
            throw new IOException("cut short");
        };
        define("/", "");

        post("/v1/queues/" + name + "/messages?reply=async", "a").is(202);

        await().until(() -> status().getLong("messages", 0L) == 1);
        assertThat(calls).hasSize(1);
        assertThat(status().getLong("repliesDropped")).isEqualTo(1);
    }

    @Test
    void messagesThatAlwaysFailDoNotBlockTheOthers() {
        handler =
                exchange -> respond(exchange, exchange.getRequestURI().getPath().equals("/bad") ? 500 : 200, "x");
        define("/{kind}", ", 'concurrency': 2, 'paused': true");
        for (String kind : List.of("bad", "bad", "bad", "bad", "bad", "good", "good", "good")) {
            push(kind, "Crossdock-Property-kind", kind);
        }
        put("/v1/queues/" + name, json("{'maxDeliveries': 0}"));

        put(
                        "/v1/webhooks/" + name,
                        get("/v1/webhooks/" + name).json().put("paused", false).encode())
                .is(200);

        await().until(() -> status().getLong("messages", 0L) == 3);
    }

    @Test
    void messagesWithOneKeyGoInOrderAlsoPastFailures() {
        handler = exchange -> {
            int failures = Integer.parseInt(exchange.getRequestHeaders().getFirst("Crossdock-Failures"));
            respond(
                    exchange,
                    failures
                                    < Integer.parseInt(
                                            exchange.getRequestURI().getPath().substring(1))
                            ? 500
                            : 200,
                    "x");
        };
        define("/{failures}", ", 'paused': true");
        push("a", "Crossdock-Key", "k", "Crossdock-Property-failures", "1");
        push("b", "Crossdock-Key", "k", "Crossdock-Property-failures", "9");
        push("c", "Crossdock-Key", "k", "Crossdock-Property-failures", "0");

        define("/{failures}", "");

        await().until(() -> status().getLong("messages", 0L) == 2);
        assertThat(calls).extracting(Call::body).containsExactly("a", "a", "b", "b", "b", "c");
        awaitStatus("dead-" + name, "ready", 1);
    }

    @Test
    void holdsOnlyAFewLargeMessagesWhateverItsConcurrency() {
        handler = exchange -> {};
        define("/", ", 'concurrency': 100");

        for (int i = 0; i < 12; i++) {
            push("x".repeat(2 << 20));
        }

        await().until(() -> calls.size() >= 2);
        assertThat(status(name, "inFlight")).isLessThan(6);
    }

    @Test
    void refusesABadDefinition() {
        for (String url :
                List.of("http://{host}/a", "http://127.0.0.1{port}", "http://u:p@127.0.0.1/", "ftp://127.0.0.1/", "")) {
            put("/v1/webhooks/" + name, json("{'queue': 'q', 'url': '" + url + "'}"))
                    .isProblem(400, "url");
        }
        define("/", ", 'headers': {'Host': 'other'}").isProblem(400, "Host");
        put("/v1/webhooks/" + name, json("{'queue': 'queue://pay', 'url': 'http://127.0.0.1/'}"))
                .isProblem(400, "is an address");
        define("/", ", 'trust': 'anything'").isProblem(400, "not encrypted");
        put("/v1/webhooks/" + name, json("{'queue': 'q', 'url': 'https://127.0.0.1/', 'trust': 'ca.pem'}"))
                .isProblem(400, "PEM");
        define("/", ", 'concurency': 2").isProblem(400, "concurrency");
        get("/v1/webhooks/" + name).is(404);
    }
}
