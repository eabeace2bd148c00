package io.crossdock.system.crossing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.ShutdownSignalException;
import io.crossdock.api.Address;
import io.crossdock.api.Topic;
import io.crossdock.system.crossing.Party.Inbox;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Teams side by side: what keeps them apart, the shares that join them, and their quotas. */
class NamespacesTest {
    private static final List<Protocol> FOUR =
            List.of(Protocol.AMQP_0_9_1, Protocol.JMS_OPENWIRE, Protocol.MQTT_5, Protocol.KAFKA);
    private static final String[] TEXT = {"Content-Type", "text/plain"};

    private static Teams teams;

    @BeforeAll
    static void start(@TempDir Path data) {
        teams = new Teams(data);
        teams.rest("events", "PUT", "/v1/logs/" + RequestReplyTest.KAFKA_REPLIES, "{'partitions': 4}");
    }

    @AfterAll
    static void stop() throws Exception {
        teams.close();
    }

    private static ConditionFactory soon() {
        return await().atMost(Stage.PATIENCE)
                .pollInSameThread()
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20));
    }

    private static Stream<Arguments> pairsApart(List<Protocol> protocols) {
        return protocols.stream()
                .flatMap(one -> protocols.stream()
                        .filter(other -> !Teams.of(other).equals(Teams.of(one)))
                        .map(other -> arguments(one, other)));
    }

    private static Address.Queue uniqueQueue(String namespace, String... topics) {
        return teams.define(namespace, new Address.Queue(Stage.unique("q")), topics);
    }

    private static void send(String namespace, Address to, String body) {
        teams.rest(namespace, "POST", RestParty.sendPath(to), body, TEXT);
    }

    private static Connection rabbit(String virtualHost, int node) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost("127.0.0.1");
        factory.setPort(teams.port("amqp", node));
        factory.setVirtualHost(virtualHost);
        factory.setAutomaticRecoveryEnabled(false);
        return factory.newConnection();
    }

    @Test
    void fourKindsOfClientEachHaveTheirOwnOrdersUntilAShareJoinsThem() throws Exception {
        Map<Protocol, Address> orders = Map.of(
                Protocol.AMQP_0_9_1, new Address.Queue("orders"),
                Protocol.JMS_OPENWIRE, new Address.Queue("orders"),
                Protocol.MQTT_5, Topic.of("orders"),
                Protocol.KAFKA, new Address.Log("orders"));
        try (Connection connection = rabbit("/", 0)) {
            connection.createChannel().queueDeclare("orders", true, false, false, null);
        }
        teams.sender(Protocol.KAFKA).send(orders.get(Protocol.KAFKA), new Parcel("first"));
        Map<Protocol, Inbox> inboxes = new HashMap<>();
        for (Protocol protocol : FOUR) {
            inboxes.put(protocol, teams.receiver(protocol).receive(orders.get(protocol)));
        }
        assertThat(inboxes.get(Protocol.KAFKA).next().text()).isEqualTo("first");
        for (int round = 0; round < 2; round++) {
            for (Protocol protocol : FOUR) {
                teams.sender(protocol).send(orders.get(protocol), new Parcel(protocol + " " + round));
            }
            for (Protocol protocol : FOUR) {
                assertThat(inboxes.get(protocol).next().text()).isEqualTo(protocol + " " + round);
            }
        }

        teams.share("events", "topic://orders", "plant", "topic://orders");
        teams.sender(Protocol.KAFKA).send(orders.get(Protocol.KAFKA), new Parcel("shared"));
        assertThat(inboxes.get(Protocol.MQTT_5).next().text()).isEqualTo("shared");
        assertThat(inboxes.get(Protocol.KAFKA).next().text()).isEqualTo("shared");
        // Nothing goes the other way, nor to the other two.
        for (Protocol protocol : List.of(Protocol.MQTT_5, Protocol.KAFKA, Protocol.AMQP_0_9_1, Protocol.JMS_OPENWIRE)) {
            teams.sender(protocol).send(orders.get(protocol), new Parcel("last of " + protocol));
            assertThat(inboxes.get(protocol).next().text()).isEqualTo("last of " + protocol);
            inboxes.get(protocol).close();
        }
    }

    static Stream<Arguments> allPairs() {
        return pairsApart(List.of(Protocol.values()));
    }

    @ParameterizedTest(name = "{0} to {1}")
    @MethodSource("allPairs")
    void aSharedTopicArrivesUnderItsNewName(Protocol from, Protocol to) throws Exception {
        String name = Stage.unique("sales");
        Address sent = from == Protocol.KAFKA
                ? teams.define(Teams.of(from), new Address.Log(name + ".eu"))
                : Topic.of(name + "/eu");
        Topic shown = Topic.of("theirs/" + name + "/eu");
        teams.share(Teams.of(from), "topic://" + name + "/#", Teams.of(to), "topic://theirs/" + name + "/#");
        Address read = to == Protocol.KAFKA ? teams.define(Teams.of(to), new Address.Log(name), shown.name()) : shown;

        try (Inbox inbox = teams.receiver(to).receive(read)) {
            teams.sender(from).send(sent, new Parcel("sold"));

            Parcel parcel = inbox.next();
            assertThat(parcel.text()).isEqualTo("sold");
            assertThat(parcel.topic).isEqualTo(shown);
        }
    }

    static Stream<Arguments> ablePairs() {
        return pairsApart(Stream.of(Protocol.values())
                .filter(protocol -> protocol.has(Protocol.Trait.REPLY))
                .toList());
    }

    /** Kafka's requests cross by their log's home topic, since the batches of a borrowed log are not opened. */
    @ParameterizedTest(name = "{0} asks {1}")
    @MethodSource("ablePairs")
    void aReplyFindsItsWayBack(Protocol requester, Protocol responder) throws Exception {
        String name = Stage.unique("service");
        Address service = responder == Protocol.KAFKA ? new Address.Log(name) : new Address.Queue(name);
        teams.define(Teams.of(responder), service, "asked/" + name);
        Address asked =
                requester == Protocol.KAFKA ? teams.define(Teams.of(requester), new Address.Log(name)) : Topic.of(name);
        teams.share(Teams.of(requester), "topic://" + name, Teams.of(responder), "topic://asked/" + name);

        try (AutoCloseable unused = teams.receiver(responder).serve(service)) {
            assertThat(teams.sender(requester).ask(asked, "by topic")).isEqualTo("BY TOPIC");
            if (requester != Protocol.KAFKA && responder != Protocol.KAFKA) {
                Address lent = new Address.Queue("their-" + name);
                teams.share(Teams.of(responder), service, Teams.of(requester), lent, "send");
                assertThat(teams.sender(requester).ask(lent, "by loan")).isEqualTo("BY LOAN");
            }
        }
    }

    @ParameterizedTest
    @EnumSource
    void aLentQueueOrLogIsItsOwners(Protocol borrower) throws Exception {
        String owner = teams.create("");
        String name = Stage.unique("lent");
        List<Address> kinds = new ArrayList<>();
        if (borrower != Protocol.KAFKA) {
            kinds.add(new Address.Queue(name));
        }
        kinds.add(new Address.Log(name + "s"));
        for (Address own : kinds) {
            Address as = Address.parse(own + "-here");
            teams.share(owner, teams.define(owner, own), Teams.of(borrower), as, "send", "receive");
            teams.sender(borrower).send(as, new Parcel("from the borrower"));
            assertThat(teams.request(owner, "GET", RestParty.sendPath(own), "").body())
                    .contains("\"" + own + "\"");
            send(owner, own, "from the owner");

            try (Inbox inbox = teams.receiver(borrower).receive(as)) {
                assertThat(inbox.next().text()).isEqualTo("from the borrower");
                assertThat(inbox.next().text()).isEqualTo("from the owner");
            }
        }
    }

    @Test
    void aLoanGivesOnlyTheRightsThatItListsAndOnlyWhileItLasts() {
        String owner = teams.create("");
        String borrower = teams.create("");
        Address.Queue queue = uniqueQueue(owner);
        teams.share(owner, queue, borrower, "queue://in", "send");
        String out = teams.share(owner, queue, borrower, "queue://out", "receive");
        send(borrower, new Address.Queue("in"), "one");
        send(borrower, new Address.Queue("in"), "two");

        for (String request : List.of(
                "POST in/receive",
                "GET in/messages",
                "POST out/messages",
                "DELETE out/messages",
                "DELETE out",
                "PUT out",
                "POST out/pause")) {
            String[] words = request.split(" ", 2);
            assertThat(teams.request(
                                    borrower,
                                    words[0],
                                    "/v1/queues/" + words[1],
                                    words[0].equals("PUT") ? "{'paused': true}" : "")
                            .statusCode())
                    .as(request)
                    .isBetween(400, 499);
        }
        assertThat(teams.request(borrower, "POST", "/v1/queues/out/receive?ack=auto", "")
                        .body())
                .isEqualTo("one");
        teams.rest("default", "DELETE", "/v1/shares/" + out, "");
        assertThat(teams.request(borrower, "POST", "/v1/queues/out/receive?ack=auto", "")
                        .body())
                .isNotEqualTo("two");
        assertThat(teams.bodies(owner, queue.name())).containsExactly("two");
    }

    @Test
    void aCycleOfSharesDeliversOnceInEachNamespace() {
        List<String> ring = List.of(teams.create(""), teams.create(""), teams.create(""));
        for (int i = 0; i < ring.size(); i++) {
            teams.define(ring.get(i), new Address.Queue("all"), "#");
            teams.share(ring.get(i), "topic://#", ring.get((i + 1) % ring.size()), "topic://#");
            teams.share(ring.get((i + 1) % ring.size()), "topic://#", ring.get(i), "topic://#");
        }

        ring.forEach(namespace -> send(namespace, Topic.of("news"), namespace));

        ring.forEach(namespace -> assertThat(teams.bodies(namespace, "all")).isEqualTo(ring));
    }

    @Test
    void retainedMessagesShowThroughAShareWhileItLasts() throws Exception {
        String source = teams.create("");
        teams.rest(source, "POST", "/v1/topics/oven/1", "hot", "Crossdock-Retain", "true");
        teams.rest(source, "POST", "/v1/topics/safe/1", "secret", "Crossdock-Retain", "true");
        String share = teams.share(source, "topic://oven/#", "plant", "topic://kept/#");

        try (Inbox inbox = teams.receiver(Protocol.MQTT_5).receive(Topic.of("kept/1"))) {
            assertThat(inbox.next().text()).isEqualTo("hot");
        }
        teams.rest(source, "POST", "/v1/topics/oven/1", "hotter", "Crossdock-Retain", "true");
        assertThat(teams.rest("plant", "GET", "/v1/retained", "").encode()).doesNotContain("safe");

        teams.rest("default", "DELETE", "/v1/shares/" + share, "");
        try (Inbox inbox = teams.receiver(Protocol.MQTT_5).receive(Topic.of("kept/1"))) {
            send("plant", Topic.of("kept/1"), "own");
            assertThat(inbox.next().text()).isEqualTo("own");
        }
    }

    @Test
    void explainAndTraceFollowAShare() throws Exception {
        String from = teams.create("");
        String to = teams.create("");
        Address.Queue queue = uniqueQueue(to, "in/#");
        String share = teams.share(from, "topic://out/#", to, "topic://in/#");

        assertThat(teams.rest(from, "POST", "/v1/explain?address=topic://out/1", "{}")
                        .encode())
                .contains(share, queue.name());

        URI uri =
                URI.create("http://127.0.0.1:%d/v1/trace?namespace=%s&for=30s".formatted(teams.port("http", 0), from));
        try (Stream<String> events = Stage.HTTP
                .send(HttpRequest.newBuilder(uri).build(), HttpResponse.BodyHandlers.ofLines())
                .body()) {
            send(from, Topic.of("out/1"), "followed");
            assertThat(events.anyMatch(event -> event.contains("\"stored\"") && event.contains(queue.name())))
                    .isTrue();
        }
    }

    @Test
    void eachNamespaceHasItsOwnDeadLetters() throws Exception {
        String one = teams.create("");
        String other = teams.create("");
        for (String namespace : List.of(one, other)) {
            try (Connection connection = rabbit(namespace, 1)) {
                Channel channel = connection.createChannel();
                channel.queueDeclare("work", true, false, false, Map.of("x-queue-type", "quorum"));
                send(namespace, new Address.Queue("work"), namespace);
                channel.basicReject(
                        channel.basicGet("work", false).getEnvelope().getDeliveryTag(), false);
            }
        }
        for (String namespace : List.of(one, other)) {
            soon().untilAsserted(() ->
                    assertThat(teams.bodies(namespace, "dead-letters")).containsExactly(namespace));
        }
        for (String queue : List.of("work", "dead-letters")) {
            assertThat(teams.request("default", "GET", "/v1/queues/" + queue, "")
                            .statusCode())
                    .isEqualTo(404);
        }
    }

    @Test
    void aFullNamespaceWaitsAloneAndGoesOnOnceItIsRead() throws Exception {
        String full = teams.create("{'maxDisk': '256KiB'}");
        Address.Queue queue = uniqueQueue(full);
        String body = "x".repeat(32 << 10);
        soon().until(() ->
                teams.request(full, "POST", RestParty.sendPath(queue), body).statusCode() == 429);
        assertThat(teams.request(full, "POST", "/v1/logs/other/records", body).body())
                .contains("maxDisk");

        try (Connection connection = rabbit(full, 0)) {
            Channel channel = connection.createChannel();
            channel.confirmSelect();
            channel.basicPublish("", queue.name(), null, "waited".getBytes(UTF_8));
            send("default", uniqueQueue("default"), body);
            send("shop", uniqueQueue("shop"), body);
            assertThatThrownBy(() -> channel.waitForConfirms(1)).isInstanceOf(TimeoutException.class);

            teams.rest(full, "DELETE", RestParty.sendPath(queue), "");
            channel.waitForConfirmsOrDie(Party.PATIENCE_MILLIS);
        }
        assertThat(teams.bodies(full, queue.name())).hasSize(1);
    }

    @Test
    void theQuotasOnDestinationsAndRateRefuseByName() throws Exception {
        String small = teams.create("{'maxDestinations': 2, 'maxRate': 5}");
        Address.Queue queue = uniqueQueue(small);
        teams.define(small, new Address.Log("second"));
        for (String path : List.of("/v1/queues/third", "/v1/logs/third")) {
            assertThat(teams.request(small, "PUT", path, "").body()).contains("maxDestinations");
        }
        assertThat(teams.request(small, "POST", "/v1/queues/third/messages", "x")
                        .body())
                .contains("maxDestinations");

        soon().until(() -> teams.request(small, "POST", RestParty.sendPath(queue), "x")
                .body()
                .contains("maxRate"));
        Address.Queue elsewhere = uniqueQueue("default");
        IntStream.range(0, 20).forEach(i -> send("default", elsewhere, "x"));
    }

    @Test
    void deletingClosesItsClientsAndLeavesNothingAlsoAfterARestart() throws Exception {
        String doomed = teams.create("");
        String kept = teams.create("{'maxRate': 1000}");
        for (String namespace : List.of(doomed, kept)) {
            send(namespace, new Address.Queue("orders"), namespace);
            send(namespace, new Address.Log("events"), namespace);
            teams.rest(namespace, "POST", "/v1/topics/state", namespace, "Crossdock-Retain", "true");
        }
        String dropped = teams.share(doomed, "topic://#", kept, "topic://doomed/#");
        teams.share(kept, "topic://#", "default", "topic://" + kept + "/#");
        Address.Queue tap = uniqueQueue("default", kept + "/#");
        CompletableFuture<ShutdownSignalException> closed = new CompletableFuture<>();
        rabbit(doomed, 1).addShutdownListener(closed::complete);

        assertThat(teams.request("default", "DELETE", "/v1/namespaces/" + doomed, "")
                        .statusCode())
                .isEqualTo(409);
        teams.rest("default", "DELETE", "/v1/namespaces/" + doomed + "?force=true", "");

        assertThat(closed.get(Party.PATIENCE_MILLIS, TimeUnit.MILLISECONDS)).hasMessageContaining("deleted");
        assertThatThrownBy(() -> rabbit(doomed, 1)).rootCause().hasMessageContaining("530");
        assertThat(teams.request("default", "GET", "/v1/shares/" + dropped, "").statusCode())
                .isEqualTo(404);
        teams.rest("default", "PUT", "/v1/namespaces/" + doomed, "");
        assertEmpty(doomed);

        teams.restart();

        assertEmpty(doomed);
        assertThat(teams.bodies(kept, "orders")).containsExactly(kept);
        assertThat(teams.rest(kept, "GET", "/v1/retained", "").encode()).contains("state");
        assertThat(teams.rest(kept, "GET", "/v1/logs/events", "").encode()).contains("\"endOffset\":1");
        assertThat(teams.rest("default", "GET", "/v1/namespaces/" + kept, "").encode())
                .contains("1000");
        send(kept, Topic.of("again"), "still shared");
        assertThat(teams.bodies("default", tap.name())).containsExactly("still shared");
    }

    private static void assertEmpty(String namespace) {
        for (String list : List.of("queues", "logs", "retained")) {
            assertThat(teams.rest(namespace, "GET", "/v1/" + list, "").getJsonArray(list))
                    .isEmpty();
        }
        assertThat(teams.rest("default", "GET", "/v1/namespaces/" + namespace, "")
                        .getJsonObject("status")
                        .getLong("diskBytes"))
                .isZero();
    }
}
