package io.crossdock.core.engine.memory;

/**
 * One client's part of a pool for which nobody waits. The first few bytes are free, so that small clients are served
 * whatever others do. Owned by the client's loop.
 */
public final class Allowance {
    private final Pool pool;
    private final long freeBytes;
    private long chargedBytes;

    public Allowance(Pool pool, long freeBytes) {
        this.pool = pool;
        this.freeBytes = freeBytes;
    }

    /**
     * Sets what the client holds. Returns false, and changes nothing, if that is too much. A lone client may pass the
     * limit.
     */
    public boolean hold(long sizeBytes) {
        long moreBytes = Math.max(0, sizeBytes - freeBytes) - chargedBytes;
        if (moreBytes != 0 && !pool.tryAdd(moreBytes)) {
            if (pool.usedBytes() > chargedBytes) {
                return false;
            }
            pool.add(moreBytes);
        }
        chargedBytes += moreBytes;
        return true;
    }

    public String limitName() {
        return pool.limitName();
    }
}
