package io.crossdock.core.engine.memory;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * The memory of things that stay until someone removes them, for which it is no use to wait. Their sizes are estimates.
 *
 * <p>New definitions may take five eighths of it, and what the existing ones gather may take two more. The rest is kept for
 * connections, so that clients can still drain and delete. Whatever is found on the disk is loaded, whether or not it fits.
 */
public final class DefinitionPool extends Pool {
    private final Map<Object, Long> storedByOwner = new ConcurrentHashMap<>();
    private final AtomicLong storedBytes = new AtomicLong();

    DefinitionPool(long limitBytes) {
        super("definitions", MemorySettings.DEFINITIONS, limitBytes);
    }

    /** Charges something that ends with its connection, or throws a refusal that names it. */
    public void take(String what, long sizeBytes) {
        long overBytes = Math.max(0, storedBytes.get() - limitBytes() / 8 * 7);
        if (sizeBytes > 0 && usedBytes() + sizeBytes > limitBytes() + overBytes) {
            throw full(what);
        }
        add(sizeBytes);
    }

    /** Sets what one owner, such as a shard, holds of stored things. Each owner calls it from one thread at a time. */
    public void setStored(Object owner, long sizeBytes) {
        Long before = sizeBytes == 0 ? storedByOwner.remove(owner) : storedByOwner.put(owner, sizeBytes);
        long moreBytes = sizeBytes - (before == null ? 0 : before);
        storedBytes.addAndGet(moreBytes);
        add(moreBytes);
    }

    /** Why a new definition or retained topic cannot be stored, or null if it can. */
    public @Nullable Refusal checkNew(String what, long sizeBytes) {
        return storedBytes.get() + sizeBytes > limitBytes() / 8 * 5 || sizeBytes > freeBytes() ? full(what) : null;
    }

    /** Whether what exists may gather no more, such as the keys of a last-value queue. */
    public boolean isExhausted() {
        return storedBytes.get() > limitBytes() / 8 * 7;
    }

    public Refusal full(String what) {
        return new Refusal(
                Reason.FULL,
                "there is no memory for another " + what + " within " + limitName()
                        + "; delete what is unused, or give the broker a larger heap");
    }
}
