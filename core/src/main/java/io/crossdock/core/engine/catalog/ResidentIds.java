package io.crossdock.core.engine.catalog;

import io.crossdock.api.Digests;
import java.util.HexFormat;

/**
 * The ids of resident queues, which their shards give out. They lie above those of the catalog. From the top, one is a
 * number that its shard has not used before, that shard, and the slot of its name, by which it is found wherever it moves.
 * A generated queue has a digest of its name in place of the number and the shard, so that a sender need not ask for its id.
 */
public final class ResidentIds {
    private static final int FIELD_BITS = 10;
    private static final long FIRST = 1L << 41;

    private static final long FIRST_GENERATED = 1L << 61;

    private ResidentIds() {}

    public static boolean contains(long id) {
        return id >= FIRST;
    }

    /** An id above the highest that the shard has seen. */
    public static long after(long highest, int shard, int slot) {
        long number = (Math.max(highest, FIRST) >>> (2 * FIELD_BITS)) + 1;
        return (((number << FIELD_BITS) | shard) << FIELD_BITS) | slot;
    }

    public static boolean isGenerated(long id) {
        return id >= FIRST_GENERATED;
    }

    public static long ofGenerated(long namespace, String name, int slot) {
        long digest = HexFormat.fromHexDigitsToLong(Digests.fingerprint(Long.toString(namespace), name), 0, 16);
        return FIRST_GENERATED | ((digest << FIELD_BITS) & (FIRST_GENERATED - 1)) | slot;
    }

    public static int slotOf(long id) {
        return (int) id & ((1 << FIELD_BITS) - 1);
    }
}
