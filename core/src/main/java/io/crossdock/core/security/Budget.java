package io.crossdock.core.security;

import java.util.concurrent.atomic.AtomicLong;

/** Memory that all connections share. Any thread may use it. */
public final class Budget {
    private final AtomicLong usedBytes = new AtomicLong();
    private final long limitBytes;

    public Budget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** One connection's part of it. The first few bytes are free, so that small clients are served whatever others do. */
    public final class Share {
        private final long freeBytes;
        private long heldBytes;

        public Share(long freeBytes) {
            this.freeBytes = freeBytes;
        }

        /** Returns false, and changes nothing, if that is too much. One that is alone may pass the limit. */
        public boolean hold(long sizeBytes) {
            long wantedBytes = Math.max(0, sizeBytes - freeBytes);
            long moreBytes = wantedBytes - heldBytes;
            if (moreBytes != 0) {
                long allBytes = usedBytes.addAndGet(moreBytes);
                if (moreBytes > 0 && allBytes > limitBytes && allBytes > wantedBytes) {
                    usedBytes.addAndGet(-moreBytes);
                    return false;
                }
                heldBytes = wantedBytes;
            }
            return true;
        }
    }
}
