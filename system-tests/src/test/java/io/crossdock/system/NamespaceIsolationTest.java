package io.crossdock.system;

import static io.crossdock.system.Refusals.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.system.Door.Login;
import io.vertx.core.json.JsonObject;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;

/**
 * The administrator of the namespace shop tries every protocol and route against the namespace secret, and against default.
 * Each name and body in those two has the word "secret" in it, but for the name orders, which all three have.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class NamespaceIsolationTest {
    private static final String KEPT_OUT =
            "(?is).*(no role|not authori[sz]ed|NOT_ALLOWED|authentication failed|wrong user name|bad user name).*";
    private static final String DEFINITIONS = """
            queues: {orders: {}, secret-queue: {}, secret-tap: {topics: ["#"]}}
            logs: {orders: {}, secret-log: {}}
            exchanges: {orders: {type: fanout}, secret-exchange: {type: fanout}}
            """;

    private final BrokerProcess broker = new BrokerProcess();
    private final List<MqttClient> bystanders = new ArrayList<>();
    private Login root;
    private Login ann;
    private List<Login> others;
    private String untouched;

    @BeforeAll
    void start() throws Exception {
        broker.beforeEach(null);
        Files.writeString(broker.folder().resolve("crossdock.yaml"), """
                admin.password: root
                security: {passwordIterations: 4096, maxLoginDelay: 10ms}
                %s
                namespaces:
                  secret:
                %s
                    roles: {secret-role: {send: ["topic://#"]}}
                  shop:
                    queues: {orders: {}}
                    logs: {orders: {}}
                    exchanges: {orders: {type: fanout}}
                    roles: {worker: {send: [queue://orders, log://orders]}}
                  narrow: {maxConnections: 1}
                shares:
                  secret-share: {from: secret, address: "topic://a/#", to: narrow}
                users:
                  ann: {namespace: shop, password: ann, roles: [admin]}
                  both: {password: both, namespaces: {narrow: [admin]}}
                  secret-user: {namespace: secret, password: pass, roles: [admin]}
                """.formatted(DEFINITIONS, DEFINITIONS.indent(4)));
        broker.start("--config=crossdock.yaml");
        root = new Login(broker::port, "admin", "root");
        ann = new Login(broker::port, "ann", "ann");
        others = List.of(root, new Login(broker::port, "secret-user", "pass"));
        for (Login other : others) {
            fill(other);
        }
        untouched = stateOfTheOthers();
    }

    private void fill(Login login) throws Exception {
        login.rest("POST", "/v1/queues/orders/messages", "secret");
        login.rest("POST", "/v1/logs/orders/records", "secret");
        login.rest("PUT", "/v1/queue-defaults/secret-*", "{\"maxMessages\": 5000}");
        login.rest("PUT", "/v1/schemas/secret-schema", "{\"address\": \"queue://secret-queue\", \"schema\": {}}");
        MqttConnectOptions persistent = login.mqttOptions();
        persistent.setCleanSession(false);
        MqttClient client = login.mqtt("same-id", persistent);
        client.publish("orders/a", "secret".getBytes(UTF_8), 1, true);
        Door.subscribe(client, "secret/topic");
        Door.hangUp(login.mqtt("secret-client", login.mqttOptions()));
        bystanders.add(client);
        try (Admin kafka = Admin.create(login.kafka())) {
            kafka.alterConsumerGroupOffsets(
                            "secret-group", Map.of(new TopicPartition("orders", 0), new OffsetAndMetadata(1)))
                    .all()
                    .get();
        }
        Door.KAFKA.actions(login).get("use a transactional id").run("secret-transaction");
        await().until(() -> login.rest("GET", "/v1/queues/secret-tap", "").contains("\"messages\":2"));
    }

    private String stateOfTheOthers() throws Exception {
        StringBuilder state = new StringBuilder();
        for (Login other : others) {
            for (String path : List.of("queues", "logs", "retained", "queues/orders/messages")) {
                state.append(other.rest("GET", "/v1/" + path, ""));
            }
        }
        // These follow the clock.
        return state.toString().replaceAll("\"(oldestAgeMillis|arrivalRate|deliveryRate)\":[\\d.E-]+", "");
    }

    @AfterAll
    void stop() throws Exception {
        for (MqttClient client : bystanders) {
            Door.hangUp(client);
        }
        broker.afterEach(null);
    }

    @TestFactory
    Stream<DynamicTest> theSameNameAtHomeTouchesNothingElsewhere() throws Exception {
        return Door.eachAction(ann.in("shop"), action -> {
            action.run("orders");
            assertThat(stateOfTheOthers()).isEqualTo(untouched);
        });
    }

    @TestFactory
    Stream<DynamicTest> namingAnotherNamespaceIsRefused() throws Exception {
        return Stream.concat(
                Door.eachAction(ann.in("secret"), action -> assertRefused(KEPT_OUT, () -> action.run("orders"))),
                Stream.of(Door.values())
                        .map(door -> DynamicTest.dynamicTest(
                                door + " in default",
                                () -> assertRefused(KEPT_OUT, () -> door.send(ann.in("default"), "orders")))));
    }

    private HttpResponse<String> call(Login login, String method, String path, String body) throws Exception {
        HttpRequest request = login.request(path)
                .method(method, HttpRequest.BodyPublishers.ofString(body))
                .build();
        return login.http().send(request, HttpResponse.BodyHandlers.ofString());
    }

    /** Each method and path of the API's own description, with these words for its parameters. */
    private List<String[]> routes(String name) throws Exception {
        JsonObject paths = new JsonObject(ann.rest("GET", "/openapi.json", "")).getJsonObject("paths");
        List<String[]> routes = new ArrayList<>();
        for (String path : paths.fieldNames()) {
            for (String method : paths.getJsonObject(path).fieldNames()) {
                if (!method.equals("parameters") && (path.startsWith("/v1/") || path.equals("/metrics"))) {
                    String filled = path.replace("{outcome}", "ack").replaceAll("\\{\\w+}", name);
                    routes.add(new String[] {method.toUpperCase(Locale.ROOT), filled});
                }
            }
        }
        assertThat(routes).hasSizeGreaterThan(80);
        return routes;
    }

    @Test
    void everyRouteAnswersForAnotherNamespaceAsForOneThatDoesNotExist() throws Exception {
        for (String[] route : routes("orders")) {
            HttpResponse<String> real = call(ann.in("secret"), route[0], route[1], "");
            HttpResponse<String> unreal = call(ann, route[0], route[1] + "?namespace=unreal", "");

            assertThat(real.statusCode()).as("%s %s", route[0], route[1]).isEqualTo(403);
            assertThat(real.body()).isEqualTo(unreal.body().replace("unreal", "secret"));
        }
        assertThat(stateOfTheOthers()).isEqualTo(untouched);
    }

    @Test
    void noListCountOrMetricShowsAnotherNamespace() throws Exception {
        ann.rest("GET", "/v1/flows", "");
        for (String[] route : routes("orders")) {
            boolean endless = route[1].matches("/v1/(topics/.*|trace|.*/events)");
            if (route[1].equals("/v1/settings")) {
                // A webhook has a setting named secret. The declarations tell nothing, since everyone gets the same.
                assertThat(ann.rest("GET", route[1], ""))
                        .isEqualTo(others.get(0).rest("GET", route[1], ""))
                        .doesNotContain("narrow");
            } else if (route[0].equals("GET") && !endless) {
                assertThat(call(ann, "GET", route[1], "").body()).as(route[1]).doesNotContain("secret", "narrow");
            }
        }
        for (String path : List.of("backup", "cluster")) {
            assertThat(call(ann, "GET", "/v1/" + path, "").statusCode())
                    .as(path)
                    .isEqualTo(403);
        }
        JsonObject overview = new JsonObject(ann.rest("GET", "/v1/overview", ""));
        assertThat(overview.getInteger("logs"))
                .isEqualTo(new JsonObject(ann.rest("GET", "/v1/logs", ""))
                        .getJsonArray("logs")
                        .size());
        assertThat(ann.rest("GET", "/metrics", "").lines().filter(line -> !line.isBlank() && !line.startsWith("#")))
                .isNotEmpty()
                .allMatch(line -> line.contains("namespace=\"shop\""));
        assertThat(root.rest("GET", "/metrics", "")).contains("namespace=\"secret\"", "namespace=\"shop\"");
        assertThat(ann.rest("POST", "/v1/explain?address=topic://orders/a", "{}"))
                .doesNotContain("secret");

        try (Admin kafka = Admin.create(ann.kafka())) {
            assertThat(List.of(
                                    kafka.listTopics().names().get(),
                                    kafka.listGroups().all().get(),
                                    kafka.listTransactions().all().get(),
                                    kafka.describeLogDirs(List.of(kafka.describeCluster()
                                                    .controller()
                                                    .get()
                                                    .id()))
                                            .allDescriptions()
                                            .get())
                            .toString())
                    .contains("orders")
                    .doesNotContain("secret");
        }
    }

    @Test
    void whatBelongsToAnotherNamespaceIsAsIfItDidNotExist() throws Exception {
        for (String name :
                List.of("secret", "secret-user", "secret-role", "secret-share", "secret-queue", "secret-schema")) {
            for (String[] route : routes(name)) {
                boolean asks = route[0].equals("GET") || route[0].equals("DELETE");
                if (asks && route[1].endsWith(name) && !route[1].startsWith("/v1/topics")) {
                    String real = call(ann, route[0], route[1], "").body();
                    String unreal = call(ann, route[0], route[1].replace(name, "unreal"), "")
                            .body();
                    assertThat(real).as("%s %s", route[0], route[1]).isEqualTo(unreal.replace("unreal", name));
                }
            }
        }
        assertThat(stateOfTheOthers()).isEqualTo(untouched);
        assertThat(root.rest("GET", "/v1/shares", "")).contains("secret-share");
    }

    @Test
    void aWildcardATraceAndAClientIdStayAtHome() throws Exception {
        BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        MqttClient twin = ann.mqtt("same-id", ann.mqttOptions());
        twin.subscribe("+/#", 1, (topic, message) -> heard.add(new String(message.getPayload(), UTF_8)));
        try (Stream<String> trace = ann.http()
                .send(ann.request("/v1/trace?for=30s").build(), HttpResponse.BodyHandlers.ofLines())
                .body()) {
            for (MqttClient bystander : bystanders) {
                bystander.publish("heard/a", "hidden".getBytes(UTF_8), 1, false);
            }
            ann.rest("POST", "/v1/topics/heard/a", "own");

            assertThat(trace.filter(line -> line.startsWith("data:"))
                            .findFirst()
                            .orElseThrow())
                    .contains("own")
                    .doesNotContain("hidden");
            assertThat(heard.poll(Program.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                    .isEqualTo("own");
        } finally {
            Door.hangUp(twin);
            untouched = stateOfTheOthers();
        }
    }

    @Test
    void itsAdministratorManagesItsOwnUsersAndNothingWider() throws Exception {
        ann.rest("PUT", "/v1/users/clerk", "{\"password\": \"clerk\", \"roles\": [\"worker\"]}");
        Login clerk = new Login(broker::port, "clerk", "clerk");
        for (Door door : Door.values()) {
            door.send(clerk, "orders");
        }
        Login scram = clerk.in("shop");
        scram.mechanism = "SCRAM-SHA-256";
        Door.KAFKA.send(scram, "orders");

        for (String request : List.of(
                "PUT users/clerk {'namespace': 'default', 'roles': ['admin']}",
                "PUT users/clerk {'namespaces': {'secret': ['admin']}}",
                "PUT users/secret-user {'password': 'mine'}",
                "PUT users/admin {'password': 'mine'}",
                "PUT namespaces/shop {'maxRate': 0}",
                "PUT namespaces/new {}",
                "DELETE namespaces/shop?force=true ",
                "PUT shares/tap {'from': 'secret', 'address': 'topic://#', 'to': 'shop'}",
                "PUT shares/tap {'from': 'shop', 'address': 'topic://#', 'to': 'default'}",
                "PUT bridges/out {'url': 'mqtt://127.0.0.1:1', 'local': 'topic://a', 'remote': 'a', 'paused': true}",
                "PUT webhooks/out {'url': 'http://127.0.0.1:1', 'queue': 'orders', 'paused': true}",
                "POST definitions {'namespaces': {'secret': {'queues': {'planted': {}}}}}",
                "POST cluster/nodes/1/drain ")) {
            String[] words = request.split(" ", 3);
            assertThat(call(ann, words[0], "/v1/" + words[1], words[2].replace('\'', '"'))
                            .statusCode())
                    .as(request)
                    .isIn(400, 403, 409);
        }
        String user = "{'users': {'planted': {'password': 'x', 'namespace': 'default', 'roles': ['admin']}}}";
        call(ann, "POST", "/v1/definitions", user.replace('\'', '"'));
        assertRefused(
                KEPT_OUT,
                () -> new Login(broker::port, "planted", "x").in("default").rest("GET", "/v1/self", ""));
        assertThat(stateOfTheOthers()).isEqualTo(untouched);
    }

    @Test
    void aUserIsLetInOnlyWhereItHasARoleAndThereIsRoom() throws Exception {
        Login both = new Login(broker::port, "both", "both").in("narrow");
        try (var first = both.rabbit()) {
            assertThat(first.isOpen()).isTrue();
            assertRefused("(?s).*maxConnections.*", () -> both.rest("GET", "/v1/queues", ""));
            assertThat(root.in("narrow").rest("GET", "/v1/queues", "")).contains("queues");
            Door.REST.send(ann, "orders");
        }
        assertRefused(KEPT_OUT, () -> both.in("shop").rest("GET", "/v1/queues", ""));
    }
}
