package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.send;
import static io.crossdock.stream.KafkaFixture.until;
import static io.crossdock.stream.KafkaFixture.untilEachHas;
import static io.crossdock.stream.KafkaFixture.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.Message;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Subscription;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.api.Transaction;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.stream.config.StreamSettings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.clients.admin.MemberToRemove;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.GroupNotEmptyException;
import org.apache.kafka.common.errors.GroupSubscribedToTopicException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GroupsTest {
    private static final TopicPartition T0 = new TopicPartition("t", 0);

    @RegisterExtension
    final KafkaFixture kafka = new KafkaFixture();

    private KafkaConsumer<String, String> member(String... options) {
        var consumer = kafka.consumer(
                Stream.concat(Stream.of("group.id=g"), Stream.of(options)).toArray(String[]::new));
        consumer.subscribe(List.of("t"));
        return consumer;
    }

    private ConsumerGroupDescription described() throws Exception {
        return kafka.admin().describeConsumerGroups(List.of("g")).all().get().get("g");
    }

    private Map<TopicPartition, OffsetAndMetadata> offsets() throws Exception {
        return kafka.admin()
                .listConsumerGroupOffsets("g")
                .partitionsToOffsetAndMetadata()
                .get();
    }

    @ParameterizedTest
    @ValueSource(classes = {RangeAssignor.class, CooperativeStickyAssignor.class})
    void partitionsMoveAsMembersComeAndGo(Class<?> assignor) throws Exception {
        kafka.createTopic("t", 4);
        String strategy = "partition.assignment.strategy=" + assignor.getName();
        var first = member(strategy);
        untilEachHas(4, List.of(first));

        var second = member(strategy);
        untilEachHas(2, List.of(first, second));
        assertThat(first.assignment()).doesNotContainAnyElementsOf(second.assignment());

        first.close();
        untilEachHas(4, List.of(second));
        assertThat(described().members())
                .singleElement()
                .satisfies(member ->
                        assertThat(member.assignment().topicPartitions()).hasSize(4));
    }

    @Test
    void otherProtocolsSeeItsLagAndRewindItOnceItIsEmpty() throws Exception {
        send(kafka.producer(), "t", "a", "b", "c");
        var reader = member("enable.auto.commit=false");
        values(reader, 3);
        reader.commitSync(Map.of(T0, new OffsetAndMetadata(2)));
        List<GroupStatus> groups =
                kafka.broker.call(session -> AdminSession.of(session).groups().list("t"));
        assertThat(groups).containsExactly(new GroupStatus("g", "kafka", Map.of(0, 2L), 0, 1, 1));
        assertThatThrownBy(() -> kafka.broker.call(
                        session -> AdminSession.of(session).groups().rewind("t", "g", LogStart.EARLIEST)))
                .hasMessageContaining("stop the consumers");
        reader.close();
        kafka.broker.call(session -> AdminSession.of(session).groups().rewind("t", "g", new LogStart.Offset(1)));
        kafka.broker.call(session -> session.logs().define(LogSpec.named("t").with(LogSettings.PARTITIONS, 2)));
        // Moving it in the new partition leaves it where it is in the first.
        kafka.broker.call(session -> AdminSession.of(session).groups().rewind("t", "g", 1, LogStart.EARLIEST));
        assertThat(values(member(), 2)).containsExactly("b", "c");
    }

    @Test
    void aCapturedRecordThatAProcessorCopiesWithItsHeadersIsPublishedAsTheNewRecordThatItIs() throws Exception {
        kafka.createTopic("t", 1);
        kafka.broker.call(session -> session.queues()
                .define(QueueSpec.named("q").withSubscriptions(List.of(Subscription.of(TopicFilter.parse("out"))))));
        kafka.broker.call(session -> {
            Transaction send = session.begin();
            send.publish(Message.to(Topic.of("t"), Content.of(BodyKind.MAP, Map.of("k", 1)))
                    .build());
            return send.commit();
        });
        var captured = KafkaFixture.take(kafka.reader("t"), 1).get(0);
        assertThat(captured.value()).isEqualTo("{\"k\":1}");
        kafka.producer()
                .send(new ProducerRecord<>("out", 0, (String) null, "changed", captured.headers()))
                .get();

        Supplier<List<QueuedMessage>> queued =
                () -> kafka.broker.call(session -> session.queues().browse("q", -1, 9, null));
        until(() -> !queued.get().isEmpty());
        assertThat(queued.get().get(0).message().content().body()).asString().isEqualTo("changed");
    }

    @Test
    void membersAndOffsetsOutliveARestart() throws Exception {
        var producer = kafka.producer();
        send(producer, "t", "a");
        // A client that bootstraps again forgets its topics' partitions, and then asks for a rebalance itself.
        var first = member("enable.auto.commit=false", "metadata.recovery.strategy=none");
        values(first, 1);
        first.commitSync();
        int generation = first.groupMetadata().generationId();

        kafka.restart();
        send(producer, "t", "b");
        assertThat(values(first, 1)).containsExactly("b");
        first.commitSync(Map.of(T0, new OffsetAndMetadata(1, "é")));

        assertThat(first.groupMetadata().generationId()).isEqualTo(generation);
        assertThat(offsets()).isEqualTo(Map.of(T0, new OffsetAndMetadata(1, "é")));
        first.close();
        assertThat(values(member(), 1)).containsExactly("b");
    }

    @Test
    void aStaticMemberComesBackWithoutARebalanceAndFencesItsDouble() throws Exception {
        kafka.createTopic("t", 2);
        var first = member("group.instance.id=one");
        var other = member("group.instance.id=two");
        untilEachHas(1, List.of(first, other));
        int generation = other.groupMetadata().generationId();
        Set<TopicPartition> owned = first.assignment();

        var again = member("group.instance.id=one");
        untilEachHas(1, List.of(again, other));

        assertThat(again.assignment()).isEqualTo(owned);
        assertThat(again.groupMetadata().generationId()).isEqualTo(generation);
        assertThatThrownBy(() -> untilEachHas(9, List.of(first))).isInstanceOf(FencedInstanceIdException.class);

        again.close();
        kafka.admin()
                .removeMembersFromConsumerGroup(
                        "g", new RemoveMembersFromConsumerGroupOptions(List.of(new MemberToRemove("one"))))
                .all()
                .get();
        untilEachHas(2, List.of(other));
    }

    @Test
    void aSilentMemberIsRemovedWhenItsSessionEnds() throws Exception {
        kafka.createTopic("t", 2);
        var silent = member("group.instance.id=one", "session.timeout.ms=1000");
        untilEachHas(2, List.of(silent));
        silent.close();

        untilEachHas(2, List.of(member()));

        assertThat(described().members()).hasSize(1);
    }

    @Test
    void onlyAnEmptyGroupIsRewoundOrDeleted() throws Exception {
        kafka.createTopic("t", 1);
        Admin admin = kafka.admin();
        var member = member();
        untilEachHas(1, List.of(member));
        Map<TopicPartition, OffsetAndMetadata> rewound = Map.of(T0, new OffsetAndMetadata(5));

        assertThat(admin.listGroups().all().get()).map(GroupListing::groupId).containsExactly("g");
        assertThatThrownBy(() ->
                        admin.alterConsumerGroupOffsets("g", rewound).all().get())
                .hasCauseInstanceOf(UnknownMemberIdException.class);
        assertThatThrownBy(() ->
                        admin.deleteConsumerGroupOffsets("g", Set.of(T0)).all().get())
                .hasCauseInstanceOf(GroupSubscribedToTopicException.class);
        assertThatThrownBy(() -> admin.deleteConsumerGroups(List.of("g")).all().get())
                .hasCauseInstanceOf(GroupNotEmptyException.class);

        member.close();
        assertThat(described().groupState()).isEqualTo(GroupState.EMPTY);
        admin.alterConsumerGroupOffsets("g", rewound).all().get();
        assertThat(offsets()).isEqualTo(rewound);
        admin.deleteConsumerGroupOffsets("g", Set.of(T0)).all().get();
        assertThat(offsets()).isEmpty();
        admin.deleteConsumerGroups(List.of("g")).all().get();
        kafka.restart();
        assertThat(admin.listGroups().all().get()).isEmpty();
    }

    @Test
    void offsetsEndWithTheirTopicAndAnIdleGroupIsDeleted() throws Exception {
        kafka.createTopic("t", 1);
        kafka.admin()
                .alterConsumerGroupOffsets("g", Map.of(T0, new OffsetAndMetadata(5)))
                .all()
                .get();

        kafka.admin().deleteTopics(List.of("t")).all().get();
        kafka.createTopic("t", 1);
        assertThat(offsets()).isEmpty();

        kafka.restartWith(StreamSettings.IDLE_RETENTION, Duration.ofMillis(1));
        until(() -> kafka.admin().listGroups().all().get().isEmpty());
    }
}
