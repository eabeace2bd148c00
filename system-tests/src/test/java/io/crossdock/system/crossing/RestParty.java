package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Address;
import io.crossdock.api.Mapping;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.Base64;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The JDK's HTTP client: the JSON form for the matrix, since it keeps types, and raw bodies for requests, as curl sends them. */
record RestParty(int port) implements Party {
    private static final String JSON_FORM = "application/vnd.crossdock+json";

    static String path(Address address) {
        String name = URLEncoder.encode(address.name(), UTF_8).replace("+", "%20");
        return address instanceof Topic
                ? "/v1/topics/" + name.replace("%2F", "/")
                : (address instanceof Address.Queue ? "/v1/queues/" : "/v1/logs/") + name;
    }

    static String sendPath(Address to) {
        return path(to) + (to instanceof Topic ? "" : to instanceof Address.Queue ? "/messages" : "/records");
    }

    private static HttpRequest.Builder to(int port, String path) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + path))
                .timeout(Stage.PATIENCE.multipliedBy(2));
    }

    static HttpResponse<String> request(int port, String method, String path, String body, String... headers) {
        HttpRequest.Builder request = to(port, path).method(method, HttpRequest.BodyPublishers.ofString(body));
        return Party.unchecked(() -> Stage.HTTP.send(
                (headers.length == 0 ? request : request.headers(headers)).build(),
                HttpResponse.BodyHandlers.ofString()));
    }

    static JsonObject json(HttpResponse<String> response) {
        assertThat(response.statusCode()).as(response::body).isBetween(200, 299);
        return response.body().isEmpty() ? new JsonObject() : new JsonObject(response.body());
    }

    @Override
    public void send(Address to, Parcel parcel) {
        Map<String, Object> fields = Mapping.fields(
                parcel.body instanceof String ? "body" : "bodyBase64",
                parcel.body,
                "properties",
                parcel.properties,
                "key",
                parcel.key,
                "contentType",
                parcel.contentType,
                "messageId",
                parcel.messageId,
                "correlationId",
                parcel.correlationId,
                "priority",
                parcel.priority,
                "ttl",
                parcel.ttlMillis == null ? null : parcel.ttlMillis + "ms");
        json(request(port, "POST", sendPath(to), new String(Values.json(fields), UTF_8), "Content-Type", JSON_FORM));
    }

    @Override
    public Inbox receive(Address from) throws Exception {
        if (from instanceof Address.Queue) {
            return new Inbox(
                    () -> parcel(json(request(port, "POST", path(from) + "/receive?wait=30s&ack=auto&max=1", ""))
                            .getJsonArray("messages")
                            .getJsonObject(0)),
                    () -> {});
        }
        String path = path(from) + (from instanceof Topic ? "" : "/events?from=earliest");
        Stream<String> lines = Stage.HTTP
                .send(to(port, path).build(), HttpResponse.BodyHandlers.ofLines())
                .body();
        Iterator<String> events = lines.filter(line -> line.startsWith("data:")).iterator();
        return new Inbox(
                () -> CompletableFuture.supplyAsync(
                                () -> parcel(new JsonObject(events.next().substring("data:".length()))))
                        .get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS),
                lines);
    }

    private static Parcel parcel(JsonObject json) {
        Parcel parcel = new Parcel(
                json.containsKey("bodyBase64")
                        ? Base64.getDecoder().decode(json.getString("bodyBase64"))
                        : json.getString("body"));
        parcel.properties.putAll(
                json.getJsonObject("properties", new JsonObject()).getMap());
        parcel.key = json.getString("key");
        parcel.contentType = json.getString("contentType");
        parcel.messageId = json.getString("messageId");
        parcel.correlationId = "bytes".equals(json.getString("correlationIdType"))
                ? new String(Base64.getDecoder().decode(json.getString("correlationId")), UTF_8)
                : json.getString("correlationId");
        parcel.priority = json.getInteger("priority", 4);
        parcel.expiresAt(
                json.containsKey("expiresAt")
                        ? Instant.parse(json.getString("expiresAt")).toEpochMilli()
                        : 0);
        parcel.topic = Address.parse(json.getString("address")) instanceof Topic topic ? topic : null;
        return parcel;
    }

    @Override
    public String ask(Address service, String question) {
        HttpResponse<String> reply =
                request(port, "POST", sendPath(service) + "?reply=30s", question, "Crossdock-Correlation-Id", "call 7");
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        assertThat(reply.headers().firstValue("Crossdock-Correlation-Id")).contains("call 7");
        return reply.body();
    }

    @Override
    public AutoCloseable serve(Address from) {
        return Party.repeat(() -> {
            HttpResponse<String> request = request(port, "POST", path(from) + "/receive?wait=100ms&ack=auto", "");
            if (request.statusCode() == 204) {
                return null;
            }
            return json(request(
                    port,
                    "POST",
                    sendPath(Address.parse(
                            request.headers().firstValue("Crossdock-Reply-To").orElseThrow())),
                    Party.answer(request.body()),
                    "Crossdock-Correlation-Id",
                    request.headers().firstValue("Crossdock-Correlation-Id").orElseThrow()));
        });
    }

    @Override
    public void close() {}
}
