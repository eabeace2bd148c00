package io.crossdock.core.engine.routing;

import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * The topics in a route cache, each with a signature of its levels. A filter can match only the topics whose signature has
 * all the bits of its literal levels, so finding them takes one pass over an array of numbers.
 */
final class CachedTopics {
    private final List<Topic> topics = new ArrayList<>();
    private long[] signatures = {};

    void add(Topic topic) {
        if (topics.size() == signatures.length) {
            signatures = Arrays.copyOf(signatures, Math.max(8, 2 * signatures.length));
        }
        for (String level : topic.levels()) {
            signatures[topics.size()] |= signature(level);
        }
        topics.add(topic);
    }

    /** A filter without wildcards gives its one topic, whether or not that is here. */
    void forEachMatch(TopicFilter filter, Consumer<Topic> action) {
        if (!filter.hasWildcards()) {
            action.accept(Topic.of(
                    filter.levels().stream().map(TopicFilter.Level::text).collect(Collectors.joining("/"))));
            return;
        }
        long wanted = filter.levels().stream()
                .filter(level -> level.kind() == TopicFilter.Kind.LITERAL)
                .mapToLong(level -> signature(level.text()))
                .reduce(0, (one, other) -> one | other);
        long[] all = signatures;
        for (int i = 0, count = topics.size(); i < count; i++) {
            if ((all[i] & wanted) == wanted && filter.matches(topics.get(i))) {
                action.accept(topics.get(i));
            }
        }
    }

    private static long signature(String level) {
        long mixed = (level.hashCode() + 1L) * 0x9e3779b97f4a7c15L;
        return 1L << (mixed >>> 58) | 1L << (mixed >>> 52) | 1L << (mixed >>> 46) | 1L << (mixed >>> 40);
    }
}
