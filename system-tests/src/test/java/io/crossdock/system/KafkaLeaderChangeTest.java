package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Metadata has leader epochs and records have none. Stock clients must take that for neither a cut log nor stale metadata. */
@Tag("load")
class KafkaLeaderChangeTest {
    private static final TopicPartition PARTITION = new TopicPartition("t", 0);

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void clientsFollowEachNewLeaderWithoutAResetAGapOrARepeat() throws Exception {
        try (NodeProcesses nodes = new NodeProcesses(broker)) {
            nodes.startThree();
            nodes.rest(0, "PUT", "/v1/logs/t", "{}");
            String servers = IntStream.range(0, 3)
                    .mapToObj(node -> nodes.host(node) + ":9092")
                    .collect(Collectors.joining(","));
            Map<String, Object> config =
                    Map.of("bootstrap.servers", servers, "auto.offset.reset", "none", "group.id", "g");
            // With -E it outlives the loss of a node.
            Program kcat = broker.launch(
                    Program.require("kcat"),
                    "-b",
                    servers,
                    "-C",
                    "-t",
                    "t",
                    "-o",
                    "0",
                    "-u",
                    "-E",
                    "-X",
                    "auto.offset.reset=error");
            List<String> sent = new ArrayList<>();
            List<String> received = new ArrayList<>();
            try (Admin admin = Admin.create(config);
                    var producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
                    var consumer = new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
                consumer.assign(List.of(PARTITION));
                consumer.seek(PARTITION, 0);
                for (int round = 0; round < 3; round++) {
                    int killed = round == 0 ? -1 : killLeader(nodes, admin);
                    for (int i = 0; i < 20; i++) {
                        sent.add(round + "." + i);
                        producer.send(new ProducerRecord<>("t", round + "." + i))
                                .get();
                    }
                    pollUntil(consumer, received, sent.size());
                    consumer.commitSync();
                    kcat.awaitOutput(round + ".19");
                    if (killed >= 0) {
                        nodes.start(killed);
                        nodes.awaitHealthy();
                    }
                }
                assertThat(received).isEqualTo(sent);
                assertThat(kcat.out().lines()).containsExactlyElementsOf(sent);
                assertThat(consumer.committed(Set.of(PARTITION)).get(PARTITION).offset())
                        .isEqualTo(sent.size());

                // An application that keeps its own offsets may bring an epoch along, which the client then has the
                // leader check.
                received.clear();
                consumer.seek(PARTITION, new OffsetAndMetadata(10, Optional.of(0), ""));
                pollUntil(consumer, received, sent.size() - 10);
                assertThat(received).isEqualTo(sent.subList(10, sent.size()));
            }
        }
    }

    private static int killLeader(NodeProcesses nodes, Admin admin) throws Exception {
        String host = admin.describeTopics(List.of("t"))
                .allTopicNames()
                .get()
                .get("t")
                .partitions()
                .get(0)
                .leader()
                .host();
        int leader = IntStream.range(0, 3)
                .filter(node -> nodes.host(node).equals(host))
                .findAny()
                .orElseThrow();
        nodes.kill(leader);
        return leader;
    }

    private static void pollUntil(KafkaConsumer<String, String> consumer, List<String> received, int count) {
        await().atMost(Program.PATIENCE).pollInSameThread().until(() -> {
            consumer.poll(Duration.ofMillis(100)).forEach(record -> received.add(record.value()));
            return received.size() >= count;
        });
    }
}
