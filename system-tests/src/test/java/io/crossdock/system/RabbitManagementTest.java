package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.http.client.Client;
import com.rabbitmq.http.client.ClientParameters;
import com.rabbitmq.http.client.GetAckMode;
import com.rabbitmq.http.client.GetEncoding;
import com.rabbitmq.http.client.domain.BindingInfo;
import com.rabbitmq.http.client.domain.ExchangeInfo;
import com.rabbitmq.http.client.domain.OutboundMessage;
import com.rabbitmq.http.client.domain.PolicyInfo;
import com.rabbitmq.http.client.domain.QueryParameters;
import com.rabbitmq.http.client.domain.QueueInfo;
import com.rabbitmq.http.client.domain.TopicPermissions;
import com.rabbitmq.http.client.domain.UserPermissions;
import io.crossdock.embed.Crossdock;
import io.crossdock.fixtures.FreePorts;
import io.vertx.core.json.Json;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Runs RabbitMQ's tools against the management API. What RabbitMQ 4.2 answers is kept in a file, so that the usual run needs no
 * RabbitMQ. The load run holds a real one to that file, and with {@code -Dregenerate=true} writes it anew.
 */
class RabbitManagementTest {
    private static final Path ANSWERS = Path.of("src/test/resources/migrate/rabbitmq-management.txt");
    private static final String HOST = "shop";

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final HttpClient http =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final List<String> lines = new ArrayList<>();
    private Client client;
    private int httpPort;
    private int amqpPort;

    private static Crossdock startHere() {
        return Crossdock.builder()
                .set("security.passwordIterations", 4096)
                .user("guest", "guest", "admin")
                .start();
    }

    @Test
    void theJavaClientAndTheRequestsOfKedaAndTerraformGetRabbitMqsAnswers() throws Exception {
        try (Crossdock here = startHere()) {
            assertThat(useClient(here.port("http"), here.port("amqp")))
                    .containsExactlyElementsOf(Files.readAllLines(ANSWERS));
            String exported = request("GET", "definitions", "").body();
            assertThat(exported).doesNotContain("scram");
            here.restart();
            assertThat(request("GET", "definitions", "").body()).isEqualTo(exported);
            assertThat(client.getQueue(HOST, "capped").getPolicy()).isEqualTo("high");
        }
    }

    @Test
    @Tag("load")
    void aRealRabbitMqGivesThoseAnswersAndRabbitmqadminPrintsTheSameForBoth() throws Exception {
        int port = FreePorts.triples(1).get(0);
        String configuration =
                "management.tcp.ip = 127.0.0.1\nmanagement.tcp.port = " + port + "\ncollect_statistics_interval = 500";
        try (PeerBroker rabbit = new PeerBroker("rabbitmq", broker.folder(), configuration, "");
                Crossdock here = startHere()) {
            List<String> answers =
                    useClient(port, Integer.parseInt(rabbit.address("amqp091").replaceFirst(".*:", "")));
            if (Boolean.getBoolean("regenerate")) {
                Files.write(ANSWERS, answers);
            }
            assertThat(answers).containsExactlyElementsOf(Files.readAllLines(ANSWERS));
            Files.writeString(
                    broker.folder().resolve("rabbitmqadmin"),
                    http.send(
                                    HttpRequest.newBuilder(
                                                    URI.create("http://127.0.0.1:" + port + "/cli/rabbitmqadmin"))
                                            .build(),
                                    HttpResponse.BodyHandlers.ofString())
                            .body());
            List<String> printedThere = useRabbitmqadmin(port);
            List<String> printedHere = useRabbitmqadmin(here.port("http"));
            assertThat(IntStream.range(0, printedThere.size())
                            .filter(i -> !printedHere.get(i).equals(printedThere.get(i)))
                            .mapToObj(i -> printedThere.get(i) + "\nbut here " + printedHere.get(i)))
                    .isEmpty();
        }
    }

    private List<String> useRabbitmqadmin(int port) throws IOException {
        List<String> printed = new ArrayList<>();
        for (String line : Files.readAllLines(ANSWERS.resolveSibling("rabbitmqadmin.txt"))) {
            String[] args =
                    ("rabbitmqadmin -H 127.0.0.1 -P " + port + " -f tsv " + line.replace(" !", "")).split(" ", -1);
            Program run = broker.outside(Program.PYTHON, args);
            assertThat(run.exitCode() != 0).as("%s: %s", line, run.err()).isEqualTo(line.endsWith(" !"));
            printed.add(line + "\n"
                    + run.out()
                            .lines()
                            .filter(row -> !row.matches("(shop|/|guest|app|ops)\\b.*|.*amq\\.rabbitmq.*"))
                            .sorted()
                            .collect(Collectors.joining("\n")));
        }
        return printed;
    }

    private List<String> useClient(int management, int amqp) throws Exception {
        httpPort = management;
        amqpPort = amqp;
        client = new Client(new ClientParameters()
                .url("http://127.0.0.1:" + httpPort + "/api/")
                .username("guest")
                .password("guest"));
        provision();
        routeAndGet();
        applyPolicies();
        hash();
        watch();
        refuse();
        return List.copyOf(lines);
    }

    private void note(String what, Object... values) {
        lines.add(what + ": " + Stream.of(values).map(String::valueOf).collect(Collectors.joining(" | ")));
    }

    /** RabbitMQ's figures come from a collector that lags. */
    private static <T> T once(Callable<T> read, Predicate<T> settled) {
        return await().atMost(Program.PATIENCE)
                .pollDelay(Duration.ZERO)
                .ignoreExceptions()
                .until(read, settled);
    }

    private HttpResponse<String> request(String method, String path, String body) throws Exception {
        return request("guest:guest", method, path, body);
    }

    private HttpResponse<String> request(String login, String method, String path, String body) throws Exception {
        return http.send(
                HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + httpPort + "/api/" + path))
                        .header("Authorization", "Basic " + Base64.getEncoder().encodeToString(login.getBytes(UTF_8)))
                        .header("Content-Type", "application/json")
                        .method(method, HttpRequest.BodyPublishers.ofString(body.replace('\'', '"')))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    private void status(String method, String path, String body) throws Exception {
        note(method + " " + path + " " + body, request(method, path, body).statusCode());
    }

    /** Notes a document, with its keys in order. */
    private void show(String path) throws Exception {
        note("GET " + path, sorted(Json.decodeValue(request("GET", path, "").body())));
    }

    private static Object sorted(Object value) {
        if (value instanceof JsonObject object) {
            Map<String, Object> fields = new TreeMap<>();
            object.forEach(field -> fields.put(field.getKey(), sorted(field.getValue())));
            return fields;
        }
        return value instanceof JsonArray items
                ? items.stream().map(RabbitManagementTest::sorted).toList()
                : value;
    }

    private void provision() throws Exception {
        client.createVhost(HOST, false, "the shop");
        status("PUT", "vhosts/shop", "{'description': 'the shop'}");
        note(
                "vhosts",
                client.getVhosts().stream().map(host -> host.getName()).toList(),
                client.getVhost(HOST).getDescription());
        client.updatePermissions(HOST, "guest", new UserPermissions(".*", ".*", ".*"));
        client.createUser("app", "pw".toCharArray(), List.of("management"));
        client.createUser("ops", "pw".toCharArray(), List.of("monitoring", "policymaker"));
        client.updateTopicPermissions(HOST, "app", new TopicPermissions("amq.topic", "^app\\.", ".*"));
        client.updatePermissions(HOST, "app", new UserPermissions("^app\\.", "^(app\\.|amq\\.topic)", "^app\\."));
        note(
                "users",
                client.getUser("app").getTags(),
                client.getUser("ops").getTags(),
                client.whoAmI().getName(),
                client.whoAmI().getTags(),
                client.getUser("nobody"));
        show("users/app/permissions");
        show("topic-permissions/shop/app");
        note(
                "permissions",
                client.getPermissionsIn(HOST).stream()
                        .map(each -> each.getUser() + " " + each.getWrite())
                        .sorted()
                        .toList());
        client.limitMaxNumberOfQueues(HOST, 500);
        show("vhost-limits/shop");
        status("DELETE", "vhost-limits/shop/max-queues", "");
        show("vhost-limits/shop");

        client.declareExchange(HOST, "events", new ExchangeInfo("topic", true, false, false, Map.of()));
        client.declareQueue(
                HOST,
                "orders",
                new QueueInfo(true, false, false, Map.of("x-queue-type", "quorum", "x-max-length", 1000)));
        status("PUT", "queues/shop/app.jobs", "{'durable': true, 'arguments': {'x-queue-type': 'classic'}}");
        status("PUT", "queues/shop/app.jobs", "{'durable': true, 'arguments': {'x-queue-type': 'classic'}}");
        status("PUT", "queues/shop/audit%2Flog", "{'durable': true, 'arguments': {'x-queue-type': 'classic'}}");
        status(
                "PUT",
                "queues/shop/history",
                "{'durable': true, 'arguments': {'x-queue-type': 'stream', 'x-max-age': '7D'}}");
        show("queues/shop?columns=name,vhost,durable,auto_delete,exclusive,type,arguments");
        show("exchanges/shop/events?columns=name,vhost,type,durable,auto_delete,internal,arguments");
        note(
                "exchanges",
                client.getExchanges(HOST).stream()
                        .map(each -> each.getName() + ":" + each.getType())
                        .filter(each -> !each.startsWith("amq.rabbitmq"))
                        .toList());
        client.bindQueue(HOST, "orders", "events", "order.#");
        client.bindExchange(HOST, "amq.fanout", "events", "");
        for (String fields : List.of("{'routing_key': 'a b/*~'}", "{'routing_key': 'k', 'arguments': {'n': 1}}")) {
            // Terraform takes the binding's id from the last segment of this header.
            HttpResponse<String> made = request("POST", "bindings/shop/e/events/q/app.jobs", fields);
            String id = made.headers().firstValue("Location").orElseThrow().replaceFirst(".*/", "");
            List<BindingInfo> between = client.getQueueBindingsBetween(HOST, "events", "app.jobs");
            note(
                    "bound " + fields,
                    made.statusCode(),
                    between.get(0).getRoutingKey(),
                    between.get(0).getArguments(),
                    between.get(0).getPropertiesKey().equals(URLDecoder.decode(id, UTF_8)));
            note(
                    "unbound",
                    request("DELETE", "bindings/shop/e/events/q/app.jobs/" + id, "")
                            .statusCode());
        }
        note(
                "bindings",
                client.getBindings(HOST).stream()
                        .map(each -> each.getSource() + ">" + each.getDestinationType() + ":" + each.getDestination()
                                + " " + each.getPropertiesKey())
                        .sorted()
                        .toList());
        note(
                "of a queue",
                client.getQueueBindings(HOST, "orders").size(),
                client.getBindingsBySource(HOST, "events").size(),
                client.getExchangeBindingsByDestination(HOST, "amq.fanout").size());
    }

    private boolean publish(String exchange, String key, String text, Map<String, Object> properties) {
        return client.publish(
                HOST, exchange, key, new OutboundMessage().payload(text).properties(properties));
    }

    private void routeAndGet() throws Exception {
        Map<String, Object> properties =
                Map.of("delivery_mode", 2, "message_id", "m1", "priority", 1, "headers", Map.of("n", 1, "s", "é"));
        note("routed", publish("events", "order.new", "héllo", properties), publish("events", "lost", "x", Map.of()));
        status(
                "POST",
                "exchanges/shop/amq.default/publish",
                "{'routing_key': 'app.jobs', 'payload': '/wA=', 'payload_encoding': 'base64', 'properties': {}}");
        for (GetAckMode mode :
                List.of(GetAckMode.NACK_REQUEUE_TRUE, GetAckMode.ACK_REQUEUE_FALSE, GetAckMode.ACK_REQUEUE_FALSE)) {
            note(
                    "get",
                    client.get(HOST, "app.jobs", 5, mode, GetEncoding.AUTO).stream()
                            .map(got -> List.of(
                                    got.getPayload(),
                                    got.getPayloadEncoding(),
                                    got.getPayloadBytes(),
                                    got.isRedelivered(),
                                    got.getMessageCount()))
                            .toList());
        }
        note(
                "got",
                sorted(new JsonArray(request(
                                "POST",
                                "queues/shop/orders/get",
                                "{'count': 1, 'ackmode': 'ack_requeue_false', 'encoding': 'auto', 'truncate': 3}")
                        .body())));
    }

    private void declare(String queue, Map<String, Object> arguments) {
        client.declareQueue(HOST, queue, new QueueInfo(true, false, false, arguments));
    }

    private List<String> drain(String queue) {
        return client.get(HOST, queue, 100, GetAckMode.ACK_REQUEUE_FALSE, GetEncoding.AUTO).stream()
                .map(got -> got.getPayload())
                .toList();
    }

    private void fill(String queue, int count) {
        IntStream.range(0, count).forEach(i -> publish("amq.default", queue, queue + i, Map.of()));
    }

    private void applyPolicies() throws Exception {
        client.declareExchange(HOST, "dlx", new ExchangeInfo("fanout", true, false));
        Stream.of("dead", "capped", "capped.by.operator").forEach(queue -> declare(queue, Map.of()));
        client.bindQueue(HOST, "dead", "dlx", "");
        declare("capped.lower", Map.of("x-max-length", 1));
        declare("capped.higher", Map.of("x-max-length", 9));
        declare("capped.elsewhere", Map.of("x-dead-letter-exchange", "amq.direct"));
        client.declarePolicy(
                HOST, "low", new PolicyInfo("^capped", 1, "queues", Map.of("max-length", 1, "message-ttl", 1)));
        client.declarePolicy(
                HOST,
                "high",
                new PolicyInfo("^capped", 2, "queues", Map.of("max-length", 3, "dead-letter-exchange", "dlx")));
        client.declarePolicy(HOST, "quorum", new PolicyInfo("^capped", 3, "quorum_queues", Map.of("max-length", 1)));
        client.declarePolicy(
                HOST, "unfit", new PolicyInfo("^capped", 4, "all", Map.of("max-length", 1, "delivery-limit", 2)));
        client.declareOperatorPolicy(HOST, "cap", new PolicyInfo("operator$", 0, "queues", Map.of("max-length", 2)));
        show("policies/shop/high");
        show("operator-policies/shop");
        for (String queue :
                List.of("capped", "capped.lower", "capped.higher", "capped.elsewhere", "capped.by.operator")) {
            once(() -> client.getQueue(HOST, queue).getPolicy(), Objects::nonNull);
            fill(queue, 4);
            note(queue, drain(queue));
        }
        once(() -> client.getQueue(HOST, "dead").getTotalMessages(), count -> count == 7);
        note("dead letters", drain("dead").stream().sorted().toList());
        show("queues/shop/capped.by.operator?columns=policy,operator_policy,effective_policy_definition");

        client.declarePolicy(
                HOST, "spill", new PolicyInfo("^events$", 0, "exchanges", Map.of("alternate-exchange", "dlx")));
        note("alternate", publish("events", "lost", "spilt", Map.of()), drain("dead"));
        client.deletePolicy(HOST, "spill");
        note("no alternate", publish("events", "lost", "spilt", Map.of()));
        client.declarePolicy(HOST, "age", new PolicyInfo("^history$", 0, "streams", Map.of("max-age", "1h")));
        note("stream", once(() -> client.getQueue(HOST, "history").getPolicy(), Objects::nonNull));
    }

    private void hash() {
        client.declareExchange(
                HOST,
                "spread",
                new ExchangeInfo("x-consistent-hash", true, false, false, Map.of("hash-header", "who")));
        for (String queue : List.of("light", "heavy")) {
            declare(queue, Map.of());
            client.bindQueue(HOST, queue, "spread", queue.equals("light") ? "2" : "8");
        }
        IntStream.range(0, 100)
                .forEach(i -> publish("spread", "k" + i, "w" + i % 50, Map.of("headers", Map.of("who", "w" + i % 50))));
        List<String> light = drain("light");
        List<String> heavy = drain("heavy");
        note(
                "hashed",
                light.size() + heavy.size(),
                Collections.disjoint(light, heavy),
                !light.isEmpty() && heavy.size() > 2 * light.size());
    }

    private void watch() throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setUri("amqp://app:pw@127.0.0.1:" + amqpPort + "/shop");
        factory.setAutomaticRecoveryEnabled(false);
        Connection connection = factory.newConnection("worker");
        Channel channel = connection.createChannel();
        channel.basicQos(2);
        channel.basicConsume("app.jobs", false, (tag, message) -> {}, tag -> {});
        fill("app.jobs", 5);
        QueueInfo busy = once(
                () -> client.getQueue(HOST, "app.jobs"),
                queue -> queue.getMessagesReady() == 3
                        && queue.getConsumerCount() == 1
                        && queue.getMessageStats().getBasicPublish() == 6);
        note("busy", busy.getTotalMessages(), busy.getMessagesUnacknowledged(), busy.getState());
        // KEDA asks for one queue, or for a page of those that match, and reads these fields.
        show(
                "queues/shop?page=1&use_regex=true&pagination=false&name=%5Eapp%5C.&page_size=100&columns=name,messages,messages_ready,messages_unacknowledged");
        once(
                () -> {
                    fill("light", 1);
                    return new JsonObject(
                                    request("GET", "queues/shop/light", "").body())
                            .getJsonObject("message_stats")
                            .getJsonObject("publish_details")
                            .getDouble("rate");
                },
                rate -> rate > 0);
        note(
                "page",
                client
                        .getQueues(
                                HOST,
                                new QueryParameters().pagination().pageSize(3).query())
                        .getItemsAsList()
                        .stream()
                        .map(QueueInfo::getName)
                        .toList());
        show("queues/shop?page=2&page_size=2&name=CAPPED&sort=name&sort_reverse=true&columns=name");
        note(
                "consumers",
                once(() -> client.getConsumers(HOST), all -> !all.isEmpty()).stream()
                        .map(each -> each.getQueueDetails().getName() + " "
                                + each.getChannelDetails().getPeerHost())
                        .toList());
        var open = once(
                () -> client.getConnections().stream()
                        .filter(each ->
                                "worker".equals(each.getClientProperties().getConnectionName()))
                        .findAny()
                        .orElseThrow(),
                any -> true);
        note("connection", open.getUser(), open.getVhost(), open.getPeerHost());
        client.closeConnection(open.getName());
        once(connection::isOpen, isOpen -> !isOpen);
        client.purgeQueue(HOST, "light");
        note("purged", drain("light"));
        note(
                "node",
                client.getNodes().size(),
                client.getNodes().get(0).isRunning(),
                client.getOverview().getNode().equals(client.getNodes().get(0).getName()),
                client.alivenessTest("/"));
        note(
                "listeners",
                client.getOverview().getListeners().stream()
                        .anyMatch(each -> each.getProtocol().equals("amqp") && each.getPort() == amqpPort));
        for (String check : List.of(
                "alarms",
                "local-alarms",
                "virtual-hosts",
                "node-is-quorum-critical",
                "protocol-listener/amqp",
                "port-listener/1")) {
            status("GET", "health/checks/" + check, "");
        }
        var all = client.getDefinitions();
        note(
                "definitions",
                all.getQueues().size(),
                all.getExchanges().size(),
                all.getBindings().size());
    }

    private void refuse() throws Exception {
        status("GET", "queues/shop/absent", "");
        status("GET", "queues/absent", "");
        status("DELETE", "queues/shop/absent", "");
        status("DELETE", "queues/shop/app.jobs?if-empty=true", "");
        status("PUT", "queues/shop/app.jobs", "{'durable': true, 'arguments': {'x-message-ttl': 5}}");
        status("PUT", "queues/shop/bad", "{'durable': true, 'arguments': {'x-message-ttl': 'soon'}}");
        status("PUT", "queues/shop/bad", "{");
        status("PUT", "exchanges/shop/events", "{'type': 'direct'}");
        status("PUT", "exchanges/shop/bad", "{'type': 'round'}");
        status("POST", "bindings/shop/e/absent/q/orders", "{}");
        status("PUT", "policies/shop/bad", "{'pattern': '.*', 'definition': {'max-lenght': 1}}");
        status("PUT", "policies/shop/bad", "{'pattern': '(', 'definition': {'max-length': 1}}");
        status("PUT", "permissions/shop/nobody", "{'configure': '', 'write': '', 'read': ''}");
        status("GET", "queues/shop?page=99", "");
        for (String line : List.of(
                "app:wrong GET overview",
                "app:pw GET overview",
                "app:pw GET whoami",
                "app:pw GET users",
                "app:pw GET nodes",
                "app:pw GET queues/%2F",
                "app:pw GET queues/shop/app.jobs",
                "app:pw DELETE queues/shop/orders",
                "app:pw PUT queues/shop/app.new",
                "app:pw PUT vhosts/mine",
                "app:pw GET definitions",
                "ops:pw GET nodes",
                "ops:pw GET users",
                "ops:pw DELETE queues/shop/orders")) {
            String[] words = line.split(" ", -1);
            note(
                    line,
                    request(words[0], words[1], words[2], words[1].equals("PUT") ? "{'durable': true}" : "")
                            .statusCode());
        }
        client.clearPermissions(HOST, "app");
        status("GET", "permissions/shop/app", "");
        status("DELETE", "users/app", "");
        status("DELETE", "users/app", "");
        status("DELETE", "exchanges/shop/spread", "");
    }
}
