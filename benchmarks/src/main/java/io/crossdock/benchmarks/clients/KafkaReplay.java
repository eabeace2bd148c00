package io.crossdock.benchmarks.clients;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** A log of 512 MiB in records of 1 KiB, which Kafka's consumer reads from its start again and again. */
public record KafkaReplay(String servers, String topic) {
    public static final int SEGMENT_BYTES = 32 << 20;

    private static final int RECORD_BYTES = 1 << 10;
    private static final int RECORDS = 512 << 10;

    /** With {@code remote}, the broker is to keep only about two segments on its disk. */
    public static KafkaReplay fill(InetSocketAddress address, boolean remote)
            throws ExecutionException, InterruptedException {
        KafkaReplay replay =
                new KafkaReplay(address.getHostString() + ":" + address.getPort(), "bench-" + Payloads.uniqueName());
        try (Admin admin = Admin.create(Map.of("bootstrap.servers", replay.servers));
                var producer = new KafkaProducer<>(
                        Map.of("bootstrap.servers", replay.servers, "batch.size", 256 << 10),
                        new ByteArraySerializer(),
                        new ByteArraySerializer())) {
            admin.createTopics(List.of(new NewTopic(replay.topic, 1, (short) 1)
                            .configs(Map.of("segment.bytes", String.valueOf(SEGMENT_BYTES)))))
                    .all()
                    .get();
            byte[] body = Payloads.template(RECORD_BYTES, 0);
            for (long number = 0; number < RECORDS; number++) {
                producer.send(new ProducerRecord<>(replay.topic, Payloads.stamp(body, number)));
            }
            producer.flush();
            if (remote) {
                // Set only now, since a segment would otherwise be a quarter of the local limit.
                admin.incrementalAlterConfigs(Map.of(
                                new ConfigResource(ConfigResource.Type.TOPIC, replay.topic),
                                List.of(set("remote.storage.enable", "true"), set("local.retention.bytes", "1"))))
                        .all()
                        .get();
            }
        }
        return replay;
    }

    private static AlterConfigOp set(String name, String value) {
        return new AlterConfigOp(new ConfigEntry(name, value), AlterConfigOp.OpType.SET);
    }

    /** Only with {@code counted} are its records the load's deliveries. */
    public void start(Load load, boolean counted) {
        Map<String, Object> config = Map.of(
                "bootstrap.servers",
                servers,
                "auto.offset.reset",
                "earliest",
                "max.poll.records",
                10_000,
                "receive.buffer.bytes",
                -1);
        var consumer = load.own(new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer()));
        TopicPartition partition = new TopicPartition(topic, 0);
        consumer.assign(List.of(partition));
        AtomicLong read = new AtomicLong();
        load.produce(Long.MAX_VALUE, () -> {
            ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(100));
            for (ConsumerRecord<byte[], byte[]> record : records) {
                if (Payloads.sequence(record.value()) != read.getAndIncrement() % RECORDS) {
                    throw new BenchmarkFailure("the replay has a wrong record at offset " + record.offset());
                }
            }
            if (counted) {
                load.expectDeliveries(records.count());
                load.addDelivered(records.count());
            }
            if (!records.isEmpty() && read.get() % RECORDS == 0) {
                consumer.seek(partition, 0);
            }
        });
    }
}
