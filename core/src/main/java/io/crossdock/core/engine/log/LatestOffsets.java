package io.crossdock.core.engine.log;

import io.crossdock.core.engine.memory.Heap;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;

/** The latest offset of each key, by 128 bits of its SHA-256, in a table of bounded size. One thread uses it. */
final class LatestOffsets {
    /** 24 MiB of table, or less in a small heap, where compaction then takes more passes. */
    private static final long MAX_SLOTS = Long.highestOneBit(Heap.idleBufferBytes() / 4);

    /** Two for the hash, and the offset plus one, so that zero marks a free slot. */
    private static final int LONGS_PER_SLOT = 3;

    private final MessageDigest digest;
    private long[] table = new long[1_024 * LONGS_PER_SLOT];
    private int keys;

    LatestOffsets() {
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }

    /** Returns false, and does nothing, once the table is full. */
    boolean put(ByteBuffer key, long offset) {
        if (keys >= slots() / 4 * 3) {
            if (slots() == MAX_SLOTS) {
                return false;
            }
            grow();
        }
        ByteBuffer hash = hash(key);
        store(hash.getLong(), hash.getLong(), offset + 1);
        return true;
    }

    /** Returns -1 for an unknown key. */
    long get(ByteBuffer key) {
        ByteBuffer hash = hash(key);
        return table[find(hash.getLong(), hash.getLong()) + 2] - 1;
    }

    private ByteBuffer hash(ByteBuffer key) {
        digest.update(key);
        return ByteBuffer.wrap(digest.digest());
    }

    private int slots() {
        return table.length / LONGS_PER_SLOT;
    }

    private int find(long high, long low) {
        int at = (int) (low & (slots() - 1)) * LONGS_PER_SLOT;
        while (table[at + 2] != 0 && (table[at] != high || table[at + 1] != low)) {
            at = (at + LONGS_PER_SLOT) % table.length;
        }
        return at;
    }

    private void store(long high, long low, long value) {
        int at = find(high, low);
        keys += table[at + 2] == 0 ? 1 : 0;
        table[at] = high;
        table[at + 1] = low;
        table[at + 2] = value;
    }

    private void grow() {
        long[] old = table;
        table = new long[old.length * 2];
        keys = 0;
        for (int at = 0; at < old.length; at += LONGS_PER_SLOT) {
            if (old[at + 2] != 0) {
                store(old[at], old[at + 1], old[at + 2]);
            }
        }
    }
}
