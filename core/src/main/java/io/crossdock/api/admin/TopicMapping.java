package io.crossdock.api.admin;

import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Renames the topics that one filter matches, by putting another filter's leading levels in place of its own. */
public record TopicMapping(TopicFilter source, TopicFilter target) {
    public TopicMapping reversed() {
        return new TopicMapping(target, source);
    }

    /** Whether the two filters differ only before their first wildcards. */
    boolean keepsWildcards() {
        return after(source, literals(source)).equals(after(target, literals(target)));
    }

    /** Null unless the source matches the topic, and something is left of its name. */
    public @Nullable Topic map(Topic topic) {
        if (!source.matches(topic)) {
            return null;
        }
        String name = Stream.concat(
                        start().map(TopicFilter.Level::text),
                        Stream.of(topic.levels()).skip(literals(source)))
                .collect(Collectors.joining("/"));
        return name.isEmpty() || name.startsWith("$") ? null : Topic.of(name);
    }

    /** A filter that matches at least the new names of all that this one matches. Null if there are none. */
    public @Nullable TopicFilter map(TopicFilter filter) {
        int count = literals(source);
        for (int i = 0; i < count; i++) {
            if (i == filter.levels().size()) {
                return null;
            }
            TopicFilter.Level level = filter.levels().get(i);
            if (level.kind() == TopicFilter.Kind.LITERAL
                    && !level.equals(source.levels().get(i))) {
                return null;
            } else if (level.kind() != TopicFilter.Kind.LITERAL && level.kind() != TopicFilter.Kind.ONE) {
                return target;
            }
        }
        List<TopicFilter.Level> levels =
                Stream.concat(start(), after(filter, count).stream()).toList();
        return levels.isEmpty() || levels.equals(List.of(TopicFilter.Level.literal("")))
                ? null
                : TopicFilter.of(levels);
    }

    private Stream<TopicFilter.Level> start() {
        return target.levels().stream().limit(literals(target));
    }

    private static int literals(TopicFilter filter) {
        int count = 0;
        while (count < filter.levels().size() && filter.levels().get(count).kind() == TopicFilter.Kind.LITERAL) {
            count++;
        }
        return count;
    }

    private static List<TopicFilter.Level> after(TopicFilter filter, int count) {
        return filter.levels().subList(count, filter.levels().size());
    }
}
