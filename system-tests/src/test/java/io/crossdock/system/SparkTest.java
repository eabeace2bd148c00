package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Spark's structured streaming. It runs on a class path of its own, since its Netty and Jackson are not the broker's. */
@Tag("load")
class SparkTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void aStreamCopiesATopicAndGoesOnFromItsCheckpoint() throws Exception {
        broker.start();
        broker.setVariable("SPARK_LOCAL_IP", "127.0.0.1");
        String address = "127.0.0.1:" + broker.port("kafka");
        Map<String, Object> config = Map.of("bootstrap.servers", address, "auto.offset.reset", "earliest");
        String job = Path.of("src/test/resources/clients/SparkJob.java")
                .toAbsolutePath()
                .toString();
        List<String> expected = new ArrayList<>();
        try (Admin admin = Admin.create(config);
                var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            admin.createTopics(List.of(new NewTopic("in", 3, (short) 1))).all().get();
            for (int run = 0; run < 2; run++) {
                for (int i = 0; i < 100; i++) {
                    String value = "record " + expected.size();
                    producer.send(new ProducerRecord<>("in", value, value)).get();
                    expected.add(value.toUpperCase(Locale.ROOT));
                }
                broker.javaWith("spark", "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED", job, address)
                        .result();
            }

            TopicPartition out = new TopicPartition("out", 0);
            consumer.assign(List.of(out));
            long end = consumer.endOffsets(List.of(out)).get(out);
            List<String> copied = new ArrayList<>();
            await().atMost(Program.PATIENCE).pollInSameThread().until(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> copied.add(record.value()));
                return consumer.position(out) >= end;
            });
            assertThat(copied).containsExactlyInAnyOrderElementsOf(expected);
        }
    }
}
