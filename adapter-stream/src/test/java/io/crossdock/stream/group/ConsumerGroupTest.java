package io.crossdock.stream.group;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Settings;
import io.crossdock.stream.assignment.PartitionKey;
import io.crossdock.stream.assignment.TopicShape;
import io.crossdock.stream.config.GroupConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.apache.kafka.common.errors.FencedMemberEpochException;
import org.apache.kafka.common.errors.UnknownMemberIdException;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.junit.jupiter.api.Test;

/** The state machine alone, under a clock that the test moves. */
class ConsumerGroupTest implements ModernGroup.Context {
    private static final int REBALANCE_MILLIS = 10_000;
    private static final GroupConfig CONFIG = GroupConfig.defaults(Settings.NONE);

    private final Map<String, TopicShape> topics =
            new HashMap<>(Map.of("a", new TopicShape("a", 1, 7), "b", new TopicShape("b", 2, 4)));
    private final Map<String, byte[]> stored = new HashMap<>();
    private ConsumerGroup group = new ConsumerGroup("g", this);
    private long clockMillis = 1;

    private final class Reader {
        final String id;
        List<String> names;
        int epoch;
        Set<PartitionKey> owned = Set.of();
        Set<PartitionKey> told = Set.of();

        Reader(String id, String... names) {
            this.id = id;
            this.names = List.of(names);
        }

        ModernGroup.Beat ask() {
            var request = new ConsumerGroupHeartbeatRequestData()
                    .setMemberId(id)
                    .setMemberEpoch(epoch)
                    .setRebalanceTimeoutMs(REBALANCE_MILLIS)
                    .setSubscribedTopicNames(names)
                    .setTopicPartitions(List.of());
            ModernGroup.Beat beat =
                    group.heartbeat(request, new Group.Caller("", ""), new ConsumerGroup.Report(owned, null));
            store();
            return beat;
        }

        void beat() {
            ModernGroup.Beat beat = ask();
            epoch = beat.epoch();
            told = beat.assignment();
        }

        void settle() {
            beat();
            owned = told;
        }
    }

    @Override
    public long nowMillis() {
        return clockMillis;
    }

    @Override
    public long steadyMillis() {
        return clockMillis;
    }

    @Override
    public TopicShape topic(String name) {
        return topics.get(name);
    }

    @Override
    public GroupConfig config(String id) {
        return CONFIG;
    }

    private void store() {
        group.takeRecords().forEach(record -> stored.compute(record.key(), (key, old) -> record.value()));
    }

    private void pass(long millis) {
        clockMillis += millis;
        group.tick();
        store();
    }

    private void failOver() {
        group = new ConsumerGroup("g", this);
        group.restore(stored);
    }

    @Test
    void aMemberThatKeepsItsPartitionsOrFallsSilentIsRemoved() {
        Reader stubborn = new Reader("stubborn", "b");
        Reader waiting = new Reader("waiting", "b");
        stubborn.settle();
        waiting.settle();
        stubborn.beat();
        failOver();
        pass(REBALANCE_MILLIS);
        waiting.settle();
        assertThat(waiting.owned).isEmpty();

        pass(1);
        waiting.settle();
        assertThat(waiting.owned).hasSize(4);
        assertThatThrownBy(stubborn::beat).isInstanceOf(UnknownMemberIdException.class);

        pass(CONFIG.consumerSessionMillis() + 1);
        assertThat(group.stateName()).isEqualTo("Empty");
        assertThat(stored).containsOnlyKeys("consumer");
    }

    @Test
    void noPartitionHasTwoOwnersThroughLostAnswersAndFailovers() {
        for (int seed = 0; seed < 100; seed++) {
            Random random = new Random(seed);
            stored.clear();
            group = new ConsumerGroup("g", this);
            List<Reader> readers = new ArrayList<>(List.of(new Reader("first", "a", "b")));
            readers.get(0).settle();
            for (int step = 0; step < 150; step++) {
                takeStep(random, readers, "m" + step);
                assertThat(readers.stream().flatMap(reader -> reader.owned.stream()))
                        .as("seed %d", seed)
                        .doesNotHaveDuplicates();
            }
            for (int round = 0; round < 6; round++) {
                readers.forEach(reader -> fenced(reader, reader::settle));
            }
            assertThat(group.stateName()).as("seed %d", seed).isEqualTo("Stable");
            assertThat(readers.stream().flatMap(reader -> reader.owned.stream()))
                    .containsExactlyInAnyOrderElementsOf(group.topics().values().stream()
                            .flatMap(topic -> topic.keys().stream())
                            .toList());
        }
    }

    private void takeStep(Random random, List<Reader> readers, String newId) {
        Reader reader = readers.get(random.nextInt(readers.size()));
        switch (random.nextInt(14)) {
            case 0 -> readers.add(new Reader(newId, "a"));
            case 1 -> reader.names = random.nextBoolean() ? List.of("a", "b") : List.of("b");
            case 2 -> failOver();
            case 3 -> topics.put("b", new TopicShape("b", 2 + random.nextInt(1_000), 4));
            case 4 -> {
                if (readers.size() > 1 && reader.epoch > 0) {
                    reader.epoch = ModernGroup.LEAVING;
                    reader.ask();
                    readers.remove(reader);
                }
            }
            case 5 ->
                fenced(reader, () -> {
                    // The answer is lost, and so the member takes no step until it has asked again.
                    reader.ask();
                    reader.beat();
                });
            case 6, 7 -> fenced(reader, reader::beat);
            default -> fenced(reader, reader::settle);
        }
    }

    private static void fenced(Reader reader, Runnable step) {
        try {
            step.run();
        } catch (FencedMemberEpochException fenced) {
            reader.epoch = ModernGroup.JOINING;
            reader.owned = Set.of();
        }
    }
}
