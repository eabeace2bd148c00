package io.crossdock.core.engine.routing;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class TopicTreeTest {
    private static String randomLevels(Random random, String... choices) {
        return random.ints(1 + random.nextInt(5), 0, choices.length)
                .mapToObj(i -> choices[i])
                .collect(Collectors.joining("/"));
    }

    /** The plain recursive definition of matching. */
    private static boolean matches(List<String> filter, List<String> topic) {
        if (filter.isEmpty()) {
            return topic.isEmpty();
        }
        List<String> rest = filter.subList(1, filter.size());
        int fewest = filter.get(0).equals("#") ? 0 : 1;
        int most = "#>".contains(filter.get(0)) ? topic.size() : Math.min(1, topic.size());
        boolean fits = "#>+".contains(filter.get(0))
                || (!topic.isEmpty() && topic.get(0).equals(filter.get(0)));
        return fits
                && IntStream.rangeClosed(fewest, most)
                        .anyMatch(taken -> matches(rest, topic.subList(taken, topic.size())));
    }

    @Test
    void theTreeAndTheFilterAgreeWithTheDefinitionWhileFiltersComeAndGo() {
        Random random = new Random(1);
        TopicTree<String> tree = new TopicTree<>();
        Set<String> filters = new HashSet<>();
        for (int step = 0; step < 1_000; step++) {
            String changed = randomLevels(random, "a", "b", "+", "#", ">");
            if (filters.add(changed)) {
                tree.add(TopicFilter.parse(changed), changed);
            } else {
                filters.remove(changed);
                tree.remove(TopicFilter.parse(changed), changed);
            }
            Topic topic = Topic.of(randomLevels(random, "a", "b", "c"));
            List<String> expected = filters.stream()
                    .filter(filter -> matches(List.of(filter.split("/", -1)), List.of(topic.levels())))
                    .sorted()
                    .toList();
            assertThat(tree.match(topic).stream().sorted().toList()).isEqualTo(expected);
            assertThat(TopicFilter.parse(changed).matches(topic))
                    .isEqualTo(matches(List.of(changed.split("/", -1)), List.of(topic.levels())));
        }
    }

    @Test
    void manyWildcardsOnADeepTopicFinish() {
        TopicTree<String> tree = new TopicTree<>();
        tree.add(TopicFilter.parse("#/a/".repeat(120) + "b"), "found");
        assertThat(tree.match(Topic.of("a/".repeat(255) + "c"))).isEmpty();
        assertThat(tree.match(Topic.of("a/".repeat(255) + "b"))).containsExactly("found");
    }

    @Test
    void literalsThatLookLikeWildcardsSurviveSpelling() {
        TopicFilter filter = TopicFilter.exactly(Topic.of("*/>/\\x//#"));
        assertThat(TopicFilter.parse(filter.toString())).isEqualTo(filter);
    }
}
