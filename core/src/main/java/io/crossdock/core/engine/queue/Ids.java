package io.crossdock.core.engine.queue;

/**
 * A message's id in its queue is its lane above a 48-bit sequence. Higher priorities have lower lanes, so ascending ids
 * are the order of delivery. Each 1,024 consecutive ids form a page.
 */
public final class Ids {
    static final long NONE = -1;
    static final int PAGE_BITS = 10;
    static final int PAGE_SLOTS = 1 << PAGE_BITS;
    static final int PAGE_WORDS = PAGE_SLOTS / Long.SIZE;
    static final int SEQUENCE_BITS = 48;
    static final long SEQUENCE_MASK = (1L << SEQUENCE_BITS) - 1;

    private Ids() {}

    public static long sequence(long id) {
        return id & SEQUENCE_MASK;
    }

    static int laneOfPriority(int priority) {
        return 255 - priority;
    }

    static int lane(long id) {
        return (int) (id >>> SEQUENCE_BITS);
    }

    static long firstInLane(int lane) {
        return (long) lane << SEQUENCE_BITS;
    }

    static long page(long id) {
        return id >>> PAGE_BITS;
    }

    static int slot(long id) {
        return (int) id & (PAGE_SLOTS - 1);
    }
}
