package io.crossdock.system;

import static io.crossdock.system.SampleClient.PASSWORD;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import io.crossdock.fixtures.RawStomp;
import jakarta.jms.JMSContext;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ScheduledMessage;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;

/** The part of {@link StoredSamples} that the first format could not hold. */
record SecondFormatSamples(SampleClient broker, String half) {
    private static final Duration POLL = Duration.ofMillis(100);

    void store() throws Exception {
        storeNamespace();
        storeRabbit();
        storeNewProtocols();
        storeGroups();
        storeRemoteLog();
        storeMoves();
    }

    void check() throws Exception {
        checkNamespace();
        checkRabbit();
        checkNewProtocols();
        checkGroups();
        assertThat(remoteRecords()).containsExactly("first", "second", "third");
        checkMoves();
    }

    private String inTeam(String path) {
        return path + "?namespace=team-" + half;
    }

    private void storeNamespace() throws Exception {
        broker.rest("PUT", "namespaces/team-" + half, "{'maxConnections': 77}");
        broker.rest("PUT", inTeam("roles/worker"), "{'send': ['queue://*'], 'deny': ['send queue://closed']}");
        broker.rest(
                "PUT",
                "users/worker-" + half,
                "{'namespace': 'team-" + half + "', 'roles': ['worker'], 'password': '" + PASSWORD + "'}");
        broker.rest(
                "PUT",
                "shares/share-" + half,
                "{'from': 'default', 'address': 'topic://lent/" + half + "', 'to': 'team-" + half
                        + "', 'as': 'topic://borrowed'}");
        broker.rest("PUT", inTeam("queues/orders"), "{'topics': ['borrowed']}");
        broker.rest("POST", "topics/lent/" + half, "old");
    }

    private void checkNamespace() throws Exception {
        assertThat(broker.rest("GET", "namespaces/team-" + half, "").encode()).contains("\"maxConnections\":77");
        broker.rest("POST", "topics/lent/" + half, "new");
        broker.restAs("worker-" + half, "POST", "queues/orders/messages", "own");
        assertThat(broker.bodies(inTeam("queues/orders/messages"), "messages")).containsExactly("old", "new", "own");
        assertThatThrownBy(() -> broker.restAs("worker-" + half, "POST", "queues/closed/messages", "no"))
                .hasMessageContaining("403");
    }

    private void storeRabbit() throws Exception {
        String policy = "{\"pattern\": \"^hashed-" + half
                + "\", \"apply-to\": \"queues\", \"definition\": {\"max-length\": 1}}";
        assertThat(broker.request("PUT", "/api/policies/%2F/short-" + half, policy, "Content-Type", "application/json")
                        .statusCode())
                .isEqualTo(201);
        try (Connection rabbit = broker.rabbit("/", "user-" + half)) {
            Channel channel = rabbit.createChannel();
            channel.exchangeDeclare("hash-" + half, "x-consistent-hash", true);
            channel.queueDeclare("hashed-" + half, true, false, false, Map.of());
            channel.queueBind("hashed-" + half, "hash-" + half, "1");
        }
    }

    private void checkRabbit() throws Exception {
        try (Connection rabbit = broker.rabbit("/", "user-" + half)) {
            Channel channel = rabbit.createChannel();
            channel.confirmSelect();
            for (String body : List.of("dropped", "kept")) {
                channel.basicPublish("hash-" + half, body, null, body.getBytes(UTF_8));
                channel.waitForConfirmsOrDie();
            }
        }
        assertThat(broker.bodies("queues/hashed-" + half + "/messages", "messages"))
                .containsExactly("kept");
    }

    private JMSContext activeMq() {
        return new ActiveMQConnectionFactory("tcp://" + broker.address("openwire")).createContext();
    }

    private void storeNewProtocols() throws Exception {
        try (var factory = new org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory(
                        "tcp://" + broker.address("openwire") + "?useTopologyForLoadBalancing=false");
                JMSContext artemis = factory.createContext()) {
            artemis.createProducer().send(artemis.createQueue("later-" + half), "artemis");
        }
        try (RawStomp stomp = RawStomp.connect(new InetSocketAddress(broker.host(), broker.port("stomp")))) {
            stomp.send("/queue/later-" + half, "stomp", "content-type:text/plain");
        }
        try (JMSContext jms = activeMq()) {
            jms.createProducer()
                    .setProperty(ScheduledMessage.AMQ_SCHEDULED_CRON, "0 0 29 2 *")
                    .send(jms.createQueue("leap-" + half), "leap day " + half);
        }
    }

    private void checkNewProtocols() throws Exception {
        assertThat(broker.bodies("queues/later-" + half + "/messages", "messages"))
                .containsExactly("artemis", "stomp");
        try (JMSContext jms = activeMq()) {
            var answers = jms.createTemporaryQueue();
            var schedules = jms.createConsumer(answers);
            jms.createProducer()
                    .setProperty(ScheduledMessage.AMQ_SCHEDULER_ACTION, ScheduledMessage.AMQ_SCHEDULER_ACTION_BROWSE)
                    .setJMSReplyTo(answers)
                    .send(jms.createTopic(ScheduledMessage.AMQ_SCHEDULER_MANAGEMENT_DESTINATION), jms.createMessage());
            Program.awaitUntil(() -> schedules.receive(POLL.toMillis()) instanceof jakarta.jms.TextMessage text
                    && text.getText().equals("leap day " + half));
        }
    }

    private String log() {
        return "grouped-" + half;
    }

    private Map<String, Object> member(String group) {
        return new HashMap<>(Map.of("bootstrap.servers", broker.address("kafka"), "group.id", group + half));
    }

    /** A group of the consumer protocol and a share group each take the first record, and leave the second. */
    private void storeGroups() throws Exception {
        broker.rest("PUT", "logs/" + log(), "{'partitions': 1, 'retention': '" + StoredSamples.CENTURY + "'}");
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", broker.address("kafka")))) {
            var earliest =
                    new AlterConfigOp(new ConfigEntry("share.auto.offset.reset", "earliest"), AlterConfigOp.OpType.SET);
            admin.incrementalAlterConfigs(
                            Map.of(new ConfigResource(ConfigResource.Type.GROUP, "sharing-" + half), List.of(earliest)))
                    .all()
                    .get();
        }
        broker.rest("POST", "logs/" + log() + "/records", "taken");
        assertBothGroupsGet("taken");
        broker.rest("POST", "logs/" + log() + "/records", "left");
    }

    private void checkGroups() {
        assertBothGroupsGet("left");
    }

    private void assertBothGroupsGet(String value) {
        Map<String, Object> config = member("reading-");
        config.putAll(Map.of("group.protocol", "consumer", "auto.offset.reset", "earliest"));
        try (var reader = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer());
                var sharer = new KafkaShareConsumer<>(
                        member("sharing-"), new StringDeserializer(), new StringDeserializer())) {
            reader.subscribe(List.of(log()));
            sharer.subscribe(List.of(log()));
            assertThat(firstRecords(() -> reader.poll(POLL))).containsExactly(value);
            assertThat(firstRecords(() -> sharer.poll(POLL))).containsExactly(value);
            reader.commitSync();
            sharer.commitSync();
        }
    }

    private static List<String> firstRecords(Supplier<Iterable<ConsumerRecord<String, String>>> poll) {
        List<String> values = new ArrayList<>();
        Program.awaitUntil(() -> {
            poll.get().forEach(record -> values.add(record.value()));
            return !values.isEmpty();
        });
        return values;
    }

    private long objects() throws Exception {
        return broker.list("object-store", "shards").stream()
                .mapToLong(shard -> shard.getLong("objects"))
                .sum();
    }

    private void storeRemoteLog() throws Exception {
        long before = objects();
        broker.rest(
                "PUT",
                "logs/remote-" + half,
                "{'partitions': 1, 'retention': 0, 'segmentBytes': 200, 'localRetention': '1s'}");
        for (String body : List.of("first", "second", "third")) {
            broker.rest("POST", "logs/remote-" + half + "/records", body);
        }
        Program.awaitUntil(() -> objects() > before);
    }

    /** A page is empty while its records are on their way from the store. */
    private List<Object> remoteRecords() throws Exception {
        List<Object> bodies = new ArrayList<>();
        Program.awaitUntil(() -> {
            bodies.clear();
            bodies.addAll(broker.bodies("logs/remote-" + half + "/records?from=earliest", "records"));
            return bodies.size() >= 3;
        });
        return bodies;
    }

    /** A move needs every node, so only the first half adds a shard. */
    private void storeMoves() throws Exception {
        broker.rest("POST", "queues/moved-" + half + "/messages", "old");
        if (half.equals("a")) {
            int added = broker.rest("GET", "cluster/shards", "").getInteger("shards");
            broker.rest("POST", "cluster/shards?count=" + (added + 1), "");
            broker.rest("POST", "queues/moved-a/move?shard=" + added, "");
            Program.awaitUntil(() -> broker.rest("GET", "cluster/shards", "").getBoolean("done"));
        }
    }

    private void checkMoves() throws Exception {
        broker.rest("POST", "queues/moved-" + half + "/messages", "new");
        assertThat(broker.bodies("queues/moved-" + half + "/messages", "messages"))
                .containsExactly("old", "new");
    }
}
