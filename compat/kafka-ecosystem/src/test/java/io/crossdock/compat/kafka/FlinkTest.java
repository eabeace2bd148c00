package io.crossdock.compat.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringSchema;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.connector.base.DeliveryGuarantee;
import org.apache.flink.connector.kafka.sink.KafkaRecordSerializationSchema;
import org.apache.flink.connector.kafka.sink.KafkaSink;
import org.apache.flink.connector.kafka.source.KafkaSource;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FlinkTest {
    private static final int READINGS = 200;

    @Test
    void aJobReadsALogFedByMqttAndWritesAnotherExactlyOnce(@TempDir Path folder) throws Exception {
        try (Stage stage = new Stage(folder)) {
            stage.createTopics(2, "readings", "checked");
            JobClient job = startJob(stage.address("kafka"));
            try (MqttClient device =
                    new MqttClient("tcp://" + stage.address("mqtt"), "device", new MemoryPersistence())) {
                device.connect();
                for (int i = 0; i < READINGS; i++) {
                    device.publish("readings", String.valueOf(i).getBytes(UTF_8), 1, false);
                }
                device.disconnect();

                assertThat(readChecked(stage, job))
                        .containsExactlyInAnyOrderElementsOf(IntStream.range(0, READINGS)
                                .mapToObj(i -> "checked " + i)
                                .toList());
            } finally {
                job.cancel().get();
            }
        }
    }

    private static JobClient startJob(String servers) throws Exception {
        Configuration loopback = Configuration.fromMap(Map.of(
                "rest.bind-address", "127.0.0.1",
                "jobmanager.bind-host", "127.0.0.1",
                "taskmanager.bind-host", "127.0.0.1",
                "restart-strategy.type", "none"));
        StreamExecutionEnvironment flink = StreamExecutionEnvironment.createLocalEnvironment(2, loopback);
        flink.enableCheckpointing(500);
        KafkaSource<String> source = KafkaSource.<String>builder()
                .setBootstrapServers(servers)
                .setTopics("readings")
                .setGroupId("flink")
                .setValueOnlyDeserializer(new SimpleStringSchema())
                .build();
        KafkaSink<String> sink = KafkaSink.<String>builder()
                .setBootstrapServers(servers)
                .setDeliveryGuarantee(DeliveryGuarantee.EXACTLY_ONCE)
                .setTransactionalIdPrefix("flink")
                .setRecordSerializer(KafkaRecordSerializationSchema.<String>builder()
                        .setTopic("checked")
                        .setValueSerializationSchema(new SimpleStringSchema())
                        .build())
                .build();
        flink.fromSource(source, WatermarkStrategy.noWatermarks(), "readings")
                .map(reading -> "checked " + reading)
                .sinkTo(sink);
        return flink.executeAsync();
    }

    private static List<String> readChecked(Stage stage, JobClient job) {
        Map<String, Object> config = Map.of(
                "bootstrap.servers", stage.address("kafka"),
                "group.id", "test",
                "auto.offset.reset", "earliest",
                "isolation.level", "read_committed");
        List<String> read = new ArrayList<>();
        try (var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            consumer.subscribe(List.of("checked"));
            Stage.until(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> read.add(record.value()));
                return read.size() >= READINGS || job.getJobExecutionResult().isDone();
            });
        }
        return read;
    }
}
