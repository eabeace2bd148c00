package io.crossdock.core.broker.diagnostics;

import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.TopicFilter;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How near a topic comes to a filter that does not match it.
 *
 * @param distance smaller is nearer
 * @param suggestion a topic that the filter matches, if one can be guessed
 */
public record Likeness(int distance, String why, @Nullable String suggestion) {
    private static final int LEVEL_COST = 5;
    private static final int OTHER_WORD_COST = 6;
    private static final int MAX_COST = 6;
    private static final int MAX_SPELT_CHARS = 100;

    /** An alignment of the filter's first levels with the topic's, with its last step. */
    private record Path(
            int cost,
            int literals,
            @Nullable Path before,
            @Nullable String level,
            @Nullable String why) {
        Path then(int more, int matched, @Nullable String nextLevel, @Nullable String nextWhy) {
            return new Path(cost + more, literals + matched, this, nextLevel, nextWhy);
        }
    }

    /** Null if they are too far apart for one to be a mistake for the other. */
    public static @Nullable Likeness of(TopicFilter filter, Topic topic) {
        if (filter.hides(topic)) {
            return new TopicFilter(filter.levels(), true).matches(topic)
                    ? new Likeness(LEVEL_COST, "a leading wildcard does not match a topic that starts with $", null)
                    : null;
        }
        String slashed = topic.name().replace('.', '/');
        if (filter.matches(Topic.of(slashed))) {
            return new Likeness(1, "the topic has dots where the filter has slashes", slashed);
        }
        String spelt = filter.toString();
        if (spelt.contains(".") && TopicFilter.parse(spelt.replace('.', '/')).matches(topic)) {
            return new Likeness(
                    1, "the filter has dots, which do not separate its levels", filter.hasWildcards() ? null : spelt);
        }
        Path best = align(
                filter.levels().stream()
                        .flatMap(level -> level.kind() == TopicFilter.Kind.ONE_OR_MORE
                                ? Stream.of(TopicFilter.Level.ONE, TopicFilter.Level.ZERO_OR_MORE)
                                : Stream.of(level))
                        .toList(),
                topic.levels());
        return best == null || (best.literals() == 0 && best.cost() >= LEVEL_COST) ? null : describe(best);
    }

    private static @Nullable Path align(List<TopicFilter.Level> filter, String[] names) {
        @Nullable Path[] row = new Path[names.length + 1];
        row[0] = new Path(0, 0, null, null, null);
        skipLevels(row, names, false);
        for (TopicFilter.Level level : filter) {
            boolean many = level.kind() == TopicFilter.Kind.ZERO_OR_MORE;
            @Nullable Path[] next = new Path[row.length];
            for (int i = 0; i < row.length; i++) {
                Path path = row[i];
                if (path != null) {
                    offer(next, i, many ? path : lacking(path, level));
                    if (!many && i < names.length) {
                        offer(next, i + 1, pair(path, level, names[i], i + 1));
                    }
                }
            }
            row = next;
            skipLevels(row, names, many);
        }
        return row[names.length];
    }

    private static void skipLevels(@Nullable Path[] row, String[] names, boolean free) {
        for (int i = 0; i < names.length; i++) {
            Path path = row[i];
            if (path != null && free) {
                offer(row, i + 1, path.then(0, 0, names[i], null));
            } else if (path != null && names[i].isEmpty()) {
                offer(row, i + 1, path.then(1, 0, null, "the topic has a slash too many"));
            } else if (path != null) {
                offer(
                        row,
                        i + 1,
                        path.then(LEVEL_COST, 0, null, "the filter has no level for " + Text.quote(names[i])));
            }
        }
    }

    private static Path lacking(Path path, TopicFilter.Level level) {
        return level.text().isEmpty()
                ? path.then(1, 0, "", "the filter has a slash more")
                : path.then(LEVEL_COST, 0, level.text(), "the topic has no level for " + Text.quote(level.text()));
    }

    private static Path pair(Path path, TopicFilter.Level level, String name, int number) {
        if (level.kind() == TopicFilter.Kind.ONE || level.text().equals(name)) {
            return path.then(0, level.kind() == TopicFilter.Kind.ONE ? 0 : 1, name, null);
        }
        int slips = slips(name, level.text());
        return path.then(
                slips < 0 ? OTHER_WORD_COST : 1 + slips,
                slips < 0 ? 0 : 1,
                level.text(),
                "level " + number + " is " + Text.quote(name) + ", and the filter has " + Text.quote(level.text()));
    }

    private static void offer(@Nullable Path[] row, int index, Path path) {
        Path known = row[index];
        if (path.cost() <= MAX_COST && (known == null || path.cost() < known.cost())) {
            row[index] = path;
        }
    }

    private static Likeness describe(Path last) {
        ArrayDeque<String> levels = new ArrayDeque<>();
        ArrayDeque<String> reasons = new ArrayDeque<>();
        for (Path path = last; path != null; path = path.before()) {
            Optional.ofNullable(path.level()).ifPresent(levels::addFirst);
            Optional.ofNullable(path.why()).ifPresent(reasons::addFirst);
        }
        // A level that is a different word may well be meant, so no topic is suggested for it.
        return new Likeness(
                last.cost(), String.join("; ", reasons), last.cost() >= LEVEL_COST ? null : String.join("/", levels));
    }

    /** The typing slips between two words, not counting case and outer spaces; -1 if they are different words. */
    public static int slips(String given, String wanted) {
        String one = given.strip().toLowerCase(Locale.ROOT);
        String other = wanted.strip().toLowerCase(Locale.ROOT);
        int longer = Math.max(one.length(), other.length());
        int allowed = longer < 3 ? 0 : longer < 7 ? 1 : 2;
        if (one.equals(other) || longer > MAX_SPELT_CHARS || Math.abs(one.length() - other.length()) > allowed) {
            return one.equals(other) ? 0 : -1;
        }
        int[][] cost = new int[one.length() + 1][other.length() + 1];
        for (int i = 0; i <= one.length(); i++) {
            for (int j = 0; j <= other.length(); j++) {
                cost[i][j] = i == 0 || j == 0
                        ? i + j
                        : Math.min(
                                Math.min(cost[i - 1][j], cost[i][j - 1]) + 1,
                                cost[i - 1][j - 1] + (one.charAt(i - 1) == other.charAt(j - 1) ? 0 : 1));
                if (i > 1
                        && j > 1
                        && one.charAt(i - 1) == other.charAt(j - 2)
                        && one.charAt(i - 2) == other.charAt(j - 1)) {
                    cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
                }
            }
        }
        int slips = cost[one.length()][other.length()];
        return slips <= allowed ? slips : -1;
    }
}
