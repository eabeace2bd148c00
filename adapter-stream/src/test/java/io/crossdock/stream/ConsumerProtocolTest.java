package io.crossdock.stream;

import static io.crossdock.stream.KafkaFixture.send;
import static io.crossdock.stream.KafkaFixture.until;
import static io.crossdock.stream.KafkaFixture.untilEachHas;
import static io.crossdock.stream.KafkaFixture.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.MemberToRemove;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RangeAssignor;
import org.apache.kafka.clients.consumer.SubscriptionPattern;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InvalidRegularExpression;
import org.apache.kafka.common.errors.UnreleasedInstanceIdException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Groups of KIP-848, with the stock client. */
class ConsumerProtocolTest {
    private static final String MODERN = "group.protocol=consumer";
    private static final TopicPartition T0 = new TopicPartition("t", 0);

    @RegisterExtension
    final KafkaFixture kafka = new KafkaFixture();

    private final Set<TopicPartition> owned = new HashSet<>();
    private final List<String> faults = new ArrayList<>();

    /** Notes any partition that has two owners, or that a member loses without being asked for it. */
    private final class Ownership implements ConsumerRebalanceListener {
        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
            partitions.stream()
                    .filter(partition -> !owned.add(partition))
                    .forEach(twice -> faults.add("twice " + twice));
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
            owned.removeAll(partitions);
        }

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            faults.add("lost " + partitions);
        }
    }

    private KafkaConsumer<String, String> consumer(String... options) {
        return kafka.consumer(
                Stream.concat(Stream.of("group.id=g"), Stream.of(options)).toArray(String[]::new));
    }

    private KafkaConsumer<String, String> member(String... options) {
        var consumer = consumer(options);
        consumer.subscribe(List.of("t"), new Ownership());
        return consumer;
    }

    private ConsumerGroupDescription described() throws Exception {
        return kafka.admin().describeConsumerGroups(List.of("g")).all().get().get("g");
    }

    @Test
    void partitionsMoveAsMembersComeAndGoAndTheGroupOutlivesARestart() throws Exception {
        kafka.createTopic("t", 4);
        var first = member(MODERN, "metadata.recovery.strategy=none", "enable.auto.commit=false");
        untilEachHas(4, List.of(first));
        var second = member(MODERN, "group.remote.assignor=range");
        untilEachHas(2, List.of(first, second));
        assertThat(described().type()).isEqualTo(GroupType.CONSUMER);
        assertThat(described().partitionAssignor()).isEqualTo("range");
        kafka.admin()
                .createPartitions(Map.of("t", NewPartitions.increaseTo(6)))
                .all()
                .get();
        untilEachHas(3, List.of(first, second));
        second.close();
        untilEachHas(6, List.of(first));
        int epoch = described().groupEpoch().orElseThrow();

        kafka.restart();
        send(kafka.producer(), "t", "a");
        assertThat(values(first, 1)).containsExactly("a");
        first.commitSync(Map.of(T0, new OffsetAndMetadata(7)));

        assertThat(described().groupEpoch()).contains(epoch);
        assertThat(described().groupState()).isEqualTo(GroupState.STABLE);
        assertThat(first.committed(Set.of(T0)).get(T0).offset()).isEqualTo(7);
        assertThat(faults).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(classes = {RangeAssignor.class, CooperativeStickyAssignor.class})
    void aRunningGroupChangesItsProtocolAndBack(Class<?> assignor) throws Exception {
        kafka.createTopic("t", 6);
        String strategy = "partition.assignment.strategy=" + assignor.getName();
        var old = member(strategy);
        untilEachHas(6, List.of(old));

        var modern = member(MODERN);
        untilEachHas(3, List.of(old, modern));
        var late = member(strategy);
        untilEachHas(2, List.of(old, modern, late));
        assertThat(described().members())
                .map(member -> member.upgraded().orElseThrow())
                .containsExactlyInAnyOrder(false, true, false);
        late.commitSync();

        modern.close();
        until(() -> {
            untilEachHas(3, List.of(old, late));
            return described().type() == GroupType.CLASSIC && described().groupState() == GroupState.STABLE;
        });

        assertThat(faults).isEmpty();
        kafka.restart();
        assertThat(described().type()).isEqualTo(GroupType.CLASSIC);
        assertThat(described().members()).hasSize(2);
    }

    @Test
    void aPatternFindsLaterTopicsAndABadOneIsRefused() throws Exception {
        kafka.createTopic("eu.a", 1);
        kafka.createTopic("old.eu.a", 1);
        var member = consumer(MODERN);
        member.subscribe(new SubscriptionPattern("eu\\.[a-z]{1,3}"));
        untilEachHas(1, List.of(member));
        send(kafka.producer(), "eu.b", "found");
        assertThat(values(member, 1)).containsExactly("found");
        kafka.admin().deleteTopics(List.of("eu.a")).all().get();
        untilEachHas(1, List.of(member));
        assertThat(member.assignment()).containsExactly(new TopicPartition("eu.b", 0));

        for (String pattern : List.of("eu(", "((a{1000}){1000}){1000}")) {
            var bad = consumer(MODERN);
            bad.subscribe(new SubscriptionPattern(pattern));
            assertThatThrownBy(() -> untilEachHas(1, List.of(bad))).isInstanceOf(InvalidRegularExpression.class);
        }
    }

    @Test
    void aStaticMemberGetsItsPartitionsBackAndItsDoubleIsRefused() throws Exception {
        kafka.createTopic("t", 2);
        var first = member(MODERN, "group.instance.id=one");
        var other = member(MODERN);
        untilEachHas(1, List.of(first, other));
        Set<TopicPartition> before = first.assignment();
        Optional<Integer> epoch = described().groupEpoch();
        assertThatThrownBy(() -> untilEachHas(1, List.of(member(MODERN, "group.instance.id=one"))))
                .isInstanceOf(UnreleasedInstanceIdException.class);

        first.close();
        var again = member(MODERN, "group.instance.id=one");
        untilEachHas(1, List.of(again, other));
        assertThat(again.assignment()).isEqualTo(before);
        assertThat(described().groupEpoch()).isEqualTo(epoch);

        again.close();
        kafka.admin()
                .removeMembersFromConsumerGroup(
                        "g", new RemoveMembersFromConsumerGroupOptions(List.of(new MemberToRemove("one"))))
                .all()
                .get();
        untilEachHas(2, List.of(other));
        assertThat(faults).isEmpty();
    }

    @Test
    void aTransactionCommitsOffsetsOnlyForPartitionsThatItsMemberStillHolds() throws Exception {
        kafka.createTopic("t", 2);
        var first = member(MODERN, "enable.auto.commit=false");
        untilEachHas(2, List.of(first));
        ConsumerGroupMetadata earlier = first.groupMetadata();
        var second = member(MODERN, "enable.auto.commit=false");
        untilEachHas(1, List.of(first, second));
        var producer = kafka.producer("transactional.id=tx");
        producer.initTransactions();
        producer.beginTransaction();

        producer.sendOffsetsToTransaction(
                Map.of(first.assignment().iterator().next(), new OffsetAndMetadata(0)), earlier);
        assertThatThrownBy(() -> producer.sendOffsetsToTransaction(
                        Map.of(second.assignment().iterator().next(), new OffsetAndMetadata(0)), earlier))
                .isInstanceOf(CommitFailedException.class);
    }
}
