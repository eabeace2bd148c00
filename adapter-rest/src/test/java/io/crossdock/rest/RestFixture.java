package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import io.crossdock.api.Message;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.fixtures.Brokers;
import io.crossdock.rest.codec.JsonForm;
import io.vertx.core.Future;
import io.vertx.core.json.JsonObject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A real broker for each test class, and the JDK's HTTP client. A logged error fails the test. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class RestFixture {
    static final String[] JSON_FORM = {"Content-Type", JsonForm.MEDIA_TYPE};

    private final ListAppender<ILoggingEvent> logged = new ListAppender<>();
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    Brokers broker;

    record Answer(HttpResponse<byte[]> response) {
        int status() {
            return response.statusCode();
        }

        String text() {
            return new String(response.body(), UTF_8);
        }

        JsonObject json() {
            return new JsonObject(text());
        }

        String header(String name) {
            return response.headers().firstValue(name).orElse(null);
        }

        Answer is(int status) {
            assertThat(status()).as(text()).isEqualTo(status);
            return this;
        }

        Answer isProblem(int status, String... parts) {
            is(status);
            assertThat(header("Content-Type")).isEqualTo("application/problem+json");
            assertThat(json().getInteger("status")).isEqualTo(status);
            assertThat(json().getString("title")).isNotBlank();
            assertThat(json().getString("detail")).contains(parts);
            return this;
        }

        List<JsonObject> items(String field) {
            return is(200).json().getJsonArray(field).stream()
                    .map(JsonObject.class::cast)
                    .toList();
        }

        List<String> bodies(String field) {
            return items(field).stream().map(item -> item.getString("body")).toList();
        }
    }

    Map<String, String> settings() {
        return Map.of();
    }

    @BeforeAll
    void startBroker(@TempDir Path data) {
        Awaitility.setDefaultPollInterval(Duration.ofMillis(10));
        Awaitility.setDefaultTimeout(Duration.ofSeconds(30));
        logged.list = new CopyOnWriteArrayList<>();
        logged.start();
        rootLogger().setLevel(Level.WARN);
        rootLogger().addAppender(logged);
        broker = Brokers.start(Settings.parse(settings(), Broker.settings())
                .with(BrokerSettings.DATA, data.toString())
                .with(BrokerSettings.FREE_PORTS, true)
                .with(BrokerSettings.RESERVE, 0L));
    }

    @AfterEach
    void nothingLoggedAnError() {
        List<ILoggingEvent> events = List.copyOf(logged.list);
        logged.list.clear();
        assertThat(events).noneMatch(event -> event.getLevel().isGreaterOrEqual(Level.ERROR));
    }

    @AfterAll
    void stopBroker() {
        broker.close();
        rootLogger().detachAppender(logged);
    }

    Answer get(String path, String... headers) {
        return send("GET", path, "", headers);
    }

    Answer post(String path, String body, String... headers) {
        return send("POST", path, body, headers);
    }

    Answer put(String path, String json) {
        return send("PUT", path, json);
    }

    Answer send(String method, String path, String body, String... headers) {
        return start(method, path, body.getBytes(UTF_8), headers).join();
    }

    CompletableFuture<Answer> start(String method, String path, byte[] body, String... headers) {
        HttpRequest request = request(path, headers)
                .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
                .build();
        return client.sendAsync(request, HttpResponse.BodyHandlers.ofByteArray())
                .thenApply(Answer::new);
    }

    /** Returns once the subscription is in place. */
    Events events(String path, String... headers) {
        HttpResponse<InputStream> response = client.sendAsync(
                        request(path, headers).build(), HttpResponse.BodyHandlers.ofInputStream())
                .join();
        assertThat(response.statusCode()).isEqualTo(200);
        assertThat(response.headers().firstValue("Content-Type").orElseThrow()).startsWith("text/event-stream");
        return new Events(response.body());
    }

    HttpRequest.Builder request(String path, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(
                        URI.create("http://127.0.0.1:" + broker.port("http") + path))
                .timeout(Duration.ofSeconds(60));
        return headers.length == 0 ? request : request.headers(headers);
    }

    /** For what the JDK's client will not send. Lines end in LF here, and in CRLF on the wire. */
    Socket open(String request) throws IOException {
        return open(request, broker.port("http"));
    }

    static Socket open(String request, int port) throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(30_000);
        socket.getOutputStream().write(request.replace("\n", "\r\n").getBytes(UTF_8));
        return socket;
    }

    /** Reads until the text has come, and returns all of it so far. */
    static String readUntil(Socket socket, String end) throws IOException {
        ByteArrayOutputStream seen = new ByteArrayOutputStream();
        byte[] buffer = new byte[1 << 16];
        while (!seen.toString(ISO_8859_1).contains(end)) {
            int count = socket.getInputStream().read(buffer);
            assertThat(count).as("the connection closed after: %s", seen).isPositive();
            seen.write(buffer, 0, count);
        }
        return seen.toString(UTF_8);
    }

    String raw(String request) throws IOException {
        return raw(request, broker.port("http"));
    }

    static String raw(String request, int port) throws IOException {
        try (Socket socket = open(request, port)) {
            return readUntil(socket, "}");
        }
    }

    void awaitStatus(String queue, String figure, long expected) {
        await().untilAsserted(() -> assertThat(status(queue, figure)).as(figure).isEqualTo(expected));
    }

    long status(String queue, String figure) {
        return get("/v1/queues/" + queue).is(200).json().getJsonObject("status").getLong(figure);
    }

    void publish(Message message) {
        broker.call(session -> Future.future(done -> session.publish(message, done::complete)));
    }

    /** JSON with single quotes for double ones. */
    static String json(String text) {
        return text.replace('\'', '"');
    }

    static String encode(String text) {
        return URLEncoder.encode(text, UTF_8).replace("+", "%20");
    }

    private static ch.qos.logback.classic.Logger rootLogger() {
        return (ch.qos.logback.classic.Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    }
}
