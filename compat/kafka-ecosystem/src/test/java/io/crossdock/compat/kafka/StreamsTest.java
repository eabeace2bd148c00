package io.crossdock.compat.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StreamsTest {
    private static final String SMOKE_TEST = "org.apache.kafka.streams.tests.StreamsSmokeTest";

    @Test
    void kafkasSmokeTestPassesExactlyOnceWhileTheBrokerIsKilled(@TempDir Path folder) throws Exception {
        try (Stage stage = new Stage(folder)) {
            stage.createTopics(3, "data", "echo", "max", "min", "min-suppressed", "min-raw", "dif", "sum");
            stage.createTopics(3, "sws-raw", "sws-suppressed", "cnt", "avg", "tagg", "fk");
            Map<String, String> config = Map.of(
                    "bootstrap.servers", stage.address("kafka"),
                    "processing.guarantee", "exactly_once_v2",
                    "state.dir", folder.resolve("state").toString());
            Process application = stage.java("application", SMOKE_TEST, config, "process");
            Stage.until(
                    () -> !application.isAlive() || stage.output("application").contains("REBALANCING -> RUNNING"));
            assertThat(application.isAlive()).as(stage.output("application")).isTrue();
            Process driver = stage.java("driver", SMOKE_TEST, config, "run");

            for (long records : new long[] {1_000, 2_500, 4_000}) {
                Stage.until(() -> !driver.isAlive() || produced(stage) >= records);
                assertThat(driver.isAlive()).as(stage.output("driver")).isTrue();
                stage.killAndRestartBroker();
            }

            Stage.until(() -> !driver.isAlive() || !application.isAlive());
            assertThat(application.isAlive()).as(stage.output("application")).isTrue();
            assertThat(stage.output("driver"))
                    .contains("ALL-RECORDS-DELIVERED", "SUCCESS")
                    .doesNotContain("FAILURE");
        }
    }

    private static long produced(Stage stage) throws Exception {
        Map<TopicPartition, OffsetSpec> ends = IntStream.range(0, 3)
                .boxed()
                .collect(Collectors.toMap(index -> new TopicPartition("data", index), index -> OffsetSpec.latest()));
        return stage.admin().listOffsets(ends).all().get().values().stream()
                .mapToLong(end -> end.offset())
                .sum();
    }
}
