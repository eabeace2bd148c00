package io.crossdock.core.engine.retained;

import io.crossdock.api.TopicFilter;
import java.util.function.Predicate;

/**
 * A Bloom filter of the levels of the topics in one page of the index. A search passes over each page that lacks one of its
 * filter's literal levels, wherever in the filter the wildcards are. It takes about five bytes for each topic.
 */
final class LevelSummary {
    private static final int WORDS = 128;

    private LevelSummary() {}

    static long[] empty() {
        return new long[WORDS];
    }

    static void add(long[] summary, String topic) {
        int hash = 0;
        for (int i = 0; i <= topic.length(); i++) {
            if (i < topic.length() && topic.charAt(i) != '/') {
                hash = 31 * hash + topic.charAt(i);
            } else {
                long mixed = mix(hash);
                summary[word(mixed)] |= bits(mixed);
                hash = 0;
            }
        }
    }

    static Predicate<long[]> mayMatch(TopicFilter filter) {
        long[] literals = filter.levels().stream()
                .filter(level -> level.kind() == TopicFilter.Kind.LITERAL)
                .mapToLong(level -> mix(level.text().hashCode()))
                .toArray();
        return summary -> {
            for (long mixed : literals) {
                if ((summary[word(mixed)] & bits(mixed)) != bits(mixed)) {
                    return false;
                }
            }
            return true;
        };
    }

    private static long mix(int hash) {
        long mixed = (hash + 1L) * 0x9e3779b97f4a7c15L;
        return (mixed ^ mixed >>> 32) * 0xbf58476d1ce4e5b9L;
    }

    private static int word(long mixed) {
        return (int) (mixed >>> 57);
    }

    private static long bits(long mixed) {
        return 1L << (mixed >>> 51) | 1L << (mixed >>> 45) | 1L << (mixed >>> 39) | 1L << (mixed >>> 33);
    }
}
