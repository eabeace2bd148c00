package io.crossdock.core.engine.retained;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.write.Op;
import io.crossdock.core.sim.SimulatedNode;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RetainedMessagesTest {
    private final SimulatedNode node = new SimulatedNode();
    private final RetainedMessages index = new RetainedMessages();

    private void retain(String topic, Message.Builder message) {
        node.run(
                "q",
                new StoreCommand.Publish(
                        List.of(new Op.Retain(message.address(Topic.of(topic)).build(), 0))));
    }

    private RetainedPage read(String afterTopic, int memoryBytes) {
        return node.run("q", new StoreCommand.ReadRetained(TopicFilter.parse("r/#"), afterTopic, memoryBytes, 0));
    }

    @Test
    void pagesThatMemoryCutsShortMissAndRepeatNothing() {
        List<String> topics = IntStream.range(0, 7).mapToObj(i -> "r/" + i).toList();
        topics.forEach(topic -> retain(topic, SimulatedNode.message("topic://t", "x".repeat(1_000))));
        List<String> got = new ArrayList<>();
        for (String after = ""; after != null; ) {
            RetainedPage page = read(after, 2_500);
            assertThat(page.messages()).hasSizeBetween(1, 2);
            page.messages().forEach(message -> got.add(message.address().name()));
            after = page.lastTopic();
        }
        assertThat(got).isEqualTo(topics);
        assertThatThrownBy(() -> read("", 500)).hasFieldOrPropertyWithValue("reason", Reason.TOO_LARGE);
    }

    @Test
    void aSweepClearsWhatHasExpiredButNotWhatReplacedItMeanwhile() {
        index.apply(new RetainedChange.Retained(0, "stays", 0, null), 100, 10);
        index.apply(new RetainedChange.Retained(0, "expires", 5, null), 200, 10);
        index.apply(new RetainedChange.Retained(0, "replaced", 5, null), 300, 10);
        assertThat(index.someExpired(4)).isEmpty();
        List<RetainedChange> sweep = index.someExpired(5);
        index.apply(new RetainedChange.Retained(0, "replaced", 0, null), 400, 10);
        sweep.forEach(cleared -> index.apply(cleared, 500, 10));
        assertThat(Stream.of("stays", "expires", "replaced").filter(topic -> index.has(0, topic)))
                .containsExactly("stays", "replaced");
        assertThat(index.heapBytes(0))
                .isEqualTo(RetainedMessages.heapBytes("stays") + RetainedMessages.heapBytes("replaced"))
                .isPositive();
    }

    @Test
    void sweepsReachEveryTopicInSteps() {
        IntStream.range(0, 5_000).forEach(i -> index.apply(new RetainedChange.Retained(0, "r/" + i, 5, null), i, 1));
        List<RetainedChange> swept = new ArrayList<>(index.someExpired(5));
        assertThat(swept).hasSizeBetween(1, 4_999);
        swept.addAll(index.someExpired(5));
        assertThat(new HashSet<>(swept)).hasSize(5_000);
    }

    @Test
    void aLeadingWildcardPassesOverThePagesThatLackItsOtherLevels() {
        for (int i = 0; i < 100_000; i++) {
            String topic = "device-" + i + (i % 50_000 == 7 ? "/alarm" : "/status");
            index.apply(new RetainedChange.Retained(i % 50_000 == 7 ? 3 : i % 5, topic, 0, null), i, 1);
        }
        assertThat(stepsToFind("+/status", 20_000)).isGreaterThan(3);
        stepsToFind("+/alarm", 2);

        assertThat(stepsToFind("+/alarm", 2)).isOne();
        assertThat(stepsToFind("#/alarm", 2)).isOne();
        assertThat(stepsToFind("device-8/#", 1)).isOne();
        assertThat(stepsToFind("device-8/status", 1)).isOne();
        assertThat(stepsToFind("+/nothing", 0)).isOne();
    }

    private int stepsToFind(String filter, int expected) {
        List<RetainedMessages.Row> found = new ArrayList<>();
        int steps = 0;
        for (String after = ""; after != null; steps++) {
            after = index.search(3, TopicFilter.parse(filter), after, found::add);
        }
        assertThat(new HashSet<>(found)).hasSize(expected).hasSameSizeAs(found).allMatch(row -> row.namespace() == 3);
        return steps;
    }
}
