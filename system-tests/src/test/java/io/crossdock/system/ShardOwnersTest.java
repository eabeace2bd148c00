package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.rabbitmq.client.Channel;
import com.rabbitmq.client.ConnectionFactory;
import io.crossdock.core.engine.catalog.Placement;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.NotEnoughReplicasException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * Stock clients use what the owners of shards run for them, while one owner hangs and then dies. The lease is far longer
 * than any wait here, so nothing passes by waiting for it.
 */
class ShardOwnersTest {
    private static final Placement PLACEMENT = new Placement(3, 0);
    private static final TopicPartition PARTITION = new TopicPartition("input", 0);

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    /** A name whose stored state, under this prefix, is on the shard. */
    static String nameOn(int shard, String prefix) {
        return IntStream.range(0, 100)
                .mapToObj(number -> "name" + number)
                .filter(name -> PLACEMENT.of(prefix + name) == shard)
                .findFirst()
                .orElseThrow();
    }

    static void logIn(Nodes nodes, int node, int shard) throws IOException {
        new RawMqtt(new InetSocketAddress(nodes.host(node), 1883), nameOn(shard, "$mqtt/"), false).close();
    }

    @Test
    void onlyTheNamesOfItsOwnShardsWaitForANodeAndNotForItsLease() throws Exception {
        try (NodeProcesses nodes = new NodeProcesses(broker, "cluster.lease=10m")) {
            nodes.startThree();
            Program.awaitUntil(() ->
                    Set.of(0, 1, 2).equals(new HashSet<>(List.of(nodes.leader(1), nodes.leader(2), nodes.leader(3)))));
            int victim = nodes.leader(0);
            int lostShard = nodes.leader(1) == victim ? 0 : nodes.leader(2) == victim ? 1 : 2;
            int keptShard = (lostShard + 1) % 3;
            int survivor = nodes.leader(1 + keptShard);
            String log = nameOn(lostShard, "");
            nodes.rest(survivor, "PUT", "/v1/logs/input", "{'partitions': 1}");
            nodes.rest(survivor, "PUT", "/v1/logs/" + log, "{'partitions': 3}");
            nodes.rest(survivor, "PUT", "/v1/queues/heard", "{'topics': ['" + log + "']}");
            nodes.rest(survivor, "POST", "/v1/logs/" + log + "/records", "before");
            assertHeard(nodes, survivor, "before");
            Map<String, Object> config = Map.of(
                    "bootstrap.servers",
                    nodes.host(survivor) + ":9092",
                    "transactional.id",
                    nameOn(keptShard, "transaction/"));
            String lostGroup = nameOn(lostShard, "group/");
            String keptGroup = nameOn(keptShard, "group/");

            try (Admin admin = Admin.create(config);
                    var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
                    var reader = consumer(nodes, survivor, lostGroup);
                    var bystander = consumer(nodes, survivor, keptGroup);
                    com.rabbitmq.client.Connection sender = amqp(nodes, survivor)) {
                amqp(nodes, victim).createChannel().queueDeclare("mine", false, true, false, null);
                amqp(nodes, victim).createChannel().queueDeclare("other", false, true, false, null);
                Channel doomed = amqp(nodes, victim).createChannel();
                doomed.queueDeclare("fleeting", true, false, true, null);
                doomed.basicConsume("fleeting", (tag, delivery) -> {}, tag -> {});
                // Nothing will see this consumer leave, so its queue must already be set to expire.
                Program.awaitUntil(() -> nodes.rest(survivor, "GET", "/v1/queues/fleeting", "")
                        .getString("expiresAfter")
                        .equals("1m"));
                producer.initTransactions();
                producer.beginTransaction();
                producer.sendOffsetsToTransaction(Map.of(PARTITION, new OffsetAndMetadata(7)), reader.groupMetadata());
                assertThat(offset(admin, lostGroup)).isNull();

                bystander.commitSync(Map.of(PARTITION, new OffsetAndMetadata(2)));
                admin.createTopics(List.of(
                                new NewTopic("strict", 1, (short) 3).configs(Map.of("min.insync.replicas", "3"))))
                        .all()
                        .get();
                assertThatThrownBy(() -> admin.createTopics(List.of(new NewTopic("wide", 1, (short) 4)))
                                .all()
                                .get())
                        .hasCauseInstanceOf(InvalidReplicationFactorException.class);

                nodes.signal(victim, "STOP");
                logIn(nodes, survivor, keptShard);
                bystander.commitSync(Map.of(PARTITION, new OffsetAndMetadata(3)));

                nodes.kill(victim);
                sender.createChannel().queueDeclare("mine", false, true, false, null);
                assertIsReturned(sender, "other");
                logIn(nodes, survivor, lostShard);
                nodes.rest(survivor, "POST", "/v1/logs/" + log + "/records", "after");
                assertHeard(nodes, survivor, "after");
                // The group's new coordinator knows from the stored state alone that the offset is pending.
                assertThat(offset(admin, lostGroup)).isNull();
                assertThatThrownBy(() -> reader.committed(Set.of(PARTITION), Duration.ofSeconds(2)))
                        .isInstanceOf(TimeoutException.class);
                producer.commitTransaction();
                assertThat(reader.committed(Set.of(PARTITION)).get(PARTITION)).isEqualTo(new OffsetAndMetadata(7));
                assertThat(admin.listGroups().all().get())
                        .map(GroupListing::groupId)
                        .containsExactlyInAnyOrder(lostGroup, keptGroup);
                assertThat(nodes.request(survivor, "GET", "/v1/logs/input/groups", "")
                                .body())
                        .contains(lostGroup, keptGroup);
                assertTwoReplicasAreTooFew(admin, nodes.host(survivor) + ":9092");
            }
        }
    }

    private static void assertTwoReplicasAreTooFew(Admin admin, String address) {
        Program.awaitUntil(Duration.ofMillis(100), () -> {
            var partition = admin.describeTopics(List.of("strict"))
                    .allTopicNames()
                    .get()
                    .get("strict")
                    .partitions()
                    .get(0);
            return partition.replicas().size() == 3 && partition.isr().size() == 2;
        });
        Map<String, Object> config = Map.of("bootstrap.servers", address, "retries", 0, "enable.idempotence", false);
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            // The node that takes the record may learn of the loss a second after the one that was asked.
            await().atMost(Program.PATIENCE)
                    .untilAsserted(() -> assertThatThrownBy(() -> producer.send(new ProducerRecord<>("strict", "v"))
                                    .get())
                            .hasCauseInstanceOf(NotEnoughReplicasException.class));
        }
    }

    private static KafkaConsumer<String, String> consumer(Nodes nodes, int node, String group) {
        return new KafkaConsumer<>(
                Map.of("bootstrap.servers", nodes.host(node) + ":9092", "group.id", group),
                new StringDeserializer(),
                new StringDeserializer());
    }

    private static OffsetAndMetadata offset(Admin admin, String group) throws Exception {
        return admin.listConsumerGroupOffsets(group)
                .partitionsToOffsetAndMetadata()
                .get()
                .get(PARTITION);
    }

    private static void assertHeard(Nodes nodes, int node, String body) throws Exception {
        assertThat(nodes.request(node, "POST", "/v1/queues/heard/receive?ack=auto&wait=20s", "")
                        .body())
                .isEqualTo(body);
    }

    private static com.rabbitmq.client.Connection amqp(Nodes nodes, int node) throws Exception {
        ConnectionFactory factory = new ConnectionFactory();
        factory.setHost(nodes.host(node));
        factory.setAutomaticRecoveryEnabled(false);
        factory.setChannelRpcTimeout((int) Program.PATIENCE.toMillis());
        return factory.newConnection();
    }

    private static void assertIsReturned(com.rabbitmq.client.Connection connection, String queue) throws Exception {
        Channel channel = connection.createChannel();
        AtomicBoolean returned = new AtomicBoolean();
        channel.addReturnListener(back -> returned.set(true));
        channel.confirmSelect();
        channel.basicPublish("", queue, true, null, new byte[1]);
        channel.waitForConfirmsOrDie(Program.PATIENCE.toMillis());
        assertThat(returned).isTrue();
    }
}
