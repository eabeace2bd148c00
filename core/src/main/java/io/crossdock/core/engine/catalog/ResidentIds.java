package io.crossdock.core.engine.catalog;

/**
 * The ids of resident queues, which their shards give out. They lie above those of the catalog. From the top, one is a
 * number that its shard has not used before, that shard, and the slot of its name, by which it is found wherever it moves.
 */
public final class ResidentIds {
    private static final int FIELD_BITS = 10;
    private static final long FIRST = 1L << 41;

    private ResidentIds() {}

    public static boolean contains(long id) {
        return id >= FIRST;
    }

    /** An id above the highest that the shard has seen. */
    public static long after(long highest, int shard, int slot) {
        long number = (Math.max(highest, FIRST) >>> (2 * FIELD_BITS)) + 1;
        return (((number << FIELD_BITS) | shard) << FIELD_BITS) | slot;
    }

    public static int slotOf(long id) {
        return (int) id & ((1 << FIELD_BITS) - 1);
    }
}
