package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Bridges to Apache Kafka. It is never full, since its retention makes room; that shows as a gap. */
@EnabledIfSystemProperty(named = "peers", matches = "true", disabledReason = "the profile peers runs it")
class KafkaBridgesTest extends PeerBridges {
    @Override
    PeerBroker startPeer(Path folder) {
        return new PeerBroker(
                "kafka",
                folder,
                "message.max.bytes=" + PEER_LIMIT_BYTES
                        + "\ntransaction.state.log.num.partitions=1\noffsets.topic.num.partitions=1\nbroker.session.timeout.ms=6000\nbroker.heartbeat.interval.ms=500",
                "");
    }

    private Map<String, Object> client(String bootstrap) {
        return Map.of("bootstrap.servers", bootstrap);
    }

    private Admin admin() {
        return Admin.create(client(peer.address("kafka")));
    }

    private JsonObject fields(String topic) {
        return JsonObject.of("url", "kafka://" + peer.address("kafka"), "remote", topic);
    }

    @Override
    JsonObject create(String address) throws Exception {
        try (Admin admin = admin()) {
            admin.createTopics(List.of(new NewTopic(address, 1, (short) 1)))
                    .all()
                    .get();
            // The broker hears of the topic a moment after the controller has made it.
            until(() -> assertThat(admin.listTopics().names().get()).contains(address));
            admin.listOffsets(Map.of(new TopicPartition(address, 0), OffsetSpec.latest()))
                    .all()
                    .get();
        }
        return fields(address);
    }

    @Override
    void sendThere(String address, List<String> bodies) throws Exception {
        try (KafkaProducer<String, String> producer =
                new KafkaProducer<>(client(peer.address("kafka")), new StringSerializer(), new StringSerializer())) {
            for (Future<?> sent : bodies.stream()
                    .map(body -> producer.send(new ProducerRecord<>(address, body)))
                    .toList()) {
                sent.get();
            }
        }
    }

    @Test
    void aRecordTooFarAheadInTimeIsAloneDeadLetteredAndTheRestKeepTheirOrder() throws Exception {
        JsonObject fields = create(name);
        start("in", fields);
        here.rest("PUT", "/v1/logs/" + name, "{\"partitions\": 1}");
        long tomorrow = System.currentTimeMillis() + Duration.ofDays(1).toMillis();
        try (KafkaProducer<String, String> producer = new KafkaProducer<>(
                client("127.0.0.1:" + here.port("kafka")), new StringSerializer(), new StringSerializer())) {
            numbered(0, 20).forEach(body -> producer.send(new ProducerRecord<>(name, body)));
            producer.send(new ProducerRecord<>(name, 0, tomorrow, null, "early"));
            numbered(20, 40).forEach(body -> producer.send(new ProducerRecord<>(name, body)));
        }

        define("out", fields.put("local", "log://" + name));

        assertThat(take("in-" + name, 40)).isEqualTo(numbered(0, 40));
        assertThat(take("dead-letters", 1)).containsExactly("early");
        assertThat(status("in").getMap()).doesNotContainKey("repeats");
    }

    @Test
    void aTrimmedSourceHaltsTheBridgeUntilTheGapIsAccepted() throws Exception {
        JsonObject fields = create(name);
        start("in", fields);
        sendThere(name, numbered(0, 3));
        take("in-" + name, 3);
        pause("in", fields);
        sendThere(name, numbered(3, 9));
        try (Admin admin = admin()) {
            // As when the offsets of a quiet group expire.
            admin.deleteConsumerGroups(admin.listGroups().all().get().stream()
                            .map(group -> group.groupId())
                            .toList())
                    .all()
                    .get();
            admin.deleteRecords(Map.of(new TopicPartition(name, 0), RecordsToDelete.beforeOffset(6)))
                    .all()
                    .get();
        }

        define("in", fields);

        skipGap(fields, "from offset 3 of " + name + "-0, which now starts at 6");
        assertThat(take("in-" + name, 3)).isEqualTo(numbered(6, 9));
    }

    @Test
    void aMistypedSourceIsAnErrorAndIsNotCreated() throws Exception {
        define("in", fields("mistyped"));

        until(() -> assertThat(status("in").getInteger("errors", 0)).isGreaterThan(1));

        awaitTrouble("in", "retrying", "the other broker has no topic 'mistyped'");
        try (Admin admin = admin()) {
            assertThat(admin.listTopics().names().get()).doesNotContain("mistyped");
        }
    }

    @Test
    @Tag("load")
    void aGroupMovesToAMirrorInMidStreamWithNoGapAndNoRepeat() throws Exception {
        try (Admin admin = admin()) {
            admin.createTopics(List.of(new NewTopic(name, 3, (short) 1))).all().get();
            until(() -> assertThat(admin.listTopics().names().get()).contains(name));
        }
        String source = peer.address("kafka");
        String local = "127.0.0.1:" + here.port("kafka");
        start("in", fields(name).put("local", "log://" + name).put("mirror", true));
        List<String> read = new ArrayList<>();

        sendThere(name, numbered(0, 300));
        CompletableFuture<Void> flow = CompletableFuture.runAsync(() -> transact(source, 300, 1_500));
        readAsGroup(source, read, 500);
        readAsGroup(local, read, 1_000);
        flow.get();
        here.crossdock("log", "promote", name).result();
        transact(local, 1_500, 1_600);
        readAsGroup(local, read, 1_600);

        assertThat(read).containsExactlyInAnyOrderElementsOf(numbered(0, 1_600));
    }

    /** Each committed transaction follows an aborted one. */
    private void transact(String bootstrap, int from, int to) {
        Map<String, Object> config = Map.of(
                "bootstrap.servers",
                bootstrap,
                "transactional.id",
                name,
                "compression.type",
                "lz4",
                "retry.backoff.ms",
                5);
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            for (int next = from; next < to; next += 100) {
                producer.beginTransaction();
                producer.send(new ProducerRecord<>(name, "key" + next, "aborted"));
                producer.flush();
                producer.abortTransaction();
                producer.beginTransaction();
                numbered(next, next + 100).forEach(body -> producer.send(new ProducerRecord<>(name, body, body)));
                producer.commitTransaction();
            }
        }
    }

    /** Closing the consumer commits what it has read. */
    private void readAsGroup(String bootstrap, List<String> read, int total) {
        Map<String, Object> config = Map.of(
                "bootstrap.servers",
                bootstrap,
                "group.id",
                name,
                "group.protocol",
                "consumer",
                "auto.offset.reset",
                "earliest",
                "isolation.level",
                "read_committed",
                "max.poll.records",
                7);
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of(name));
            long deadline = System.nanoTime() + Program.PATIENCE.toNanos();
            while (read.size() < total && System.nanoTime() < deadline) {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> read.add(record.value()));
            }
        }
    }
}
