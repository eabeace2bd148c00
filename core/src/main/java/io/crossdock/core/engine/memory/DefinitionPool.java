package io.crossdock.core.engine.memory;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.NamespaceSettings;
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

    private final @Nullable DefinitionPool whole;

    DefinitionPool(long limitBytes) {
        super("definitions", MemorySettings.DEFINITIONS, limitBytes);
        whole = null;
    }

    /** One namespace's part of the node's pool. What is charged here is charged there too, and must fit in both. */
    DefinitionPool(DefinitionPool whole) {
        super("definitions", NamespaceSettings.MAX_MEMORY, whole.limitBytes());
        this.whole = whole;
    }

    @Override
    public void add(long sizeBytes) {
        super.add(sizeBytes);
        if (whole != null) {
            whole.add(sizeBytes);
        }
    }

    /** Charges something that ends with its connection, or throws a refusal that names it. */
    public void take(String what, long sizeBytes) {
        long overBytes = Math.max(0, storedBytes.get() - limitBytes() / 8 * 7);
        if (sizeBytes > 0 && usedBytes() + sizeBytes > limitBytes() + overBytes) {
            throw full(what);
        }
        if (whole != null) {
            whole.take(what, sizeBytes);
        }
        super.add(sizeBytes);
    }

    /** Sets what one owner, such as a shard, holds of stored things. Each owner calls it from one thread at a time. */
    public void setStored(Object owner, long sizeBytes) {
        Long before = sizeBytes == 0 ? storedByOwner.remove(owner) : storedByOwner.put(owner, sizeBytes);
        long moreBytes = sizeBytes - (before == null ? 0 : before);
        storedBytes.addAndGet(moreBytes);
        super.add(moreBytes);
        if (whole != null) {
            whole.setStored(owner, sizeBytes);
        }
    }

    /** Why a new definition or retained topic cannot be stored, or null if it can. */
    public @Nullable Refusal checkNew(String what, long sizeBytes) {
        if (storedBytes.get() + sizeBytes > limitBytes() / 8 * 5 || sizeBytes > freeBytes()) {
            return full(what);
        }
        return whole == null ? null : whole.checkNew(what, sizeBytes);
    }

    /** Whether what exists may gather no more, such as the keys of a last-value queue. */
    public boolean isExhausted() {
        return storedBytes.get() > limitBytes() / 8 * 7 || (whole != null && whole.isExhausted());
    }

    public Refusal full(String what) {
        if (whole != null && whole.isExhausted()) {
            return whole.full(what);
        }
        return new Refusal(
                Reason.FULL,
                "there is no memory for another " + what + " within " + limitName()
                        + "; delete what is unused, or "
                        + (whole == null ? "give the broker a larger heap" : "have the namespace's quota raised"));
    }
}
