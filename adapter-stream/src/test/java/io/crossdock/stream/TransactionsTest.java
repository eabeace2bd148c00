package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.send;
import static io.crossdock.stream.KafkaFixture.until;
import static io.crossdock.stream.KafkaFixture.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Client;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.stream.group.Groups;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidProducerEpochException;
import org.apache.kafka.common.errors.ProducerFencedException;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class TransactionsTest {
    private static final TopicPartition T0 = new TopicPartition("t", 0);
    private static final String COMMITTED = "isolation.level=read_committed";

    @RegisterExtension
    final KafkaFixture kafka = new KafkaFixture();

    private KafkaProducer<String, String> begun(String... options) {
        var producer = kafka.producer(Stream.concat(Stream.of("transactional.id=x"), Stream.of(options))
                .toArray(String[]::new));
        producer.initTransactions();
        producer.beginTransaction();
        return producer;
    }

    private TransactionDescription described() throws Exception {
        return kafka.admin().describeTransactions(List.of("x")).description("x").get();
    }

    @Test
    void readCommittedSkipsWhatWasAbortedAndStopsAtWhatIsOpen() throws Exception {
        var producer = begun();
        send(producer, "t", "aborted");
        producer.abortTransaction();
        producer.beginTransaction();
        send(producer, "t", "committed");
        producer.commitTransaction();
        producer.beginTransaction();
        send(producer, "t", "open");
        send(kafka.producer(), "t", "behind");
        var reader = kafka.reader("t", COMMITTED);

        assertThat(values(reader, 1)).containsExactly("committed");
        assertThat(reader.endOffsets(List.of(T0))).containsEntry(T0, 4L);
        assertThat(values(kafka.reader("t"), 4)).containsExactly("aborted", "committed", "open", "behind");
        assertThat(described().topicPartitions()).containsExactly(T0);
        assertThat(kafka.admin().listTransactions().all().get())
                .map(TransactionListing::state)
                .containsExactly(TransactionState.ONGOING);

        producer.commitTransaction();
        assertThat(values(reader, 2)).containsExactly("open", "behind");
    }

    @Test
    void aNewProducerFencesTheOldAndAbortsItsWork() throws Exception {
        var zombie = begun();
        send(zombie, "t", "lost");

        var next = begun();
        send(next, "t", "kept");
        assertThatThrownBy(() -> send(zombie, "t", "late")).hasCauseInstanceOf(InvalidProducerEpochException.class);
        assertThatThrownBy(zombie::abortTransaction).isInstanceOf(ProducerFencedException.class);
        next.commitTransaction();

        assertThat(values(kafka.reader("t", COMMITTED), 1)).containsExactly("kept");
    }

    @Test
    void anOverdueTransactionIsAbortedAndCannotCommit() throws Exception {
        send(kafka.producer(), "t", "first");
        var slow = begun("transaction.timeout.ms=1500");
        send(slow, "t", "too slow");
        send(kafka.producer(), "t", "behind");

        assertThat(values(kafka.reader("t", COMMITTED), 2)).containsExactly("first", "behind");
        until(() -> described().state() == TransactionState.COMPLETE_ABORT);
        assertThatThrownBy(slow::commitTransaction).isInstanceOf(ProducerFencedException.class);
        assertThatThrownBy(() -> begun("transaction.timeout.ms=7200000")).hasMessageContaining("timeout");
    }

    @Test
    void offsetsAndRecordsOnAllShardsCommitTogetherAcrossARestart() throws Exception {
        kafka.createTopic("t", 1);
        kafka.createTopic("out", 4);
        var group = kafka.reader("t", "group.id=a/group", "enable.auto.commit=false");
        var producer = begun();
        producer.sendOffsetsToTransaction(Map.of(T0, new OffsetAndMetadata(3)), group.groupMetadata());
        producer.abortTransaction();
        assertThat(group.committed(Set.of(T0)).get(T0)).isNull();

        producer.beginTransaction();
        for (int partition = 0; partition < 4; partition++) {
            producer.send(new ProducerRecord<>("out", partition, null, "p" + partition))
                    .get();
        }
        producer.sendOffsetsToTransaction(Map.of(T0, new OffsetAndMetadata(7)), group.groupMetadata());
        kafka.restart();
        assertPending("a/group", "t");
        producer.commitTransaction();

        assertThat(group.committed(Set.of(T0)).get(T0).offset()).isEqualTo(7);
        var reader = kafka.consumer(COMMITTED, "group.id=out");
        reader.subscribe(List.of("out"));
        assertThat(values(reader, 4)).containsExactlyInAnyOrder("p0", "p1", "p2", "p3");
    }

    @Test
    void anOffsetThatTheFirstReleaseKeptOnlyWithItsTransactionIsStillPending() throws Exception {
        kafka.createTopic("older", 1);
        TopicPartition partition = new TopicPartition("older", 0);
        var producer = kafka.producer("transactional.id=older");
        var group = kafka.consumer("group.id=g");
        producer.initTransactions();
        producer.beginTransaction();
        producer.sendOffsetsToTransaction(Map.of(partition, new OffsetAndMetadata(7)), group.groupMetadata());
        kafka.broker.call(session -> ((ClientSession) session)
                .openAs(session.principal(), new Client("kafka", "test", "local"))
                .state()
                .write(List.of(Groups.pending("g", partition, "older", false))));
        assertThat(group.committed(Set.of(partition)).get(partition)).isNull();

        kafka.restart();
        assertPending("g", "older");
        producer.commitTransaction();
        assertThat(group.committed(Set.of(partition)).get(partition).offset()).isEqualTo(7);
    }

    private void assertPending(String group, String topic) throws IOException {
        var stable = new OffsetFetchRequestData()
                .setGroupId(group)
                .setRequireStable(true)
                .setTopics(List.of(new OffsetFetchRequestTopic().setName(topic).setPartitionIndexes(List.of(0))));
        assertThat(kafka.wire()
                        .ask(stable, 7, OffsetFetchResponseData.class)
                        .topics()
                        .get(0)
                        .partitions()
                        .get(0)
                        .errorCode())
                .isEqualTo(Errors.UNSTABLE_OFFSET_COMMIT.code());
    }
}
