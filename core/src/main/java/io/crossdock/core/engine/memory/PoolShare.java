package io.crossdock.core.engine.memory;

import static io.crossdock.core.engine.memory.FairPool.FREE_BYTES;

import io.crossdock.api.Loop;
import io.crossdock.api.Quantities;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What one client holds of a {@link FairPool}. Only the client's loop changes it. The pool reads it from other loops,
 * and may then see figures that are a moment old, which the next review corrects.
 */
abstract class PoolShare {
    /** The pool hears of changes in steps of this size, so that small messages cost no atomic operation each. */
    private static final int STEP_BYTES = 4 << 10;

    final ClientMemory account;
    final FairPool pool;
    /** Its namespace's pool, which it must pass before the node's. */
    @Nullable
    FairPool quota;

    /** Whether the client has had the one message that its turn allows. */
    volatile boolean hasUsedTurn;

    private long ownBytes;
    private long chargedBytes;
    private long sharedBytes;
    private long turnStartBytes;
    private long movedBytes;
    private volatile long progressMillis;
    private boolean listed;
    private Runnable beforeStallCheck = () -> {};

    PoolShare(ClientMemory account, FairPool pool) {
        this.account = account;
        this.pool = pool;
    }

    /** The bytes that come back by themselves, without the client being given more. */
    abstract long drainingBytes();

    /** Whether only something outside the broker can make it give its memory back. */
    abstract boolean dependsOnClient();

    /** What the client is failing to do, as in "it read nothing". */
    abstract String failure();

    final void setQuota(@Nullable FairPool next) {
        if (quota != null) {
            quota.holders.remove(this);
            quota.endTurn(this);
            quota.add(-chargedBytes);
        }
        quota = next;
        if (next != null) {
            next.add(chargedBytes);
        }
        if (next != null && listed) {
            next.holders.add(this);
        }
    }

    final boolean quotaAllows(long sizeBytes) {
        return quota == null || quota.allows(this, sizeBytes);
    }

    final boolean allows(long sizeBytes) {
        return quotaAllows(sizeBytes) && pool.allows(this, sizeBytes);
    }

    /** Whether buffers and reads should be kept small. */
    public final boolean isShort() {
        return pool.isShort() || (quota != null && quota.isShort());
    }

    /** Call it when the client has had one message, which uses up any turn that it holds. */
    final void useTurn() {
        if (pool.hasTurn(this) || (quota != null && quota.hasTurn(this))) {
            hasUsedTurn = true;
            reviewSoon();
        }
    }

    final void reviewSoon() {
        pool.reviewSoon();
        if (quota != null) {
            quota.reviewSoon();
        }
    }

    final Loop loop() {
        return account.loop;
    }

    final long heldBytes() {
        return ownBytes + sharedBytes;
    }

    /** The bytes that the client holds, without the bodies that it shares with others. */
    final long ownBytes() {
        return ownBytes;
    }

    final void add(long sizeBytes) {
        ownBytes += sizeBytes;
        long pendingBytes = ownBytes - chargedBytes;
        if (Math.abs(pendingBytes) >= STEP_BYTES || (ownBytes == 0 && pendingBytes != 0)) {
            chargedBytes = ownBytes;
            pool.add(pendingBytes);
            if (quota != null) {
                quota.add(pendingBytes);
            }
        }
        changed(sizeBytes);
    }

    /** Takes over bytes that the node's pool has counted already. */
    final void adopt(long sizeBytes) {
        if (quota != null) {
            quota.add(sizeBytes);
        }
        ownBytes += sizeBytes;
        chargedBytes += sizeBytes;
        changed(sizeBytes);
    }

    final void addShared(long sizeBytes) {
        sharedBytes += sizeBytes;
        changed(sizeBytes);
    }

    private void changed(long sizeBytes) {
        boolean large = heldBytes() > FREE_BYTES;
        if (large != listed) {
            listed = large;
            if (large) {
                restartClock();
            }
            list(pool);
            list(quota);
        }
        if (sizeBytes < 0 && heldBytes() <= turnStartBytes) {
            endTurn(pool);
            endTurn(quota);
        } else if (sizeBytes > 0
                && large
                && pool.isOverdrawn()
                && dependsOnClient()
                && !pool.hasTurn(this)
                && !account.isJob()) {
            account.evict(reason(pool, "the broker could not make it wait"));
        }
    }

    private void list(@Nullable FairPool in) {
        if (in != null && listed) {
            in.holders.add(this);
        } else if (in != null) {
            in.holders.remove(this);
        }
    }

    final void endTurn(@Nullable FairPool in) {
        if (in != null && in.hasTurn(this)) {
            in.endTurn(this);
        }
    }

    final void beginTurn() {
        turnStartBytes = Math.max(FREE_BYTES, heldBytes());
        hasUsedTurn = false;
    }

    /** Reports bytes that the client has sent or read. A trickle does not count as progress. */
    public final void moved(long sizeBytes) {
        movedBytes += sizeBytes;
        if (movedBytes >= FREE_BYTES) {
            restartClock();
        }
    }

    /** Reports progress that is noticed only now, and that ended this long ago. */
    public final void movedEarlier(long sizeBytes, long agoMillis) {
        if (sizeBytes >= FREE_BYTES) {
            progressMillis = Math.max(progressMillis, loop().steadyMillis() - agoMillis);
        }
    }

    /** The task runs before the client is disconnected as stalled, and may report progress. */
    public final void beforeStallCheck(Runnable task) {
        beforeStallCheck = task;
    }

    final void restartClock() {
        movedBytes = 0;
        progressMillis = loop().steadyMillis();
    }

    final boolean isStalled(long nowMillis, long patienceMillis) {
        return account.isEvictable()
                && dependsOnClient()
                && nowMillis - progressMillis >= Math.max(patienceMillis, account.jobPatienceMillis);
    }

    /** Any thread may call it. The client's own loop decides, after it has checked the socket. */
    final void evictIfStalled(FairPool full, long patienceMillis, String duration) {
        loop().execute(() -> loop().schedule(1, () -> {
            beforeStallCheck.run();
            if (isStalled(loop().steadyMillis(), patienceMillis)) {
                account.evict(reason(
                        full,
                        account.isJob()
                                ? "passed none of it on for "
                                        + Quantities.duration(Duration.ofMillis(account.jobPatienceMillis))
                                : failure() + " for " + duration + " ("
                                        + Quantities.duration(Duration.ofMillis(patienceMillis)) + ")"));
            }
        }));
    }

    private String reason(FairPool full, String why) {
        return "memory is short: it held " + (heldBytes() >> 10) + " KiB of " + full.limitName() + ", and " + why;
    }

    void close() {
        if (quota != null) {
            quota.forget(this);
        }
        setQuota(null);
        pool.forget(this);
        pool.add(-chargedBytes);
        ownBytes = 0;
        chargedBytes = 0;
        sharedBytes = 0;
    }
}
