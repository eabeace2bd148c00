package io.crossdock.compat.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Spark's structured streaming. It runs on a class path of its own, since its Netty and Jackson are not those of this build. */
class SparkTest {
    @Test
    void aStreamCopiesATopicAndGoesOnFromItsCheckpoint(@TempDir Path folder) throws Exception {
        try (Stage stage = new Stage(folder)) {
            stage.createTopics(3, "in");
            Map<String, Object> config =
                    Map.of("bootstrap.servers", stage.address("kafka"), "auto.offset.reset", "earliest");
            String peer = Path.of("../../benchmarks/peer").toAbsolutePath().toString();
            List<String> printed =
                    stage.run("install", peer, "install", "spark").lines().toList();
            String job =
                    Path.of("src/test/resources/SparkJob.java").toAbsolutePath().toString();
            List<String> expected = new ArrayList<>();
            try (var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
                    var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
                for (int run = 0; run < 2; run++) {
                    for (int i = 0; i < 100; i++) {
                        String value = "record " + expected.size();
                        producer.send(new ProducerRecord<>("in", value, value)).get();
                        expected.add(value.toUpperCase(Locale.ROOT));
                    }
                    stage.run(
                            "spark",
                            "env",
                            "SPARK_LOCAL_IP=127.0.0.1",
                            Stage.JAVA,
                            "-XX:TieredStopAtLevel=1",
                            "--add-exports=java.base/sun.nio.ch=ALL-UNNAMED",
                            "-cp",
                            printed.get(printed.size() - 1),
                            job,
                            stage.address("kafka"));
                }

                TopicPartition out = new TopicPartition("out", 0);
                consumer.assign(List.of(out));
                long end = consumer.endOffsets(List.of(out)).get(out);
                List<String> copied = new ArrayList<>();
                Stage.until(() -> {
                    consumer.poll(Duration.ofMillis(100)).forEach(record -> copied.add(record.value()));
                    return consumer.position(out) >= end;
                });
                assertThat(copied).containsExactlyInAnyOrderElementsOf(expected);
            }
        }
    }
}
