package io.crossdock.system;

import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/**
 * Two members of a group of the consumer protocol, and two of a share group, each group on a log of its own. Both must get
 * every acknowledged record, and neither may forget what it confirmed.
 */
final class KafkaGroupLoad {

    private static final int PARTITIONS = 3;
    private static final Duration POLL = Duration.ofMillis(300);

    private final Clients clients;
    private final KafkaLoad kafka;
    private final Map<TopicPartition, Long> committed = new ConcurrentHashMap<>();

    KafkaGroupLoad(Clients clients, KafkaLoad kafka) {
        this.clients = clients;
        this.kafka = kafka;
        Map<String, History.Trail> trails =
                Map.of("assigned", clients.queueTrail("kafka.consumer"), "shared", clients.queueTrail("kafka.share"));
        trails.keySet().forEach(log -> clients.rest("PUT", "/v1/logs/" + log, "{'partitions': " + PARTITIONS + "}"));
        try (Admin admin = Admin.create(kafka.config())) {
            var changes = Map.of("share.auto.offset.reset", "earliest", "share.record.lock.duration.ms", "4000")
                    .entrySet()
                    .stream()
                    .map(config -> new AlterConfigOp(
                            new ConfigEntry(config.getKey(), config.getValue()), AlterConfigOp.OpType.SET))
                    .toList();
            await().atMost(Program.PATIENCE)
                    .ignoreExceptions()
                    .untilAsserted(() -> admin.incrementalAlterConfigs(
                                    Map.of(new ConfigResource(ConfigResource.Type.GROUP, "sharers"), changes))
                            .all()
                            .get());
        }
        clients.sender("kafka-group-producer", host -> produce(trails));
        for (int member = 1; member <= 2; member++) {
            clients.receiver("kafka-member-" + member, host -> consume());
            clients.receiver("kafka-sharer-" + member, host -> share());
        }
    }

    private void produce(Map<String, History.Trail> trails) {
        try (var producer = new KafkaProducer<>(kafka.config(), new StringSerializer(), new StringSerializer())) {
            while (clients.sending.get()) {
                trails.forEach((log, trail) -> {
                    String id = trail.next();
                    var unused = producer.send(new ProducerRecord<>(log, id, id), (stored, failure) -> {
                        if (failure == null) {
                            trail.acknowledged.add(id);
                        }
                    });
                });
                clients.pause(100);
            }
        }
    }

    private void consume() {
        var consumer = new KafkaConsumer<>(
                kafka.config(
                        "group.id=members",
                        "group.protocol=consumer",
                        "auto.offset.reset=earliest",
                        "enable.auto.commit=false"),
                new StringDeserializer(),
                new StringDeserializer());
        try {
            consumer.subscribe(List.of("assigned"));
            while (clients.receiving.get()) {
                ConsumerRecords<String, String> records = consumer.poll(POLL);
                records.forEach(record -> clients.history.received(record.value()));
                if (!records.isEmpty()) {
                    checkCommitted(consumer, records.partitions());
                    consumer.commitSync(records.nextOffsets());
                    records.nextOffsets().forEach((partition, next) -> committed.put(partition, next.offset()));
                }
                Clients.pace(150);
            }
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ofSeconds(1)));
        }
    }

    private void checkCommitted(KafkaConsumer<String, String> consumer, Set<TopicPartition> partitions) {
        Map<TopicPartition, Long> confirmed = Map.copyOf(committed);
        consumer.committed(partitions).forEach((partition, stored) -> {
            if ((stored == null ? 0 : stored.offset()) < confirmed.getOrDefault(partition, 0L)) {
                clients.history.flag(
                        "commit lost: " + partition + " is at " + stored + " after " + confirmed.get(partition));
            }
        });
    }

    /** Another member may get a record that was on its way there before, but this one must not get again what it has settled. */
    private void share() {
        Set<String> settled = new HashSet<>();
        var consumer = new KafkaShareConsumer<>(
                kafka.config("group.id=sharers"), new StringDeserializer(), new StringDeserializer());
        try {
            consumer.subscribe(List.of("shared"));
            while (clients.receiving.get()) {
                ConsumerRecords<String, String> records = consumer.poll(POLL);
                for (ConsumerRecord<String, String> record : records) {
                    clients.history.sawAt("shared-" + record.partition(), record.offset(), record.value());
                    clients.history.received(record.value());
                    if (settled.contains(record.value())) {
                        clients.history.flag("acknowledgement lost: " + record.value());
                    }
                }
                if (!records.isEmpty()) {
                    consumer.commitSync(Duration.ofSeconds(3)).forEach((partition, error) -> {
                        if (error.isEmpty()) {
                            records.records(partition.topicPartition()).forEach(record -> settled.add(record.value()));
                        }
                    });
                }
                Clients.pace(150);
            }
        } finally {
            consumer.close(Duration.ofSeconds(1));
        }
    }
}
