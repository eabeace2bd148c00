package io.crossdock.core.engine.memory;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.NamespaceSettings;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The memory of things that stay until someone removes them, for which it is no use to wait. Their sizes are estimates.
 *
 * <p>New definitions may take five eighths of it, and what the existing ones gather may take two more. The rest is kept for
 * connections, so that clients can still drain and delete. Whatever is found on the disk is loaded, whether or not it fits.
 */
public final class DefinitionPool extends Pool {
    private static final int LOAN_STEPS = 32;

    private final Map<Object, Long> storedByOwner = new ConcurrentHashMap<>();
    private final AtomicLong storedBytes = new AtomicLong();

    private final @Nullable DefinitionPool whole;

    /** The pools for traffic that lend to this one, with their full sizes. */
    private final Map<Pool, Long> lenders;

    private final long loanBytes;
    private volatile long lentSteps;

    /**
     * Once stored things have used up their part, each lender gives up to three quarters of itself. A fleet's broker thus trades
     * buffers, which only make its clients wait, for sessions.
     */
    DefinitionPool(long ownBytes, List<Pool> lenders) {
        super("definitions", MemorySettings.DEFINITIONS, ownBytes + loanOf(lenders));
        this.lenders = lenders.stream().collect(Collectors.toMap(pool -> pool, Pool::limitBytes));
        loanBytes = loanOf(lenders);
        whole = null;
    }

    private static long loanOf(List<Pool> lenders) {
        long sizeBytes = lenders.stream().mapToLong(Pool::limitBytes).sum() / 4 * 3;
        return sizeBytes - sizeBytes % (1 << 20);
    }

    /** The limit, less so many eighths of its own part. */
    private long limitLess(int eighths) {
        return loanBytes + (limitBytes() - loanBytes) / 8 * (8 - eighths);
    }

    private long stepsOwed() {
        return Math.max(
                0, Math.min(LOAN_STEPS, (storedBytes.get() + loanBytes - limitLess(3)) * LOAN_STEPS / loanBytes));
    }

    private synchronized void borrow() {
        lentSteps = stepsOwed();
        lenders.forEach((pool, fullBytes) -> pool.resize(fullBytes - fullBytes / 4 * 3 * lentSteps / LOAN_STEPS));
    }

    /** One namespace's part of the node's pool. What is charged here is charged there too, and must fit in both. */
    DefinitionPool(DefinitionPool whole) {
        super("definitions", NamespaceSettings.MAX_MEMORY, whole.limitBytes());
        this.whole = whole;
        lenders = Map.of();
        loanBytes = 0;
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
        long overBytes = Math.max(0, storedBytes.get() - limitLess(1));
        if (sizeBytes > 0
                && usedBytes() + sizeBytes
                        > limitBytes() - loanBytes * (LOAN_STEPS - lentSteps) / LOAN_STEPS + overBytes) {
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
        if (loanBytes > 0 && stepsOwed() != lentSteps) {
            borrow();
        }
        if (whole != null) {
            whole.setStored(owner, sizeBytes);
        }
    }

    /** Why a new definition or retained topic cannot be stored, or null if it can. */
    public @Nullable Refusal checkNew(String what, long sizeBytes) {
        if (storedBytes.get() + sizeBytes > limitLess(3) || sizeBytes > freeBytes()) {
            return full(what);
        }
        return whole == null ? null : whole.checkNew(what, sizeBytes);
    }

    /** Whether what exists may gather no more, such as the keys of a last-value queue. */
    public boolean isExhausted() {
        return storedBytes.get() > limitLess(1) || (whole != null && whole.isExhausted());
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
