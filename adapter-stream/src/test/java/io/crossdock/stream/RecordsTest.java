package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.send;
import static io.crossdock.stream.KafkaFixture.take;
import static io.crossdock.stream.KafkaFixture.until;
import static io.crossdock.stream.KafkaFixture.values;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Content;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogRecord;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Topic;
import io.crossdock.api.Transaction;
import io.crossdock.core.broker.config.BrokerSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.SaslAuthenticationException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.message.MetadataRequestData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordsTest {
    private static final TopicPartition T0 = new TopicPartition("t", 0);

    @RegisterExtension
    final KafkaFixture kafka = new KafkaFixture();

    private List<LogRecord> decoded() {
        return kafka.broker
                .call(session -> session.logs().read(LogQuery.parse("t;from=earliest;partition=0", 0), 1_000))
                .records();
    }

    @ParameterizedTest
    @CsvSource({"none,0", "gzip,1", "snappy,all", "lz4,all", "zstd,all"})
    void everyCodecAndAcksModeReachesKafkaAndOtherReaders(String codec, String acks) throws Exception {
        String[] sent = IntStream.range(0, 500).mapToObj(i -> "record " + i).toArray(String[]::new);
        var producer = kafka.producer("compression.type=" + codec, "acks=" + acks, "batch.size=500");
        send(producer, "t", sent);
        producer.close();

        assertThat(values(kafka.reader("t"), 500)).containsExactly(sent);
        assertThat(decoded())
                .map(record -> new String(record.message().content().body(), UTF_8))
                .containsExactly(sent);
    }

    @Test
    void keysHeadersAndNullsCrossBothWays() throws Exception {
        var record = new ProducerRecord<String, String>("t", "k", null);
        record.headers().add("unit", "kg".getBytes(UTF_8));
        kafka.producer().send(record).get();
        kafka.broker.call(session -> {
            Transaction transaction = session.begin();
            transaction.publish(Message.to(Topic.of("t"), Content.text("from a device"))
                    .key(new byte[] {'d'})
                    .build());
            return transaction.commit();
        });

        Message first = decoded().get(0).message();
        assertThat(first.key()).asString(UTF_8).isEqualTo("k");
        assertThat(first.content().body()).isNull();
        assertThat(first.content().properties()).containsExactly(Property.untyped("unit", "kg"));
        assertThat(take(kafka.reader("t"), 2))
                .map(read -> read.key() + "=" + read.value())
                .containsExactly("k=null", "d=from a device");
    }

    @Test
    void findsOffsetsByTimeInsideCompressedBatches() throws Exception {
        var producer = kafka.producer("compression.type=lz4", "linger.ms=1000");
        for (long time : new long[] {100, 300, 900, 500}) {
            producer.send(new ProducerRecord<>("t", 0, time, null, "x"));
        }
        producer.flush();
        var reader = kafka.reader("t");

        assertThat(reader.offsetsForTimes(Map.of(T0, 200L)).get(T0)).isEqualTo(new OffsetAndTimestamp(1, 300));
        assertThat(reader.offsetsForTimes(Map.of(T0, 901L)).get(T0)).isNull();
        assertThat(kafka.admin()
                        .listOffsets(Map.of(T0, OffsetSpec.maxTimestamp()))
                        .all()
                        .get()
                        .get(T0)
                        .offset())
                .isEqualTo(2);
    }

    @Test
    void aTopicCanGiveRecordsTheBrokersTime() throws Exception {
        kafka.createTopic("t", 1, "message.timestamp.type=LogAppendTime");
        long stamped = kafka.producer()
                .send(new ProducerRecord<>("t", 0, 5L, null, "x"))
                .get()
                .timestamp();

        assertThat(stamped).isGreaterThan(5);
        assertThat(take(kafka.reader("t"), 1).get(0).timestamp()).isEqualTo(stamped);
        assertThat(decoded().get(0).message().timestampMillis()).isEqualTo(stamped);
    }

    @Test
    void aProducerAndAConsumerGoOnAcrossARestart() throws Exception {
        var producer = kafka.producer();
        send(producer, "t", "before");
        var reader = kafka.reader("t");
        assertThat(values(reader, 1)).containsExactly("before");

        kafka.restart();
        send(producer, "t", "after");

        assertThat(values(reader, 1)).containsExactly("after");
    }

    @Test
    void anIdempotentProducerGoesOnAfterItWasForgotten() throws Exception {
        kafka.broker.call(session ->
                session.logs().define(LogSpec.named("t").with(LogSettings.PRODUCER_EXPIRY, Duration.ofMillis(1))));
        var producer = kafka.producer();
        send(producer, "t", "a", "b");
        // A later producer's repeat is stored only once the broker has forgotten both.
        Wire wire = kafka.wire();
        until(() -> wire.produce("t", Wire.batch(0, "probe")).baseOffset() == 3);

        send(producer, "t", "c");

        assertThat(values(kafka.reader("t"), 5)).containsExactly("a", "b", "probe", "probe", "c");
    }

    @Test
    void compactionKeepsTheLatestOfEachKeyInCompressedBatches() throws Exception {
        kafka.createTopic(
                "t",
                1,
                "cleanup.policy=compact",
                "segment.bytes=1",
                "min.cleanable.dirty.ratio=0",
                "delete.retention.ms=0");
        var producer = kafka.producer("compression.type=zstd", "linger.ms=1000");
        for (String batch : List.of("a=1 b=1 c=1", "a=2 b=", "x=1", "y=1")) {
            KafkaFixture.pairs(batch.split(" ", -1))
                    .forEach((key, value) ->
                            producer.send(new ProducerRecord<>("t", key, value.isEmpty() ? null : value)));
            producer.flush();
        }
        var reader = kafka.reader("t");

        until(() -> {
            reader.seekToBeginning(List.of(T0));
            List<String> seen = new ArrayList<>();
            while (!seen.contains("6:y=1")) {
                take(reader, 1).forEach(record -> {
                    assertThat(record.leaderEpoch()).isEmpty();
                    seen.add(record.offset() + ":" + record.key() + "=" + record.value());
                });
            }
            return seen.equals(List.of("2:c=1", "3:a=2", "5:x=1", "6:y=1"));
        });
        var keyless = producer.send(new ProducerRecord<>("t", "no key"));
        producer.flush();
        assertThatThrownBy(keyless::get).hasCauseInstanceOf(org.apache.kafka.common.InvalidRecordException.class);
    }

    @Test
    void loginsAreRequiredOnceThereIsAUser() throws Exception {
        kafka.restartWith(BrokerSettings.ADMIN_PASSWORD, "secret");

        send(loggedIn("secret"), "t", "in");
        assertThatThrownBy(() -> send(loggedIn("guess"), "t", "out"))
                .hasRootCauseInstanceOf(SaslAuthenticationException.class);
        Wire anonymous = kafka.wire();
        anonymous.send(new MetadataRequestData(), 9);
        assertThat(anonymous.in.read()).isEqualTo(-1);
        assertThat(decoded()).hasSize(1);
    }

    private KafkaProducer<String, String> loggedIn(String password) {
        return kafka.producer(
                "security.protocol=SASL_PLAINTEXT",
                "sasl.mechanism=PLAIN",
                "sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username=\"admin\" password=\""
                        + password + "\";");
    }

    @Test
    void permissionsHoldForProducingReadingAndManaging() throws Exception {
        kafka.createTopic("t", 1);
        kafka.restartWith(BrokerSettings.DENY, List.of("send log://t", "receive log://t", "manage log://t"));

        assertThatThrownBy(() -> send(kafka.producer(), "t", "x"))
                .hasCauseInstanceOf(TopicAuthorizationException.class);
        assertThatThrownBy(() -> take(kafka.reader("t"), 1)).isInstanceOf(TopicAuthorizationException.class);
        assertThatThrownBy(() -> kafka.reader("t", "group.id=g").commitSync(Map.of(T0, new OffsetAndMetadata(1))))
                .isInstanceOf(TopicAuthorizationException.class);
        assertThatThrownBy(() -> kafka.admin().deleteTopics(List.of("t")).all().get())
                .hasCauseInstanceOf(TopicAuthorizationException.class);
    }
}
