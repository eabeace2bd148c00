package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.send;
import static io.crossdock.stream.KafkaFixture.until;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Delivery;
import io.crossdock.api.LogQuery;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.admin.AdminSession;
import io.vertx.core.Promise;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListShareGroupOffsetsSpec;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.SharePartitionOffsetInfo;
import org.apache.kafka.clients.consumer.AcknowledgeType;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaShareConsumer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.InvalidRecordStateException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Share groups, with the stock client. */
class ShareGroupsTest {
    private static final TopicPartition T0 = new TopicPartition("t", 0);
    private static final String QUEUE = "$log/t/g";

    @RegisterExtension
    final KafkaFixture kafka = new KafkaFixture();

    private void configure(String... configs) throws Exception {
        List<AlterConfigOp> changes = KafkaFixture.pairs(configs).entrySet().stream()
                .map(config -> new AlterConfigOp(
                        new ConfigEntry(config.getKey(), config.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        kafka.admin()
                .incrementalAlterConfigs(Map.of(new ConfigResource(ConfigResource.Type.GROUP, "g"), changes))
                .all()
                .get();
    }

    private KafkaShareConsumer<String, String> member(String... options) {
        var member = kafka.shareConsumer(
                Stream.concat(Stream.of("group.id=g", "share.acknowledgement.mode=explicit"), Stream.of(options))
                        .toArray(String[]::new));
        member.subscribe(List.of("t"));
        return member;
    }

    /** The records of the first poll that has any. */
    private static List<ConsumerRecord<String, String>> poll(KafkaShareConsumer<String, String> member) {
        List<ConsumerRecord<String, String>> records = new ArrayList<>();
        until(() -> {
            member.poll(Duration.ofMillis(20)).forEach(records::add);
            return !records.isEmpty();
        });
        return records;
    }

    private static void commit(KafkaShareConsumer<String, String> member) {
        assertThat(member.commitSync().values()).isNotEmpty().allMatch(Optional::isEmpty);
    }

    private List<QueuedMessage> deadLetters() {
        return kafka.broker.call(
                session -> session.queues().browse("dead-letters", -1, 9, null).otherwise(List.of()));
    }

    private Map<TopicPartition, SharePartitionOffsetInfo> offsets() throws Exception {
        return kafka.admin()
                .listShareGroupOffsets(Map.of("g", new ListShareGroupOffsetsSpec()))
                .partitionsToOffsetInfo("g")
                .get();
    }

    @Test
    void membersShareTheCommittedRecordsOfEveryPartitionExactlyAsTheyWereSent() throws Exception {
        kafka.createTopic("t", 5);
        configure("share.auto.offset.reset=earliest");
        List<Header> headers = List.of(
                new RecordHeader("content-type", new byte[] {'x'}),
                new RecordHeader("h", null),
                new RecordHeader("h", new byte[] {-1}));
        var producer = kafka.producer("transactional.id=tx", "compression.type=lz4");
        producer.initTransactions();
        producer.beginTransaction();
        send(producer, "t", "aborted");
        producer.abortTransaction();
        producer.beginTransaction();
        var sent = IntStream.range(0, 200)
                .mapToObj(i -> producer.send(new ProducerRecord<>("t", i % 5, 1_000L + i, "k" + i, "" + i, headers)))
                .toList();
        producer.commitTransaction();
        var members =
                List.of(member("max.poll.records=7"), member("max.poll.records=7", "share.acquire.mode=record_limit"));

        Map<Integer, KafkaShareConsumer<String, String>> takers = new HashMap<>();
        for (int turn = 0; takers.size() < 100; turn++) {
            accept(members.get(turn % 2), poll(members.get(turn % 2)), takers, sent, headers);
        }
        assertThat(Set.copyOf(takers.values())).hasSize(2);
        until(() -> {
            for (var member : members) {
                accept(member, member.poll(Duration.ofMillis(10)), takers, sent, headers);
            }
            return takers.size() == 200
                    && offsets().values().stream()
                            .allMatch(offset -> offset.lag().orElseThrow() == 0);
        });
        assertThat(kafka.admin()
                        .describeShareGroups(List.of("g"))
                        .all()
                        .get()
                        .get("g")
                        .members())
                .hasSize(2)
                .allSatisfy(member ->
                        assertThat(member.assignment().topicPartitions()).hasSize(5));
    }

    private static void accept(
            KafkaShareConsumer<String, String> member,
            Iterable<ConsumerRecord<String, String>> records,
            Map<Integer, KafkaShareConsumer<String, String>> takers,
            List<java.util.concurrent.Future<RecordMetadata>> sent,
            List<Header> headers)
            throws Exception {
        for (var record : records) {
            int number = Integer.parseInt(record.value());
            assertThat(takers.put(number, member)).isNull();
            assertThat(List.of(record.key(), record.partition(), record.offset(), record.timestamp()))
                    .isEqualTo(List.of(
                            "k" + number, number % 5, sent.get(number).get().offset(), 1_000L + number));
            assertThat(record.headers()).containsExactlyElementsOf(headers);
            member.acknowledge(record);
        }
    }

    @Test
    void aRejectedRecordAndOneThatKeepsFailingAreDeadLetteredAndTheRestStaySettled() throws Exception {
        configure("share.auto.offset.reset=by_duration:PT1H", "share.delivery.count.limit=3");
        send(kafka.producer(), "t", "accept", "reject", "release");
        var member = member();
        List<String> seen = new ArrayList<>();
        while (seen.size() < 5) {
            for (var record : poll(member)) {
                seen.add(record.value() + record.deliveryCount().orElseThrow());
                member.acknowledge(
                        record, AcknowledgeType.valueOf(record.value().toUpperCase(Locale.ROOT)));
            }
            commit(member);
        }
        assertThat(seen).containsExactly("accept1", "reject1", "release1", "release2", "release3");
        member.close();
        kafka.restart();

        assertThat(deadLetters())
                .map(letter -> letter.message().content())
                .map(content -> new String(content.body(), UTF_8) + " " + content.property("logOffset") + " "
                        + content.property("deadLetterReason"))
                .containsExactly("reject 1 rejected", "release 2 delivery-limit");
        assertThat(offsets().get(T0).startOffset()).isEqualTo(3);
        assertThat(kafka.admin().listGroups().all().get())
                .singleElement()
                .satisfies(group -> assertThat(group.type()).contains(GroupType.SHARE));
    }

    @Test
    void aLockRunsOutOrEndsWithItsMemberAndARenewalSetsItAnew() throws Exception {
        configure(
                "share.auto.offset.reset=earliest",
                "share.record.lock.duration.ms=1000",
                "share.delivery.count.limit=100");
        send(kafka.producer(), "t", "a");
        var slow = member();
        var record = poll(slow).get(0);
        var other = member();
        var again = poll(other).get(0);
        assertThat(again.deliveryCount()).contains((short) 2);
        slow.acknowledge(record);
        assertThat(slow.commitSync().values())
                .singleElement()
                .satisfies(error -> assertThat(error).containsInstanceOf(InvalidRecordStateException.class));
        slow.close();
        other.close();

        configure("share.record.lock.duration.ms=600000");
        var renewing = member();
        var held = poll(renewing).get(0);
        configure("share.record.lock.duration.ms=1000");
        // Only a renewal, which takes up the shorter duration, lets this lock run out within the test.
        until(() -> {
            renewing.acknowledge(held, AcknowledgeType.RENEW);
            renewing.commitSync();
            poll(renewing);
            return renewing.acquisitionLockTimeoutMs().orElseThrow() == 1_000;
        });
        assertThat(poll(member()).get(0).deliveryCount().orElseThrow())
                .isGreaterThan(held.deliveryCount().orElseThrow());
    }

    @Test
    void aReaderOfAnotherProtocolSharesTheRecordsAndTheirRetries() throws Exception {
        send(kafka.producer(), "t", "a", "b");
        Promise<Delivery> first = Promise.promise();
        Receiver receiver = new Receiver() {
            @Override
            public void deliver(Delivery delivery, Message message) {
                first.complete(delivery);
            }

            @Override
            public void ended(Refusal why) {}
        };
        String receipt = kafka.broker.call(session -> AdminSession.of(session)
                .groups()
                .declare(LogQuery.parse("t;group=g;from=earliest", 0))
                .compose(made ->
                        session.queues().consume(QUEUE, ConsumerOptions.DEFAULT.withLeaseMillis(600_000), receiver))
                .onSuccess(consumer -> consumer.grant(1))
                .compose(consumer -> first.future())
                .map(Delivery::receipt));
        var member = member();
        var records = poll(member);
        assertThat(records).map(ConsumerRecord::value).containsExactly("b");
        member.acknowledge(records.get(0));
        commit(member);
        assertThat(offsets().get(T0).startOffset()).isZero();
        assertThat(offsets().get(T0).lag()).contains(1L);

        kafka.broker.call(session -> session.queues().settle(QUEUE, receipt, Settlement.FAIL));

        assertThat(poll(member))
                .map(record -> record.value() + record.deliveryCount().orElseThrow())
                .containsExactly("a2");
    }

    @Test
    void aMemberTakesItsRecordsInOneRunThoughAnotherIsWaiting() throws Exception {
        kafka.createTopic("t", 1);
        kafka.admin().alterShareGroupOffsets("g", Map.of(T0, 0L)).all().get();
        var members = List.of(
                member("max.poll.records=5", "fetch.max.wait.ms=1000"),
                member("max.poll.records=5", "fetch.max.wait.ms=1000"));
        until(() -> {
            members.forEach(member -> member.poll(Duration.ofMillis(10)));
            return kafka.broker
                            .call(session -> session.queues().describe(QUEUE))
                            .consumers()
                    == 2;
        });

        kafka.wire().produce("t", Wire.batch(0, "0123456789".split("", 10)));

        assertThat(members.stream()
                        .map(member ->
                                poll(member).stream().map(ConsumerRecord::value).collect(Collectors.joining())))
                .containsExactlyInAnyOrder("01234", "56789");
    }

    @Test
    void onlyAnEmptyGroupIsRewoundOrDeletedAndItsIdIsNoConsumerGroups() throws Exception {
        send(kafka.producer(), "t", "a", "b", "c");
        Admin admin = kafka.admin();
        admin.alterShareGroupOffsets("g", Map.of(T0, 2L)).all().get();
        var member = member();
        assertThat(poll(member)).map(ConsumerRecord::value).containsExactly("c");
        assertThatThrownBy(() ->
                        admin.alterShareGroupOffsets("g", Map.of(T0, 0L)).all().get())
                .hasCauseInstanceOf(GroupNotEmptyException.class);
        assertThatThrownBy(() -> admin.deleteShareGroups(List.of("g")).all().get())
                .hasCauseInstanceOf(GroupNotEmptyException.class);
        assertThatThrownBy(() -> configure("share.isolation.level=read_uncommitted"))
                .hasMessageContaining("only committed records");
        var stranger = kafka.consumer("group.id=g", "group.protocol=consumer");
        stranger.subscribe(List.of("t"));
        assertThatThrownBy(() -> KafkaFixture.take(stranger, 1)).hasMessageContaining("is a share group");
        member.close();

        admin.alterShareGroupOffsets("g", Map.of(T0, 1L)).all().get();
        assertThat(offsets().get(T0).startOffset()).isEqualTo(1);
        assertThat(offsets().get(T0).lag()).contains(2L);
        configure("share.delivery.count.limit=7");
        assertThat(kafka.broker
                        .call(session -> session.queues().describe(QUEUE))
                        .effective()
                        .get(QueueSettings.MAX_DELIVERIES))
                .isEqualTo(7);
        admin.deleteShareGroupOffsets("g", Set.of("t")).all().get();
        assertThat(offsets()).isEmpty();
        admin.alterShareGroupOffsets("g", Map.of(T0, 0L)).all().get();
        admin.deleteShareGroups(List.of("g")).all().get();

        assertThat(offsets()).isEmpty();
        assertThat(admin.listGroups().all().get()).isEmpty();
    }

    @Test
    void aMemberGetsLargeRecordsAndThoseOfANewPartition() throws Exception {
        kafka.createTopic("t", 1, "message.timestamp.type=LogAppendTime");
        configure("share.auto.offset.reset=earliest");
        String large = "x".repeat(300_000);
        send(kafka.producer(), "t", large, large, large);
        var member = member("fetch.max.bytes=1000");
        for (int offset = 0; offset < 3; offset++) {
            var records = poll(member);
            assertThat(records).hasSize(1);
            assertThat(records.get(0).value()).isEqualTo(large);
            assertThat(records.get(0).deliveryCount()).contains((short) 1);
            assertThat(records.get(0).timestampType()).isEqualTo(TimestampType.LOG_APPEND_TIME);
            member.acknowledge(records.get(0));
        }

        kafka.admin()
                .createPartitions(Map.of("t", NewPartitions.increaseTo(2)))
                .all()
                .get();
        kafka.producer().send(new ProducerRecord<>("t", 1, "k", "new")).get();

        assertThat(poll(member)).map(ConsumerRecord::value).containsExactly("new");
    }
}
