package io.crossdock.core.engine.queue;

import io.crossdock.api.TopicFilter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Keeps the filters that a shard tells the routers few, however many subscriptions they stand for. Many filters that differ
 * in one level, such as a topic for each device, become one with a wildcard there. The price is that the shard gets some
 * messages which none of its queues takes.
 */
final class FilterCover {
    private static final int MAX_SIBLINGS = 16;
    private static final int MAX_EXACT = 192;
    private static final int MAX_FILTERS = 256;

    private FilterCover() {}

    /** Whether the first matches every topic that the second does. It may answer false for rare kinds of filter. */
    static boolean covers(TopicFilter wide, TopicFilter narrow) {
        List<TopicFilter.Level> outer = wide.levels();
        List<TopicFilter.Level> inner = narrow.levels();
        if (outer.get(0).kind() != TopicFilter.Kind.LITERAL && !wide.matchesReserved() && reachesReserved(narrow)) {
            return false;
        }
        for (int i = 0; i < outer.size(); i++) {
            TopicFilter.Level level = outer.get(i);
            if (level.kind() == TopicFilter.Kind.ZERO_OR_MORE && i == outer.size() - 1) {
                return true;
            }
            if (i == inner.size()
                    || !(level.equals(inner.get(i))
                            || (level.kind() == TopicFilter.Kind.ONE
                                    && inner.get(i).kind() == TopicFilter.Kind.LITERAL))) {
                return false;
            }
        }
        return outer.size() == inner.size();
    }

    private static boolean reachesReserved(TopicFilter filter) {
        TopicFilter.Level first = filter.levels().get(0);
        return first.kind() == TopicFilter.Kind.LITERAL ? first.text().startsWith("$") : filter.matchesReserved();
    }

    /** Makes the filters cover one more. The values are crowds, as in {@link ShardInterests.Wanted}. */
    static void add(Map<TopicFilter, Integer> filters, TopicFilter filter, int crowd) {
        TopicFilter known = filters.keySet().stream()
                .filter(each -> covers(each, filter))
                .findFirst()
                .orElse(null);
        if (known != null) {
            filters.merge(known, crowd, Math::max);
            return;
        }
        TopicFilter added = widened(filter, filters.keySet());
        List<TopicFilter> covered =
                filters.keySet().stream().filter(each -> covers(added, each)).toList();
        filters.put(added, covered.stream().map(filters::remove).reduce(crowd, Math::max));
    }

    private static TopicFilter widened(TopicFilter filter, Set<TopicFilter> known) {
        List<TopicFilter.Level> levels = filter.levels();
        boolean reserved = reachesReserved(filter);
        for (int i = levels.size() - 1; i >= 0; i--) {
            List<TopicFilter.Level> open = new ArrayList<>(levels);
            if (open.set(i, TopicFilter.Level.ONE).kind() == TopicFilter.Kind.LITERAL) {
                TopicFilter wider = new TopicFilter(open, reserved);
                if (known.stream().filter(each -> covers(wider, each)).count() >= MAX_SIBLINGS) {
                    return wider;
                }
            }
        }
        if (known.size() < MAX_EXACT) {
            return filter;
        }
        return known.size() < MAX_FILTERS && levels.get(0).kind() == TopicFilter.Kind.LITERAL
                ? TopicFilter.of(List.of(levels.get(0), TopicFilter.Level.ZERO_OR_MORE))
                : new TopicFilter(List.of(TopicFilter.Level.ZERO_OR_MORE), reserved);
    }
}
