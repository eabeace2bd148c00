package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.send;
import static io.crossdock.stream.KafkaFixture.take;
import static io.crossdock.stream.KafkaFixture.until;
import static io.crossdock.stream.KafkaFixture.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Message;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.log.Mirrors;
import io.crossdock.stream.config.StreamSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Mirrors of another Crossdock's logs. The system tests have those of Apache Kafka. */
class MirrorTest {
    private static final TopicPartition FIRST = new TopicPartition("t", 0);

    @RegisterExtension
    final KafkaFixture there = new KafkaFixture();

    @RegisterExtension
    final KafkaFixture here = new KafkaFixture();

    private String namespace = "default";

    private void mirror(String... more) {
        Map<String, String> fields = new HashMap<>(Map.of(
                "url",
                "kafka://127.0.0.1:" + there.port(),
                "direction",
                "in",
                "remote",
                "t",
                "local",
                "log://t",
                "mirror",
                "true"));
        fields.putAll(KafkaFixture.pairs(more));
        here.broker.call(
                namespace, session -> AdminSession.of(session).resources().define("bridges", "m", fields));
    }

    private Map<String, Object> status() {
        return here.broker
                .call(namespace, session -> AdminSession.of(session).resources().describe("bridges", "m"))
                .status();
    }

    private void promote(boolean force) {
        here.broker.call(namespace, session -> Mirrors.of(session).promote("t", force));
    }

    private static List<String> read(KafkaFixture from, int count) {
        return take(from.reader("t", "isolation.level=read_committed"), count).stream()
                .map(record -> record.offset() + " " + record.timestamp() + " " + record.value())
                .toList();
    }

    private void trimSource(long offset) throws Exception {
        there.admin()
                .deleteRecords(Map.of(FIRST, RecordsToDelete.beforeOffset(offset)))
                .all()
                .get();
    }

    @Test
    void copiesOffsetsAndOutcomesAndIsReadOnlyUntilPromoted() throws Exception {
        there.createTopic("t", 2, "retention.ms=-1");
        var plain = there.producer("compression.type=gzip", "linger.ms=200");
        Stream.of("gone", "a", "b").forEach(value -> plain.send(new ProducerRecord<>("t", 0, null, value)));
        plain.flush();
        trimSource(1);
        var producer = there.producer("transactional.id=x");
        producer.initTransactions();
        for (String value : List.of("aborted", "c", "d")) {
            producer.beginTransaction();
            producer.send(new ProducerRecord<>("t", 0, null, value)).get();
            if (value.equals("aborted")) {
                producer.abortTransaction();
            } else if (value.equals("c")) {
                producer.commitTransaction();
            }
        }

        mirror();

        assertThat(read(here, 3)).hasSize(3).isEqualTo(read(there, 3));
        assertThatThrownBy(() -> send(here.producer(), "t", "no")).hasMessageContaining("read-only mirror");
        Message message = Message.to(new Address.Log("t"), Content.of(BodyKind.BYTES, new byte[1]))
                .build();
        assertThatThrownBy(() -> here.broker.call(namespace, session -> session.publish(message)))
                .hasMessageContaining("read-only mirror");
        assertThatThrownBy(() -> promote(false)).hasMessageContaining("1 offsets behind");
        producer.commitTransaction();
        there.admin()
                .createPartitions(Map.of("t", NewPartitions.increaseTo(3)))
                .all()
                .get();

        promote(false);

        assertThat(read(here, 4)).isEqualTo(read(there, 4));
        LogStatus log = here.broker.call(namespace, session -> session.logs().describe("t"));
        assertThat(log.partitions()).hasSize(3);
        assertThat(log.partitions().get(0).startOffset()).isEqualTo(1);
        assertThat(log.spec().settings().get(LogSettings.RETENTION)).isZero();
        assertThat(here.producer()
                        .send(new ProducerRecord<>("t", 0, null, "e"))
                        .get()
                        .offset())
                .isEqualTo(9);
        assertThatThrownBy(this::status).hasMessageContaining("there is no");

        // As when the configuration file still declares it.
        mirror();
        until(() -> "halted".equals(status().get("state")));
        send(here.producer(), "t", "f");
    }

    @Test
    void aGroupGoesOnWhereItLeftTheSourceAndItsCommitsHereStand() throws Exception {
        namespace = "shop";
        here.restartWith(StreamSettings.LISTENER.namespace(), namespace);
        there.createTopic("t", 1);
        send(there.producer(), "t", "a", "b", "c", "d");
        mirror();
        until(() -> Long.valueOf(4).equals(status().get("messages")));
        there.reader("t", "group.id=g", "enable.auto.commit=false")
                .commitSync(Map.of(FIRST, new OffsetAndMetadata(2, "note")));

        var moved = here.reader("t", "group.id=g", "enable.auto.commit=false");
        assertThat(moved.committed(Set.of(FIRST)).get(FIRST).metadata()).isEqualTo("note");
        assertThat(values(moved, 2)).containsExactly("c", "d");
        moved.commitSync();
        here.restart();
        send(there.producer(), "t", "e");

        assertThat(values(here.reader("t", "group.id=g"), 1)).containsExactly("e");
    }

    @Test
    void aGapOrAnotherTopicHaltsItAndOnlyForcePromotesIt() throws Exception {
        there.createTopic("t", 1);
        send(there.producer(), "t", "a");
        mirror();
        read(here, 1);
        mirror("paused=true");
        until(() -> "idle".equals(status().get("state")));
        send(there.producer(), "t", "lost");
        send(there.producer(), "t", "b");
        trimSource(2);
        mirror();
        until(() -> "halted".equals(status().get("state")));
        assertThat((String) status().get("lastError")).contains("from offset 1", "skipGapAt 1");
        mirror("skipGapAt=1");
        assertThat(take(here.reader("t"), 2)).extracting(ConsumerRecord::offset).containsExactly(0L, 2L);

        there.admin().deleteTopics(List.of("t")).all().get();
        there.createTopic("t", 1);
        until(() -> "halted".equals(status().get("state")));
        assertThat((String) status().get("lastError")).contains("not from this topic");
        assertThatThrownBy(() -> promote(false)).hasMessageContaining("not known to be complete");
        promote(true);
        send(here.producer(), "t", "c");

        send(here.producer(), "used", "x");
        assertThatThrownBy(() -> mirror("local=log://used")).hasMessageContaining("new or empty log");
        assertThatThrownBy(() -> mirror("direction=out")).hasMessageContaining("mirror: it takes");
    }
}
