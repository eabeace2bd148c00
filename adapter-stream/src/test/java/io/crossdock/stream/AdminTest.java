package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.send;
import static io.crossdock.stream.KafkaFixture.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Subscription;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.stream.config.StreamSettings;
import io.vertx.core.Future;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicCollection;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.OffsetOutOfRangeException;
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
        kafka.admin()
                .incrementalAlterConfigs(
                        Map.of(TOPIC, List.of(new AlterConfigOp(new ConfigEntry(name, value), operation))))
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
                        "cleanup.policy=compact,delete", "retention.ms=-1", "retention.bytes=1000000");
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
                .hasMessageContaining("only as false");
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
