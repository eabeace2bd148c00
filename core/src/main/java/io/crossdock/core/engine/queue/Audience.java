package io.crossdock.core.engine.queue;

import io.crossdock.core.engine.catalog.QueuePolicy;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The resident queues that take one message.
 *
 * @param led those that have a leader, or need one to take it
 * @param idle the others, by the policy that they share
 */
public record Audience(long[] led, Map<QueuePolicy, long[]> idle) {
    static final Audience NOBODY = new Audience(new long[0], Map.of());

    boolean hasIdle(long id) {
        return idle.values().stream().anyMatch(ids -> Arrays.binarySearch(ids, id) >= 0);
    }

    /** The same with these queues, in ascending order, among the led ones and not among the idle. */
    Audience withLed(long[] more) {
        Map<QueuePolicy, long[]> rest = new LinkedHashMap<>();
        idle.forEach((policy, ids) -> rest.put(policy, without(ids, more)));
        Ids all = new Ids();
        Arrays.stream(led).forEach(all::add);
        Arrays.stream(more).forEach(all::add);
        return new Audience(all.toArray(), rest);
    }

    /** It copies whole runs, since the ids are many and the unwanted few. */
    private static long[] without(long[] ids, long[] unwanted) {
        int[] places = Arrays.stream(unwanted)
                .mapToInt(id -> Arrays.binarySearch(ids, id))
                .filter(place -> place >= 0)
                .toArray();
        if (places.length == 0) {
            return ids;
        }
        long[] kept = new long[ids.length - places.length];
        for (int run = 0, from = 0; run <= places.length; run++) {
            int to = run < places.length ? places[run] : ids.length;
            System.arraycopy(ids, from, kept, from - run, to - from);
            from = to + 1;
        }
        return kept;
    }

    /** Gathers ids, which may come twice and in any order. */
    static final class Ids {
        private long[] ids = new long[2];
        private int count;
        private boolean ascending = true;

        void add(long id) {
            if (count == ids.length) {
                ids = Arrays.copyOf(ids, 2 * count);
            }
            ascending &= count == 0 || ids[count - 1] < id;
            ids[count++] = id;
        }

        /** Each once, in ascending order. */
        long[] toArray() {
            if (!ascending) {
                Arrays.sort(ids, 0, count);
                int distinct = 1;
                for (int i = 1; i < count; i++) {
                    if (ids[i] != ids[distinct - 1]) {
                        ids[distinct++] = ids[i];
                    }
                }
                count = distinct;
            }
            return Arrays.copyOf(ids, count);
        }
    }
}
