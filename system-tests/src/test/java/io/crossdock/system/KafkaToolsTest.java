package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Kafka's own command-line tools and MirrorMaker 2, with a real Kafka beside the broker. */
@Tag("load")
class KafkaToolsTest {

    private static final Path CLIENTS = Path.of("src/test/resources/clients").toAbsolutePath();

    /** Ids, times and ports, which differ from run to run. */
    private static final Pattern CHANCE =
            Pattern.compile("(?<=TopicId: |ClusterId: )\\S+|(?<=127\\.0\\.0\\.1:)\\d+|\\b\\d{13}\\b");

    /** The commands whose output differs from Kafka's as the manual says, each with a pattern for the end of ours. */
    private static final Map<String, String> DIFFERENT = Map.of(
            "kafka-topics --describe --topic t",
                    "Configs: compression.type=lz4,retention.ms=3600000 .* Leader: 1 Replicas: 1 Isr: 1 Elr: LastKnownElr:",
            "kafka-configs --describe --topic t",
                    "are: min.insync.replicas=1 .* retention.ms=3600000 .* segment.jitter.ms=5 .*",
            "kafka-configs --describe --group sharers", "are: share.auto.offset.reset=earliest .*",
            "kafka-configs --describe --entity-type groups", "sharers are: share.auto.offset.reset=earliest .*",
            "kafka-log-dirs --describe --topic-list t", "\"partition\":\"t-0\",\"size\":210,.*\"logDir\":\"data\".*",
            "kafka-transactions list", " open 1 \\S+ Ongoing",
            "kafka-transactions describe --transactional-id open", " 1 open \\S+ 0 Ongoing 60000 . \\d+ u-0",
            "kafka-transactions describe-producers --topic u --partition 0", " 0 -1 2 . 0",
            "kafka-metadata-quorum describe --status",
                    "LeaderId: 1 .* CurrentVoters: ..\"id\": 1.. CurrentObservers: ..");

    @TempDir
    static Path folder;

    private static PeerBroker kafka;

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @BeforeAll
    static void startKafka() {
        kafka = new PeerBroker(
                "kafka",
                folder,
                "offsets.topic.num.partitions=1\ntransaction.state.log.num.partitions=1\nshare.coordinator.state.topic.num.partitions=1"
                        + "\nauthorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer\nsuper.users=User:ANONYMOUS",
                "");
    }

    @AfterAll
    static void stopKafka() throws IOException {
        kafka.close();
    }

    private Program tools(String address, String script, String properties, int pauseMillis) throws IOException {
        Path file = Files.writeString(Files.createTempFile(folder, "client", ".properties"), properties);
        return broker.javaWith(
                "kafka-tools",
                "-Dpause=" + pauseMillis,
                CLIENTS.resolve("KafkaTools.java").toString(),
                address,
                CLIENTS.resolve(script).toString(),
                file.toString());
    }

    /** Each command with its output, on one line. */
    private static List<String> transcript(Program tools) {
        return Stream.of(("\n" + tools.result().replaceAll("(?m)^\t(at |\\.\\.\\. ).*\n", "")).split("\n\\$ ", -1))
                .skip(1)
                .map(step -> CHANCE.matcher(step.replaceFirst("\n|$", " => ").replaceAll("\\s+", " "))
                        .replaceAll("*")
                        .strip())
                .toList();
    }

    @Test
    void theToolsPrintWhatTheyDoForKafka() throws Exception {
        broker.start();
        Program theirs = tools(kafka.address("kafka"), "kafka-tools.txt", "", 200);
        List<String> ours = transcript(tools("127.0.0.1:" + broker.port("kafka"), "kafka-tools.txt", "", 0));
        List<String> expected = transcript(theirs);

        assertThat(ours).hasSameSizeAs(expected).hasSizeGreaterThan(DIFFERENT.size());
        for (int i = 0; i < ours.size(); i++) {
            String own = DIFFERENT.get(ours.get(i).split(" =>", 2)[0]);
            if (own == null) {
                assertThat(ours.get(i)).isEqualTo(expected.get(i));
            } else {
                assertThat(ours.get(i)).matches(".*" + own);
            }
        }
    }

    @Test
    void theToolsForAclsCredentialsAndQuotasPrintWhatTheyDoForKafka() throws Exception {
        broker.setVariable("CROSSDOCK_ADMIN_PASSWORD", "correct-horse");
        broker.start();
        String login = """
        security.protocol=SASL_PLAINTEXT
        sasl.mechanism=PLAIN
        sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="admin" password="correct-horse";
        """;
        Program theirs = tools(kafka.address("kafka"), "kafka-acls.txt", "", 200);
        Program ours = tools("127.0.0.1:" + broker.port("kafka"), "kafka-acls.txt", login, 0);

        assertThat(ours.result())
                .contains("operation=WRITE, permissionType=DENY", "SCRAM-SHA-256=iterations=8192")
                .doesNotContain("Exception");
        // Kafka does not list the DESCRIBE that READ on a group brings along.
        String brought =
                "(?s)(--list --group readers\n[^$]*?)\t.principal=User:ann, host=., operation=DESCRIBE, permissionType=ALLOW. *\n";
        assertThat(inAnyOrder(ours.result().replaceFirst(brought, "$1"))).isEqualTo(inAnyOrder(theirs.result()));
    }

    /** The lines of each command. The tools print ACLs in the order of a hash table. */
    private static List<List<String>> inAnyOrder(String output) {
        return Stream.of(output.split("\n\\$ ", -1))
                .map(step -> step.lines().map(String::strip).sorted().toList())
                .toList();
    }

    @Test
    void mirrorMakerCopiesRecordsConfigsAndGroupOffsets() throws Exception {
        broker.start();
        Map<String, Object> source = Map.of("bootstrap.servers", kafka.address("kafka"));
        Map<String, Object> target = Map.of("bootstrap.servers", "127.0.0.1:" + broker.port("kafka"));
        Map<String, String> configs = Map.of(
                "retention.ms",
                "86400000",
                "compression.type",
                "zstd",
                "max.compaction.lag.ms",
                "60000",
                "segment.jitter.ms",
                "7");
        TopicPartition partition = new TopicPartition("orders", 1);
        try (Admin there = Admin.create(source);
                Admin here = Admin.create(target);
                var producer = new KafkaProducer<>(source, new StringSerializer(), new StringSerializer());
                var consumer = new KafkaConsumer<>(target, new StringDeserializer(), new StringDeserializer())) {
            there.createTopics(List.of(new NewTopic("orders", 2, (short) 1).configs(configs)))
                    .all()
                    .get();
            List<String> sent =
                    IntStream.range(0, 100).mapToObj(String::valueOf).toList();
            for (String value : sent) {
                producer.send(new ProducerRecord<>("orders", 1, "k", value)).get();
            }
            there.alterConsumerGroupOffsets("billing", Map.of(partition, new OffsetAndMetadata(100)))
                    .all()
                    .get();

            Program mirror = broker.javaWith(
                    "mirror-maker",
                    "org.apache.kafka.connect.mirror.MirrorMaker",
                    mirrorProperties(source, target).toString());

            await().atMost(Program.PATIENCE)
                    .pollInterval(Duration.ofSeconds(1))
                    .ignoreExceptions()
                    .untilAsserted(() -> assertThat(here.listConsumerGroupOffsets("billing")
                                    .partitionsToOffsetAndMetadata()
                                    .get())
                            .as(mirror.err())
                            .hasEntrySatisfying(
                                    partition,
                                    offset -> assertThat(offset.offset()).isEqualTo(100)));
            consumer.assign(List.of(partition));
            consumer.seekToBeginning(List.of(partition));
            List<String> copied = new ArrayList<>();
            await().atMost(Program.PATIENCE).pollInSameThread().until(() -> {
                consumer.poll(Duration.ofMillis(100)).forEach(record -> copied.add(record.value()));
                return copied.size() >= sent.size();
            });
            assertThat(copied).isEqualTo(sent);

            ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, "orders");
            var change = new AlterConfigOp(new ConfigEntry("retention.bytes", "123456789"), AlterConfigOp.OpType.SET);
            there.incrementalAlterConfigs(Map.of(topic, List.of(change))).all().get();
            await().atMost(Program.PATIENCE)
                    .untilAsserted(() -> assertThat(
                                    here.describeConfigs(List.of(topic)).all().get().get(topic).entries().stream()
                                            .collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value)))
                            .containsAllEntriesOf(configs)
                            .containsEntry("retention.bytes", "123456789"));
        }
    }

    private static Path mirrorProperties(Map<String, Object> source, Map<String, Object> target) throws IOException {
        return Files.writeString(folder.resolve("mm2.properties"), """
                clusters=kafka,crossdock
                kafka.bootstrap.servers=%s
                crossdock.bootstrap.servers=%s
                kafka->crossdock.enabled=true
                kafka->crossdock.topics=orders
                kafka->crossdock.groups=billing
                crossdock->kafka.emit.heartbeats.enabled=false
                replication.policy.class=org.apache.kafka.connect.mirror.IdentityReplicationPolicy
                offset-syncs.topic.replication.factor=1
                offset.lag.max=0
                sync.group.offsets.enabled=true
                sync.group.offsets.interval.seconds=1
                emit.checkpoints.interval.seconds=1
                sync.topic.configs.interval.seconds=1
                refresh.topics.interval.seconds=2
                refresh.groups.interval.seconds=2
                offset.flush.interval.ms=1000
                plugin.discovery=service_load
                """.formatted(
                        source.get("bootstrap.servers"), target.get("bootstrap.servers")));
    }
}
