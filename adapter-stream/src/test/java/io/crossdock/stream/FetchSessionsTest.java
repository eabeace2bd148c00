package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.take;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchRequestData.ForgottenTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test runs with a session that reads all its partitions, and with one that is told which have changed. */
class FetchSessionsTest {
    private static final int LONG_WAIT_MILLIS = 600_000;

    @RegisterExtension
    final KafkaFixture kafka = new KafkaFixture();

    private int id;
    private int epoch;

    private FetchRequestData next(int waitMillis, long offset, int... partitions) {
        List<FetchPartition> asked = IntStream.of(partitions)
                .mapToObj(index -> new FetchPartition()
                        .setPartition(index)
                        .setFetchOffset(offset)
                        .setPartitionMaxBytes(1_000))
                .toList();
        return new FetchRequestData()
                .setSessionId(id)
                .setSessionEpoch(epoch++)
                .setMinBytes(1)
                .setMaxWaitMs(waitMillis)
                .setTopics(List.of(new FetchTopic().setTopic("t").setPartitions(asked)));
    }

    private List<PartitionData> answer(Wire wire) throws IOException {
        FetchResponseData response = wire.receive(FetchResponseData.class);
        assertThat(Errors.forCode(response.errorCode())).isEqualTo(Errors.NONE);
        id = response.sessionId();
        return response.responses().stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 40})
    void aResponseNamesOnlyThePartitionsWithNews(int partitions) throws Exception {
        kafka.createTopic("t", partitions);
        var producer = kafka.producer();
        Wire wire = kafka.wire();
        wire.send(next(0, 0, IntStream.range(0, partitions).toArray()), 12);
        assertThat(answer(wire)).hasSize(partitions);
        wire.send(next(20, 0), 12);
        assertThat(answer(wire)).isEmpty();

        wire.send(next(LONG_WAIT_MILLIS, 0), 12);
        producer.send(new ProducerRecord<>("t", 2, "k", "v")).get();
        assertThat(answer(wire)).map(PartitionData::partitionIndex).containsExactly(2);
        wire.send(next(LONG_WAIT_MILLIS, 0), 12);
        assertThat(answer(wire))
                .as("the client has not moved on")
                .map(PartitionData::partitionIndex)
                .containsExactly(2);

        wire.send(
                next(0, 1, 2)
                        .setForgottenTopicsData(
                                List.of(new ForgottenTopic().setTopic("t").setPartitions(List.of(1)))),
                12);
        assertThat(answer(wire)).isEmpty();
        wire.send(next(LONG_WAIT_MILLIS, 0), 12);
        producer.send(new ProducerRecord<>("t", 1, "k", "forgotten")).get();
        producer.send(new ProducerRecord<>("t", 0, "k", "v")).get();
        assertThat(answer(wire)).map(PartitionData::partitionIndex).containsExactly(0);

        wire.send(next(LONG_WAIT_MILLIS, 1, 0), 12);
        kafka.admin().deleteTopics(List.of("t")).all().get();
        assertThat(answer(wire))
                .isNotEmpty()
                .allMatch(gone -> gone.errorCode() == Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
        epoch++;
        assertThat(wire.ask(next(0, 0), 12, FetchResponseData.class).errorCode())
                .isEqualTo(Errors.INVALID_FETCH_SESSION_EPOCH.code());
        assertThat(kafka.wire().ask(next(0, 0), 12, FetchResponseData.class).errorCode())
                .isEqualTo(Errors.FETCH_SESSION_ID_NOT_FOUND.code());
    }

    @ParameterizedTest
    @ValueSource(ints = {3, 100})
    void aConsumerWithSmallFetchesGetsEveryPartitionsRecordsAndItsCommittedTransactions(int partitions)
            throws Exception {
        kafka.createTopic("t", partitions);
        var consumer = kafka.consumer("fetch.max.bytes=200", "isolation.level=read_committed");
        consumer.assign(IntStream.range(0, partitions)
                .mapToObj(index -> new TopicPartition("t", index))
                .toList());
        var producer = kafka.producer("transactional.id=tx");
        producer.initTransactions();
        for (int round = 0; round < 3; round++) {
            producer.beginTransaction();
            for (int index = 0; index < partitions; index++) {
                var unused = producer.send(new ProducerRecord<>("t", index, "k", "v"));
            }
            producer.flush();
            assertThat(consumer.poll(Duration.ofMillis(100))).isEmpty();
            producer.commitTransaction();

            assertThat(take(consumer, partitions))
                    .map(ConsumerRecord::partition)
                    .hasSize(partitions)
                    .doesNotHaveDuplicates();
        }
    }
}
