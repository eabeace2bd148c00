package io.crossdock.core.engine.queue.store;

/**
 * A message's id in its queue is its lane above a 48-bit sequence. Higher priorities have lower lanes, so ascending ids
 * are the order of delivery. Each 1,024 consecutive ids form a page.
 */
public final class Ids {
    public static final long NONE = -1;
    public static final int PAGE_BITS = 10;
    public static final int PAGE_SLOTS = 1 << PAGE_BITS;
    public static final int PAGE_WORDS = PAGE_SLOTS / Long.SIZE;
    static final int SEQUENCE_BITS = 48;
    public static final long SEQUENCE_MASK = (1L << SEQUENCE_BITS) - 1;

    private Ids() {}

    public static long sequence(long id) {
        return id & SEQUENCE_MASK;
    }

    public static int laneOfPriority(int priority) {
        return 255 - priority;
    }

    public static int lane(long id) {
        return (int) (id >>> SEQUENCE_BITS);
    }

    public static long firstInLane(int lane) {
        return (long) lane << SEQUENCE_BITS;
    }

    public static long page(long id) {
        return id >>> PAGE_BITS;
    }

    public static int slot(long id) {
        return (int) id & (PAGE_SLOTS - 1);
    }
}
