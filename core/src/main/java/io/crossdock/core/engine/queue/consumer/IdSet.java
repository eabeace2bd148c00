package io.crossdock.core.engine.queue.consumer;

import io.crossdock.core.engine.queue.store.Ids;
import java.util.HashMap;
import java.util.Map;

/** A set of message ids, as a bitmap for each page. */
public final class IdSet {
    private static final long[] EMPTY = new long[Ids.PAGE_WORDS + 1];

    /** The element after the words counts the bits. */
    private final Map<Long, long[]> pages = new HashMap<>();

    private long lastNumber = -1;
    private long[] lastBits = EMPTY;
    private long size;

    public long size() {
        return size;
    }

    /** The page's bitmap, which the caller must not change. */
    public long[] bits(long page) {
        if (page != lastNumber) {
            lastBits = size == 0 ? EMPTY : pages.getOrDefault(page, EMPTY);
            lastNumber = page;
        }
        return lastBits;
    }

    public boolean contains(long id) {
        return (bits(Ids.page(id))[Ids.slot(id) / Long.SIZE] & (1L << id)) != 0;
    }

    public boolean add(long id) {
        if (contains(id)) {
            return false;
        }
        if (lastBits[Ids.PAGE_WORDS] == 0) {
            lastBits = EMPTY.clone();
            pages.put(lastNumber, lastBits);
        }
        lastBits[Ids.slot(id) / Long.SIZE] |= 1L << id;
        lastBits[Ids.PAGE_WORDS]++;
        size++;
        return true;
    }

    public boolean remove(long id) {
        if (size == 0 || !contains(id)) {
            return false;
        }
        lastBits[Ids.slot(id) / Long.SIZE] &= ~(1L << id);
        size--;
        if (--lastBits[Ids.PAGE_WORDS] == 0) {
            pages.remove(lastNumber);
            lastBits = EMPTY;
        }
        return true;
    }

    void clear() {
        pages.clear();
        lastBits = EMPTY;
        size = 0;
    }
}
