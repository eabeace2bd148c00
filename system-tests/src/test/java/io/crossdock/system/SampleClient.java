package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.URI;
import java.net.URLEncoder;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;

/** How {@link StoredSamples} reaches a broker, whether that is a single node or one of a cluster. */
record SampleClient(String host, ToIntFunction<String> ports) {
    /** Of every user. */
    static final String PASSWORD = "stored-password";

    private static final Map<String, Integer> USUAL_PORTS =
            Map.of("http", 8080, "mqtt", 1883, "amqp", 5672, "openwire", 61616, "kafka", 9092, "stomp", 61613);

    static SampleClient of(BrokerProcess single) {
        return new SampleClient("127.0.0.1", single::port);
    }

    static SampleClient of(Nodes nodes, int node) {
        return new SampleClient(nodes.host(node), USUAL_PORTS::get);
    }

    static String queuePath(String name) {
        return "queues/" + URLEncoder.encode(name, UTF_8).replace("+", "%20");
    }

    int port(String listener) {
        return ports.applyAsInt(listener);
    }

    String address(String listener) {
        return host + ":" + port(listener);
    }

    HttpResponse<String> request(String method, String path, String body, String... headers) throws Exception {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create("http://" + address("http") + path))
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .timeout(Program.PATIENCE);
        if (headers.length > 0) {
            request.headers(headers);
        }
        return Nodes.HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    /** Expects success. The path is below /v1/, and the JSON has single quotes for double ones. */
    JsonObject rest(String method, String path, String json, String... headers) throws Exception {
        HttpResponse<String> answer = request(method, "/v1/" + path, json.replace('\'', '"'), headers);
        assertThat(answer.statusCode())
                .as("%s %s: %s", method, path, answer.body())
                .isBetween(200, 299);
        return answer.body().isEmpty() ? new JsonObject() : new JsonObject(answer.body());
    }

    JsonObject restAs(String user, String method, String path, String json) throws Exception {
        String login = Base64.getEncoder().encodeToString((user + ":" + PASSWORD).getBytes(UTF_8));
        return rest(method, path, json, "Authorization", "Basic " + login);
    }

    /** Sends a batch in the JSON form, and expects success. */
    void post(String path, JsonArray batch) throws Exception {
        HttpResponse<String> answer =
                request("POST", path, batch.encode(), "Content-Type", "application/vnd.crossdock+json");
        assertThat(answer.statusCode()).as(answer.body()).isEqualTo(200);
    }

    List<JsonObject> list(String path, String field) throws Exception {
        return NodeProcesses.objects(rest("GET", path, "").getJsonArray(field));
    }

    List<Object> bodies(String path, String field) throws Exception {
        return list(path, field).stream()
                .map(message -> message.getValue("body"))
                .toList();
    }

    Connection rabbit(String virtualHost, String user) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost(host);
        factory.setPort(port("amqp"));
        factory.setVirtualHost(virtualHost);
        factory.setUsername(user);
        factory.setPassword(PASSWORD);
        return factory.newConnection();
    }
}
