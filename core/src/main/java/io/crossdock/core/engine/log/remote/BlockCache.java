package io.crossdock.core.engine.log.remote;

import static java.util.Objects.requireNonNull;

import io.crossdock.core.engine.log.store.SegmentObject;
import java.io.IOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Parts of objects, up to a size that includes the loads under way. Nobody waits here: a part that is absent begins to load,
 * and its reader comes back. A part is safe for a moment after it was loaded or used, so that readers who together want more
 * than fits take turns, rather than evict each other's parts unread. Any thread may call it.
 */
final class BlockCache {
    private static final long UNREAD_SAFE_MILLIS = 1_000;
    private static final long USED_SAFE_MILLIS = 20;

    /** How long a failed load is the answer, before it is tried again. */
    private static final long FAILURE_MILLIS = 1_000;

    private static final long MAX_PART_BYTES = 4 << 20;

    /** A position of -1 stands for the object's index. */
    record Key(String object, long position) {}

    private static final class Entry {
        final long sizeBytes;

        @Nullable
        Object value;

        @Nullable
        IOException failure;

        /** Zero until somebody has looked at it since it was loaded, as the loading thread has no clock. */
        long safeUntilMillis;

        /** When a reader last asked for it in vain. A failure is news only to one who was waiting. */
        long missedAtMillis;

        Entry(long sizeBytes) {
            this.sizeBytes = sizeBytes;
        }

        boolean isSafe(long nowMillis) {
            if (value == null && failure == null) {
                return true;
            } else if (safeUntilMillis == 0) {
                safeUntilMillis = nowMillis + UNREAD_SAFE_MILLIS;
            }
            return nowMillis < safeUntilMillis;
        }
    }

    /** How much of a segment one request loads. */
    final int partBytes;

    private final long maxBytes;
    private final Executor downloads;
    private final Map<Key, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);
    private long sizeBytes;

    BlockCache(long maxBytes, Executor downloads) {
        this.maxBytes = maxBytes;
        this.downloads = downloads;
        partBytes = (int) Math.max(1, Math.min(MAX_PART_BYTES, maxBytes / 32) / SegmentObject.BLOCK_BYTES)
                * SegmentObject.BLOCK_BYTES;
    }

    /** Throws {@link NotLoaded}, or the failure of the last load. */
    synchronized Object get(Key key, long weightBytes, long nowMillis, Callable<Object> loader) throws IOException {
        Entry entry = entries.get(key);
        if (entry != null && entry.value != null) {
            entry.safeUntilMillis = nowMillis + USED_SAFE_MILLIS;
            return entry.value;
        } else if (entry != null && entry.failure != null) {
            IOException failure = entry.failure;
            if (nowMillis - entry.missedAtMillis < FAILURE_MILLIS) {
                throw failure;
            }
            sizeBytes -= requireNonNull(entries.remove(key)).sizeBytes;
        }
        load(key, weightBytes, maxBytes, nowMillis, loader);
        Optional.ofNullable(entries.get(key)).ifPresent(loading -> loading.missedAtMillis = nowMillis);
        throw new NotLoaded();
    }

    /** Leaves a quarter of the cache to the parts that readers need now. Returns the part if it is here. */
    synchronized @Nullable Object prefetch(Key key, long weightBytes, long nowMillis, Callable<Object> loader) {
        Entry entry = entries.get(key);
        load(key, weightBytes, maxBytes / 4 * 3, nowMillis, loader);
        return entry == null ? null : entry.value;
    }

    private void load(Key key, long weightBytes, long limitBytes, long nowMillis, Callable<Object> loader) {
        if (entries.containsKey(key) || !makeRoom(limitBytes - weightBytes, nowMillis)) {
            return;
        }
        Entry entry = new Entry(weightBytes);
        entries.put(key, entry);
        sizeBytes += weightBytes;
        downloads.execute(() -> {
            try {
                loaded(entry, loader.call(), null);
            } catch (Exception | OutOfMemoryError e) {
                loaded(
                        entry,
                        null,
                        e instanceof IOException known
                                ? known
                                : new IOException("cannot read " + key.object() + ": " + e.getMessage(), e));
            }
        });
    }

    private boolean makeRoom(long allowedBytes, long nowMillis) {
        for (Iterator<Entry> oldest = entries.values().iterator(); sizeBytes > allowedBytes && oldest.hasNext(); ) {
            Entry entry = oldest.next();
            if (!entry.isSafe(nowMillis)) {
                oldest.remove();
                sizeBytes -= entry.sizeBytes;
            }
        }
        return sizeBytes <= Math.max(0, allowedBytes);
    }

    private synchronized void loaded(Entry entry, @Nullable Object value, @Nullable IOException failure) {
        entry.value = value;
        entry.failure = failure;
    }
}
