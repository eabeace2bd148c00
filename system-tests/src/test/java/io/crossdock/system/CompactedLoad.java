package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** Keeps a log's compaction busy. Keys that are written once must all survive it, and the others with their last value. */
final class CompactedLoad {
    private static final TopicPartition LOG = new TopicPartition("latest", 0);
    private static final String PADDING = " " + "x".repeat(16_000);
    private static final String REWRITTEN = "rewritten";

    private final Clients clients;
    private final Map<String, Object> config;
    private final History.Trail once;
    private final Map<String, Integer> acknowledged = new ConcurrentHashMap<>();
    private int turn;

    CompactedLoad(Clients clients, Map<String, Object> config) throws Exception {
        this.clients = clients;
        this.config = config;
        once = clients.history.trail("kafka.compacted", true);
        clients.nodes.rest(
                0,
                "PUT",
                "/v1/logs/" + LOG.topic(),
                "{'compacted': true, 'segmentBytes': '64KiB', 'compactionDirtyPercent': 1}");
        clients.sender("kafka-compacted", host -> produce());
    }

    private void produce() throws Exception {
        try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            while (clients.sending.get()) {
                String id = once.next();
                String key = REWRITTEN + ++turn % 10;
                var first = producer.send(new ProducerRecord<>(LOG.topic(), id, id));
                producer.send(new ProducerRecord<>(LOG.topic(), key, turn + PADDING))
                        .get();
                acknowledged.put(key, turn);
                first.get();
                once.acknowledged.add(id);
                Clients.pace(30);
            }
        }
    }

    void readBack() {
        Map<String, Integer> found = new HashMap<>();
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            long end = consumer.endOffsets(List.of(LOG)).get(LOG);
            consumer.assign(List.of(LOG));
            consumer.seekToBeginning(List.of(LOG));
            await().atMost(Program.PATIENCE)
                    .pollInSameThread()
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> {
                        consumer.poll(Duration.ofMillis(200)).forEach(record -> saw(record, found));
                        return consumer.position(LOG) >= end;
                    });
        }
        acknowledged.forEach((key, last) -> assertThat(found.get(key)).as(key).isGreaterThanOrEqualTo(last));
    }

    private void saw(ConsumerRecord<String, String> record, Map<String, Integer> found) {
        if (record.key().startsWith(REWRITTEN)) {
            found.put(record.key(), Integer.valueOf(record.value().replace(PADDING, "")));
        } else {
            clients.history.received(record.value());
        }
    }
}
