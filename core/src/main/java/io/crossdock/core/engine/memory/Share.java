package io.crossdock.core.engine.memory;

import static io.crossdock.core.engine.memory.FairPool.FREE_BYTES;

import io.crossdock.api.Loop;
import io.crossdock.api.Quantities;
import java.time.Duration;

/**
 * What one client holds of a {@link FairPool}. Only the client's loop changes it. The pool reads it from other loops,
 * and may then see figures that are a moment old, which the next review corrects.
 */
abstract class Share {
    /** The pool hears of changes in steps of this size, so that small messages cost no atomic operation each. */
    private static final int STEP_BYTES = 4 << 10;

    final ClientMemory account;
    final FairPool pool;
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

    Share(ClientMemory account, FairPool pool) {
        this.account = account;
        this.pool = pool;
    }

    /** The bytes that come back by themselves, without the client being given more. */
    abstract long drainingBytes();

    /** Whether only something outside the broker can make it give its memory back. */
    abstract boolean dependsOnClient();

    /** What the client is failing to do, as in "it read nothing". */
    abstract String failure();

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
        }
        changed(sizeBytes);
    }

    /** Takes over bytes that the pool has counted already. */
    final void adopt(long sizeBytes) {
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
                pool.holders.add(this);
            } else {
                pool.holders.remove(this);
            }
        }
        if (sizeBytes < 0 && pool.hasTurn(this) && heldBytes() <= turnStartBytes) {
            pool.endTurn(this);
        } else if (sizeBytes > 0
                && large
                && pool.isOverdrawn()
                && dependsOnClient()
                && !pool.hasTurn(this)
                && !account.isJob()) {
            account.evict(reason("the broker could not make it wait"));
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
    final void evictIfStalled(long patienceMillis, String duration) {
        loop().execute(() -> loop().schedule(1, () -> {
            beforeStallCheck.run();
            if (isStalled(loop().steadyMillis(), patienceMillis)) {
                account.evict(reason(
                        account.isJob()
                                ? "passed none of it on for "
                                        + Quantities.duration(Duration.ofMillis(account.jobPatienceMillis))
                                : failure() + " for " + duration + " ("
                                        + Quantities.duration(Duration.ofMillis(patienceMillis)) + ")"));
            }
        }));
    }

    private String reason(String why) {
        return "memory is short: it held " + (heldBytes() >> 10) + " KiB of " + pool.limitName() + ", and " + why;
    }

    void close() {
        pool.forget(this);
        pool.add(-chargedBytes);
        ownBytes = 0;
        chargedBytes = 0;
        sharedBytes = 0;
    }
}
