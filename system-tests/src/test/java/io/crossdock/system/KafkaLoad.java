package io.crossdock.system;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Kafka's client: an idempotent producer, a transactional one, and a consumer group that watches the offsets. */
final class KafkaLoad {
    private static final int PARTITIONS = 3;

    private final Clients clients;
    private final List<History.Trail> keys;
    private final Commits commits;

    KafkaLoad(Clients clients) throws Exception {
        this.clients = clients;
        keys = IntStream.range(0, PARTITIONS)
                .mapToObj(key -> clients.history.trail("kafka.key" + key, true).consumedMeanwhile())
                .toList();
        commits = new Commits(clients, "kafka", 150);
        clients.rest("PUT", "/v1/logs/records", "{'partitions': 3, 'segmentBytes': '1MiB'}");
        clients.sender("kafka-producer", host -> produce());
        clients.sender("kafka-transactions", host -> transact());
        clients.receiver("kafka-consumer", host -> watch());
    }

    Map<String, Object> config(String... options) {
        Map<String, Object> config = new HashMap<>(Map.of(
                "bootstrap.servers",
                clients.everyNode("HOST:9092"),
                "request.timeout.ms",
                "3000",
                "socket.connection.setup.timeout.ms",
                "1000",
                "reconnect.backoff.max.ms",
                "200",
                "retry.backoff.max.ms",
                "200",
                "metadata.max.age.ms",
                "2000"));
        Stream.of(options).map(option -> option.split("=", 2)).forEach(pair -> config.put(pair[0], pair[1]));
        return config;
    }

    private void produce() {
        try (var producer = new KafkaProducer<>(config(), new StringSerializer(), new StringSerializer())) {
            for (int turn = 0; clients.sending.get(); turn++) {
                History.Trail trail = keys.get(turn % PARTITIONS);
                String id = trail.next();
                var unused = producer.send(
                        new ProducerRecord<>("records", turn % PARTITIONS, "key", id), (stored, failure) -> {
                            if (failure == null) {
                                trail.acknowledged.add(id);
                            }
                            if (failure == null && stored.hasOffset()) {
                                clients.history.sawAt("records-" + stored.partition(), stored.offset(), id);
                            }
                        });
                clients.pause(30);
            }
        }
    }

    private void transact() throws Exception {
        // The first limit bounds a commit, and the second the flush before a rollback.
        var producer = new KafkaProducer<>(
                config("transactional.id=faults", "max.block.ms=20000", "delivery.timeout.ms=20000"),
                new StringSerializer(),
                new StringSerializer());
        try {
            producer.initTransactions();
            commits.run(new Commits.Transacted() {
                @Override
                public void send(int side, String id) {
                    if (side == 0) {
                        producer.beginTransaction();
                    }
                    var unused = producer.send(new ProducerRecord<>("records", side, "key", id));
                }

                @Override
                public boolean commit() {
                    producer.commitTransaction();
                    return true;
                }

                @Override
                public void rollBack() {
                    // Otherwise the records would never leave the client.
                    producer.flush();
                    producer.abortTransaction();
                }
            });
        } finally {
            producer.close(Duration.ZERO);
        }
    }

    private void watch() {
        var consumer = new KafkaConsumer<>(
                config(
                        "group.id=watchers",
                        "auto.offset.reset=earliest",
                        "session.timeout.ms=6000",
                        "heartbeat.interval.ms=1000"),
                new StringDeserializer(),
                new StringDeserializer());
        try {
            consumer.subscribe(List.of("records"));
            while (clients.receiving.get()) {
                consumer.poll(Duration.ofMillis(200)).forEach(this::saw);
                Clients.pace(150);
            }
        } finally {
            consumer.close();
        }
    }

    private void saw(ConsumerRecord<String, String> record) {
        clients.history.sawAt("records-" + record.partition(), record.offset(), record.value());
        clients.history.seen(record.value());
    }

    void readBack() {
        List<TopicPartition> all = IntStream.range(0, PARTITIONS)
                .mapToObj(index -> new TopicPartition("records", index))
                .toList();
        try (var plain = new KafkaConsumer<>(config(), new StringDeserializer(), new StringDeserializer());
                var consumer = new KafkaConsumer<>(
                        config("isolation.level=read_committed"), new StringDeserializer(), new StringDeserializer())) {
            Map<TopicPartition, Long> ends = plain.endOffsets(all);
            consumer.assign(all);
            consumer.seekToBeginning(all);
            await().atMost(Program.PATIENCE)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        for (ConsumerRecord<String, String> record : consumer.poll(Duration.ofMillis(200))) {
                            saw(record);
                            clients.history.received(record.value());
                        }
                        return all.stream().allMatch(partition -> consumer.position(partition) >= ends.get(partition));
                    });
        }
    }
}
