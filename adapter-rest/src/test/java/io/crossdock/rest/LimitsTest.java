package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.rest.admin.OpenApi;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LimitsTest extends RestFixture {
    private static final String SEND = "POST /v1/topics/a HTTP/1.1\nHost: localhost\n";

    @Override
    Map<String, String> settings() {
        return Map.of("limits.messageSize", "64KiB", "rest.bodyMemory", "32KiB", "rest.bodyTimeout", "1s");
    }

    @Test
    void aDeclaredLengthIsRefusedBeforeTheBodyIsSent() throws IOException {
        assertThat(raw(SEND + "Content-Length: 999999999999\nExpect: 100-continue\n\n"))
                .startsWith("HTTP/1.1 413")
                .contains("limits.messageSize");
    }

    @Test
    void aChunkedBodyIsRefusedBeforeItEnds() throws IOException {
        assertThat(raw(SEND + "Transfer-Encoding: chunked\n\n" + ("8000\n" + "x".repeat(0x8000) + "\n").repeat(3)))
                .startsWith("HTTP/1.1 413");
    }

    @Test
    void aClientThatSendsItAllStillGetsTheAnswer() {
        post("/v1/topics/a", "x".repeat(5 << 20)).isProblem(413, "64KiB");
        post("/v1/topics/a", "x".repeat(60_000)).is(200);
        put("/v1/queues/a", " ".repeat(2 << 20)).isProblem(413, "1MiB");
    }

    @Test
    void aClientThatExpectsContinueIsToldToGoOn() throws Exception {
        HttpRequest request = request("/v1/topics/a")
                .expectContinue(true)
                .POST(HttpRequest.BodyPublishers.ofString("x"))
                .build();
        HttpClient client =
                HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
        assertThat(client.send(request, HttpResponse.BodyHandlers.ofString()).statusCode())
                .isEqualTo(200);
    }

    @Test
    void aClientThatOffersHttp2IsServed() throws Exception {
        HttpClient client = HttpClient.newHttpClient();
        for (String body : List.of("with the offer", "after it")) {
            HttpRequest request = request("/v1/queues/h2/messages")
                    .POST(HttpRequest.BodyPublishers.ofString(body))
                    .build();
            assertThat(client.send(request, HttpResponse.BodyHandlers.ofString())
                            .statusCode())
                    .isEqualTo(200);
        }
        assertThat(get("/v1/queues/h2/messages").bodies("messages")).containsExactly("with the offer", "after it");
    }

    @Test
    void aStalledBodyTimesOut() throws IOException {
        assertThat(raw(SEND + "Content-Length: 10\n\nhalf"))
                .startsWith("HTTP/1.1 408")
                .contains("rest.bodyTimeout");
    }

    @Test
    void bodiesInProgressShareABoundAndGiveItBack() throws IOException {
        String half = SEND + "Content-Length: 60000\n\n" + "x".repeat(30_000);
        // The bound is each node's own.
        int port = broker.port("http");
        try (Socket first = open(half, port);
                Socket second = open(half, port)) {
            assertThat(readUntil(first, "}") + readUntil(second, "}")).contains("HTTP/1.1 429", "rest.bodyMemory");
        }
        await().until(() -> raw(half + "x".repeat(30_000), port).startsWith("HTTP/1.1 200"));
    }

    @Test
    void aBodyThatIsCutShortIsNotSent() throws IOException {
        try (Socket socket =
                open("POST /v1/queues/cut/messages HTTP/1.1\nHost: localhost\nContent-Length: 10\n\nhalf")) {
            socket.shutdownOutput();
            assertThat(socket.getInputStream().readAllBytes()).asString(UTF_8).doesNotContain(" 200 ");
        }
        get("/v1/queues/cut").is(404);
    }

    @Test
    void deepJsonIsRefused() {
        put("/v1/queues/a", "[".repeat(100_000)).isProblem(413, "depth");
    }

    @Test
    void unknownPathsAndMethodsAreProblemsToo() {
        get("/v2/queues").isProblem(404, "/v2/queues", OpenApi.PATH);
        get("/nothing").isProblem(404, OpenApi.PATH);
        assertThat(post("/v1/logs/a", "").isProblem(405, "PUT").header("Allow")).isEqualTo("PUT, PATCH, GET, DELETE");
        get("/v1/queues/a/receive").isProblem(405, "POST");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "/v1/queues/%zz",
                "/v1/queues/%ff",
                "/v1/topics/a%",
                "/v1/queues?after=%",
                "/v1/queues?limit=1&limit=2"
            })
    void aMalformedUrlIsAProblem(String target) throws IOException {
        assertThat(raw("GET " + target + " HTTP/1.1\nHost: localhost\n\n"))
                .startsWith("HTTP/1.1 400")
                .contains("application/problem+json");
    }

    /** The longer one overflows the sockets' buffers, so the client is still sending when it is refused. */
    @ParameterizedTest
    @ValueSource(ints = {400_000, 16 << 20})
    void overlongLinesAndHeadersAreProblems(int length) throws IOException {
        assertThat(raw("GET /" + "a".repeat(length) + " HTTP/1.1\nHost: localhost\n\n"))
                .contains(" 414 ", "application/problem+json");
        assertThat(raw(SEND + "Crossdock-Key: " + "a".repeat(length) + "\n\n"))
                .contains(" 431 ", "application/problem+json");
    }

    @Test
    void aPageFromAnotherOriginCannotUseThePort() throws IOException {
        post("/v1/queues/guarded/messages", "x", "Origin", "http://example.test")
                .isProblem(403, "http.allowedOrigins");
        post("/v1/queues/guarded/messages", "x", "Origin", "null").is(403);
        assertThat(raw("POST /v1/queues/guarded/messages HTTP/1.1\nHost: example.test\n\n"))
                .contains("application/problem+json", "http.allowedHosts");
        get("/v1/queues/guarded").is(404);
        int port = broker.port("http");
        String own = "127.0.0.1:" + port;
        assertThat(raw(
                        "POST /v1/queues/guarded/messages HTTP/1.1\nHost: %s\nOrigin: http://%s\n\n"
                                .formatted(own, own),
                        port))
                .startsWith("HTTP/1.1 200");
    }
}
