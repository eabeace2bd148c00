package io.crossdock.api;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A pattern over topics. Each adapter parses its own spelling into levels; {@link #parse} reads the broker's.
 *
 * @param matchesReserved whether a leading wildcard also matches topics that start with {@code $}
 */
public record TopicFilter(List<Level> levels, boolean matchesReserved) {
    /** What one level of a filter stands for. */
    public enum Kind {
        LITERAL,
        ONE,
        ZERO_OR_MORE,
        ONE_OR_MORE
    }

    /** A literal, or a wildcard with the text that the broker prints for it. */
    public record Level(Kind kind, String text) {
        public static final Level ONE = new Level(Kind.ONE, "+");
        public static final Level ZERO_OR_MORE = new Level(Kind.ZERO_OR_MORE, "#");
        public static final Level ONE_OR_MORE = new Level(Kind.ONE_OR_MORE, ">");

        public static Level literal(String text) {
            return new Level(Kind.LITERAL, text);
        }

        /** Reads {@code *}, {@code +}, {@code #} and {@code >} as wildcards. */
        public static Level parse(String text) {
            return switch (text) {
                case "*", "+" -> ONE;
                case "#" -> ZERO_OR_MORE;
                case ">" -> ONE_OR_MORE;
                default -> literal(text);
            };
        }
    }

    public TopicFilter {
        levels = List.copyOf(levels);
        if (levels.isEmpty() || levels.equals(List.of(Level.literal("")))) {
            throw Refusal.invalid("a topic filter cannot be empty");
        }
    }

    public static TopicFilter of(List<Level> levels) {
        return new TopicFilter(levels, false);
    }

    public static TopicFilter exactly(Topic topic) {
        return of(Arrays.stream(topic.levels()).map(Level::literal).toList());
    }

    /** Levels are split at {@code /}. A leading backslash makes a level literal, as in {@code \*}. */
    public static TopicFilter parse(String text) {
        return of(Arrays.stream(text.split("/", -1))
                .map(level -> level.startsWith("\\") ? Level.literal(level.substring(1)) : Level.parse(level))
                .toList());
    }

    public boolean hasWildcards() {
        return levels.stream().anyMatch(level -> level.kind() != Kind.LITERAL);
    }

    /** Whether the rule on {@code $} hides this topic from the filter. */
    public boolean hides(Topic topic) {
        return !matchesReserved
                && levels.get(0).kind() != Kind.LITERAL
                && topic.name().charAt(0) == '$';
    }

    public boolean matches(Topic topic) {
        if (hides(topic)) {
            return false;
        }
        String[] names = topic.levels();
        // reached[i]: the levels so far can match exactly the first i names.
        boolean[] reached = new boolean[names.length + 1];
        reached[0] = true;
        for (Level level : levels) {
            if (level.kind() != Kind.ZERO_OR_MORE) {
                for (int i = names.length; i > 0; i--) {
                    reached[i] = reached[i - 1]
                            && (level.kind() != Kind.LITERAL || level.text().equals(names[i - 1]));
                }
                reached[0] = false;
            }
            if (level.kind() == Kind.ZERO_OR_MORE || level.kind() == Kind.ONE_OR_MORE) {
                for (int i = 1; i <= names.length; i++) {
                    reached[i] |= reached[i - 1];
                }
            }
        }
        return reached[names.length];
    }

    /** The spelling that {@link #parse} reads. */
    @Override
    public String toString() {
        return levels.stream().map(TopicFilter::spell).collect(Collectors.joining("/"));
    }

    private static String spell(Level level) {
        boolean ambiguous = level.kind() == Kind.LITERAL
                && (level.text().startsWith("\\") || Level.parse(level.text()).kind() != Kind.LITERAL);
        return ambiguous ? "\\" + level.text() : level.text();
    }
}
