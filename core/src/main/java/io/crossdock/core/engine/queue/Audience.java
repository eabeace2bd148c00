package io.crossdock.core.engine.queue;

import io.crossdock.core.engine.catalog.QueuePolicy;
import java.util.Arrays;
import java.util.Map;

/**
 * The resident queues that take one message.
 *
 * @param led those that have a leader, or need one to take it
 * @param idle the others, by the policy that they share
 */
public record Audience(long[] led, Map<QueuePolicy, long[]> idle) {
    static final Audience NOBODY = new Audience(new long[0], Map.of());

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
