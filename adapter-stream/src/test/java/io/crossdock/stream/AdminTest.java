package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.send;
import static io.crossdock.stream.KafkaFixture.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.fixtures.Brokers;
import io.crossdock.stream.config.StreamSettings;
import io.vertx.core.Future;
import java.io.InputStream;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.QuorumInfo;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AdminTest {
    private static final TopicPartition T0 = new TopicPartition("t", 0);
    private static final ConfigResource TOPIC = new ConfigResource(ConfigResource.Type.TOPIC, "t");

    @RegisterExtension
    final KafkaFixture kafka = new KafkaFixture();

    private TopicDescription described() throws Exception {
        return kafka.admin().describeTopics(List.of("t")).allTopicNames().get().get("t");
    }

    private LogSpec log() {
        return kafka.broker.call(
                session -> Future.succeededFuture(session.logs().find("t")));
    }

    private void alter(AlterConfigOp.OpType operation, String name, String value) throws Exception {
        alter(TOPIC, operation, name, value);
    }

    private void alter(ConfigResource resource, AlterConfigOp.OpType operation, String name, String value)
            throws Exception {
        kafka.admin()
                .incrementalAlterConfigs(
                        Map.of(resource, List.of(new AlterConfigOp(new ConfigEntry(name, value), operation))))
                .all()
                .get();
    }

    @Test
    void idsOutliveARestartAndChangeWhenATopicIsMadeAgain() throws Exception {
        kafka.createTopic("t", 2);
        Uuid first = described().topicId();
        String cluster = kafka.admin().describeCluster().clusterId().get();

        kafka.restart();
        assertThat(described().topicId()).isEqualTo(first);
        assertThat(kafka.admin().describeCluster().clusterId().get()).isEqualTo(cluster);
        kafka.admin()
                .deleteTopics(TopicCollection.ofTopicIds(List.of(first)))
                .all()
                .get();
        assertThat(kafka.admin().listTopics().names().get()).isEmpty();
        kafka.createTopic("t", 1);

        assertThat(described().topicId()).isNotEqualTo(first);
    }

    @Test
    void mistakesGetKafkasErrors() throws Exception {
        kafka.createTopic("t", 2);

        assertThatThrownBy(() -> kafka.createTopic("t", 1)).hasCauseInstanceOf(TopicExistsException.class);
        assertThatThrownBy(() -> kafka.createTopic("a b", 1)).hasCauseInstanceOf(InvalidTopicException.class);
        assertThatThrownBy(() -> kafka.createTopic("u", 0)).hasCauseInstanceOf(InvalidPartitionsException.class);
        for (String config : List.of("no.such=1", "retention.ms=soon", "cleanup.policy=shred", "segment.bytes=0")) {
            assertThatThrownBy(() -> kafka.createTopic("u", 1, config))
                    .hasCauseInstanceOf(InvalidConfigurationException.class);
        }
        assertThatThrownBy(() -> kafka.admin()
                        .createPartitions(Map.of("t", NewPartitions.increaseTo(1)))
                        .all()
                        .get())
                .hasCauseInstanceOf(InvalidPartitionsException.class);
        kafka.admin()
                .createTopics(List.of(new NewTopic("u", 1, (short) 1)), new CreateTopicsOptions().validateOnly(true))
                .all()
                .get();
        assertThat(kafka.admin().listTopics().names().get()).containsExactly("t");
    }

    @Test
    void configsAreALogsSettingsAndChangesKeepItsSubscriptions() throws Exception {
        List<Subscription> filters = List.of(Subscription.of(TopicFilter.parse("s/#")));
        kafka.restartWith(StreamSettings.ALLOW_UNSYNCED, true);
        kafka.createTopic("t", 1, "retention.ms=-1", "flush.messages=" + Long.MAX_VALUE, "min.insync.replicas=2");
        LogSpec created = log();
        assertThat(created.settings().get(LogSettings.DURABLE)).isFalse();
        assertThat(created.settings().get(LogSettings.RETENTION)).isZero();
        kafka.broker.call(session -> session.logs().define(created.withSubscriptions(filters)));

        alter(AlterConfigOp.OpType.APPEND, "cleanup.policy", "compact");
        alter(AlterConfigOp.OpType.SET, "retention.bytes", "1000000");
        alter(AlterConfigOp.OpType.DELETE, "flush.messages", null);
        kafka.admin()
                .createPartitions(Map.of("t", NewPartitions.increaseTo(3)))
                .all()
                .get();

        assertThat(kafka.admin()
                        .describeConfigs(List.of(TOPIC))
                        .all()
                        .get()
                        .get(TOPIC)
                        .entries())
                .filteredOn(entry -> !entry.isDefault())
                .map(entry -> entry.name() + "=" + entry.value())
                .containsExactlyInAnyOrder(
                        "cleanup.policy=delete,compact",
                        "retention.ms=-1",
                        "retention.bytes=1000000",
                        "min.insync.replicas=2");
        assertThat(log().settings().get(LogSettings.DURABLE)).isTrue();
        assertThat(log().subscriptions()).isEqualTo(filters);
        assertThat(described().partitions()).hasSize(3);
    }

    @Test
    void aFeatureThatLogsLackIsAcceptedOnlyTurnedOff() throws Exception {
        kafka.createTopic("t", 1, "remote.storage.enable=false");
        alter(AlterConfigOp.OpType.DELETE, "remote.storage.enable", null);

        assertThatThrownBy(() -> alter(AlterConfigOp.OpType.SET, "remote.storage.enable", "true"))
                .hasCauseInstanceOf(InvalidConfigurationException.class)
                .hasMessageContaining("needs an object store");
    }

    @Test
    void aCopyOfKafkasDefaultsIsCreatedAsAskedAndStaysSynced() throws Exception {
        Properties defaults = new Properties();
        try (InputStream in = AdminTest.class.getResourceAsStream("/kafka-4.4-topic-defaults.properties")) {
            defaults.load(in);
        }
        Map<String, String> configs = new HashMap<>();
        defaults.stringPropertyNames().forEach(name -> configs.put(name, defaults.getProperty(name)));
        configs.putAll(Map.of("cleanup.policy", "compact", "max.compaction.lag.ms", "60000"));

        kafka.admin()
                .createTopics(List.of(new NewTopic("t", 1, (short) 1).configs(configs)))
                .all()
                .get();

        assertThat(log().settings().get(LogSettings.DURABLE)).isTrue();
        assertThat(log().settings().get(LogSettings.COMPACTED)).isTrue();
        assertThat(log().settings().get(LogSettings.MAX_COMPACTION_DELAY)).hasMinutes(1);
        assertThat(log().settings().get(LogSettings.MAX_TIME_AHEAD)).hasHours(1);
        assertThat(setConfigs(TOPIC)).isEqualTo(configs);
    }

    private Map<String, String> setConfigs(ConfigResource resource) throws Exception {
        return kafka.admin().describeConfigs(List.of(resource)).all().get().get(resource).entries().stream()
                .filter(entry -> !entry.isDefault())
                .collect(Collectors.toMap(ConfigEntry::name, ConfigEntry::value));
    }

    @Test
    void aConfigReadsBackAsItWasSetUntilAnotherProtocolChangesItsSetting() throws Exception {
        String[] configs = {
            "retention.ms=0",
            "retention.bytes=-2",
            "min.cleanable.dirty.ratio=0.333",
            "flush.messages=500",
            "min.insync.replicas=3",
            "compression.type=zstd",
            "delete.retention.ms=" + Long.MAX_VALUE,
            "leader.replication.throttled.replicas=0:1,1:2"
        };
        kafka.createTopic("t", 1, configs);
        assertThat(setConfigs(TOPIC)).isEqualTo(KafkaFixture.pairs(configs));
        send(kafka.producer(), "t", "a single node counts as all of the replicas");
        for (String bad :
                List.of("compression.type=zip", "min.insync.replicas=0", "message.format.version=2;preallocate=true")) {
            assertThatThrownBy(() -> kafka.createTopic("u", 1, bad))
                    .hasCauseInstanceOf(InvalidConfigurationException.class);
        }

        LogSpec changed = log().with(LogSettings.RETENTION, Duration.ofSeconds(9));
        kafka.broker.call(session -> session.logs().define(changed));
        alter(AlterConfigOp.OpType.DELETE, "compression.type", null);

        assertThat(setConfigs(TOPIC)).containsEntry("retention.ms", "9000").doesNotContainKey("compression.type");
    }

    @Test
    void retentionThatKafkaSetsCountsFromTheRecordsOwnTime() throws Exception {
        kafka.createTopic("byArrival", 1);
        kafka.createTopic("t", 1, "retention.ms=3600000");
        Wire wire = kafka.wire();
        wire.produce("byArrival", Wire.batch(0, "from 1970"));
        wire.produce("t", Wire.batch(0, "from 1970"));

        var reader = kafka.consumer();
        KafkaFixture.until(() -> reader.beginningOffsets(List.of(T0)).get(T0) == 1);

        assertThat(wire.produce("t", Wire.batch(1, "b")).logStartOffset()).isEqualTo(1);
        assertThat(wire.produce("byArrival", Wire.batch(1, "b")).logStartOffset())
                .isZero();
    }

    @Test
    void aGroupsConfigsComeBeforeItAndOutlastIt() throws Exception {
        ConfigResource group = new ConfigResource(ConfigResource.Type.GROUP, "g");
        String timeout = "consumer.session.timeout.ms";
        alter(group, AlterConfigOp.OpType.SET, timeout, "60000");
        assertThatThrownBy(() -> alter(group, AlterConfigOp.OpType.SET, timeout, "10"))
                .hasMessageContaining("must be less than");
        assertThatThrownBy(() -> alter(group, AlterConfigOp.OpType.SET, "no.such", "1"))
                .hasCauseInstanceOf(InvalidConfigurationException.class);
        kafka.createTopic("t", 1);
        kafka.admin()
                .alterConsumerGroupOffsets("g", Map.of(T0, new OffsetAndMetadata(0)))
                .all()
                .get();
        kafka.admin().deleteConsumerGroups(List.of("g")).all().get();

        kafka.restart();

        assertThat(kafka.admin().listGroups().all().get()).isEmpty();
        assertThat(setConfigs(group)).isEqualTo(Map.of(timeout, "60000"));
        assertThat(kafka.admin().listConfigResources().all().get()).contains(group, TOPIC);
    }

    @Test
    void consolesSeeReplicasSizesProducersAndTheQuorum() throws Exception {
        kafka.createTopic("t", 3);
        kafka.createTopic("u", 2);
        var producer = kafka.producer("transactional.id=open");
        producer.initTransactions();
        producer.beginTransaction();
        producer.send(new ProducerRecord<>("t", 0, "k", "v")).get();
        Admin admin = kafka.admin();
        KafkaFixture.until(() -> described().partitions().get(0).isr().size() == Brokers.NODES);

        var paged = admin.describeTopics(
                        List.of("t", "u"), new DescribeTopicsOptions().partitionSizeLimitPerResponse(2))
                .allTopicNames()
                .get();
        assertThat(paged.get("u").partitions()).hasSize(2);
        assertThat(paged.get("t").partitions())
                .hasSize(3)
                .allSatisfy(partition ->
                        assertThat(partition.replicas()).hasSize(Brokers.NODES).startsWith(partition.leader()));
        int node = paged.get("t").partitions().get(0).leader().id();
        var sizes = admin.describeLogDirs(List.of(node))
                .allDescriptions()
                .get()
                .get(node)
                .get("data")
                .replicaInfos();
        assertThat(sizes).hasSize(5);
        assertThat(sizes.get(T0).size()).isPositive();
        assertThat(admin.describeProducers(List.of(T0))
                        .partitionResult(T0)
                        .get()
                        .activeProducers())
                .singleElement()
                .satisfies(state -> {
                    assertThat(state.lastSequence()).isZero();
                    assertThat(state.currentTransactionStartOffset()).hasValue(0);
                });
        QuorumInfo quorum = admin.describeMetadataQuorum().quorumInfo().get();
        assertThat(quorum.voters())
                .map(QuorumInfo.ReplicaState::replicaId)
                .hasSize(Brokers.NODES)
                .contains(quorum.leaderId());
    }

    @Test
    void byDefaultNoClientTurnsSyncingOff() throws Exception {
        kafka.createTopic("t", 1, "flush.messages=" + Long.MAX_VALUE);
        assertThat(log().settings().get(LogSettings.DURABLE)).isTrue();
        alter(AlterConfigOp.OpType.SET, "flush.messages", Long.toString(Long.MAX_VALUE));
        assertThat(log().settings().get(LogSettings.DURABLE)).isTrue();
    }

    @Test
    void anEmptyCleanupPolicyKeepsEverything() throws Exception {
        kafka.createTopic("t", 1, "retention.ms=1000");
        alter(AlterConfigOp.OpType.SUBTRACT, "cleanup.policy", "delete");
        assertThat(log().settings().get(LogSettings.KEEP_FOREVER)).isTrue();
        alter(AlterConfigOp.OpType.APPEND, "cleanup.policy", "delete");
        assertThat(log().settings().get(LogSettings.KEEP_FOREVER)).isFalse();
    }

    @Test
    void defaultsByPatternHoldBelowTheConfigsOfOldAndNewTopics() throws Exception {
        kafka.createTopic("old", 1);
        Settings all = Settings.NONE
                .with(LogSettings.PARTITIONS, 2)
                .with(LogSettings.MAX_BATCH_BYTES, 1_000L)
                .with(LogSettings.KEEP_FOREVER, true);
        kafka.broker.call(session -> session.logs().defineDefaults("*", all));
        kafka.broker.call(
                session -> session.logs().defineDefaults("t*", Settings.NONE.with(LogSettings.PARTITIONS, 3)));
        assertThatThrownBy(() -> KafkaFixture.send(kafka.producer(), "old", "x".repeat(2_000)))
                .hasCauseInstanceOf(RecordTooLargeException.class);
        kafka.restart();

        var producer = kafka.producer();
        assertThat(producer.partitionsFor("old")).hasSize(1);
        assertThat(producer.partitionsFor("t")).hasSize(3);
        assertThat(kafka.admin()
                        .createTopics(List.of(new NewTopic("u", Optional.empty(), Optional.empty())))
                        .numPartitions("u")
                        .get())
                .isEqualTo(2);
        var change = new AlterConfigOp(new ConfigEntry("cleanup.policy", "delete"), AlterConfigOp.OpType.SET);
        kafka.admin()
                .incrementalAlterConfigs(Map.of(TOPIC, List.of(change)))
                .all()
                .get();
        kafka.admin()
                .createPartitions(Map.of("t", NewPartitions.increaseTo(4)))
                .all()
                .get();
        assertThat(setConfigs(TOPIC)).isEqualTo(Map.of("cleanup.policy", "delete"));
        assertThat(kafka.admin()
                        .describeConfigs(List.of(TOPIC))
                        .all()
                        .get()
                        .get(TOPIC)
                        .get("max.message.bytes")
                        .value())
                .isEqualTo("1000");

        kafka.broker.call(session -> session.logs().defineDefaults("*", Settings.NONE));
        KafkaFixture.send(producer, "t", "x".repeat(2_000));
        KafkaFixture.send(producer, "old", "x".repeat(2_000));
    }

    @Test
    void deletedRecordsStayGone() throws Exception {
        send(kafka.producer(), "t", "a", "b", "c");

        kafka.admin()
                .deleteRecords(Map.of(T0, RecordsToDelete.beforeOffset(2)))
                .all()
                .get();
        kafka.restart();

        assertThat(values(kafka.reader("t"), 1)).containsExactly("c");
        assertThatThrownBy(() -> kafka.admin()
                        .deleteRecords(Map.of(T0, RecordsToDelete.beforeOffset(9)))
                        .all()
                        .get())
                .hasCauseInstanceOf(OffsetOutOfRangeException.class);
    }

    @Test
    void theOperatorCanTurnAutomaticCreationOff() {
        kafka.restartWith(BrokerSettings.AUTO_CREATE, false);

        assertThat(kafka.consumer().partitionsFor("t")).isEmpty();
        assertThat(log()).isNull();
    }
}
