package io.crossdock.core.engine.journal;

/**
 * Decides from the time that commits take how a leader in a cluster forms its batches. Each batch costs every node a sync and
 * many hand-overs between threads, so there should be few. Several on their way pay only as far as a commit's time is distance.
 */
final class Pacing {
    /** How many batches that are not full may be proposed in the time that a commit takes. */
    private static final int BATCHES_PER_COMMIT = 4;

    private static final long MAX_SPACING_MILLIS = 10;
    private static final int HEAVY_BATCH_BYTES = 32 << 10;
    private static final long DISTANT_MILLIS = 10;
    private static final int DISTANT_BATCH_BYTES = 128 << 10;

    private long shortestMillis = -1;
    private long spacingMillis = 1;

    /**
     * What a commit takes beyond the shortest one is spent in queues, which under a heavy load more batches would only lengthen.
     * Small batches come from clients that wait for each commit, so those are not held back for that.
     */
    void committed(long tookMillis, int sizeBytes) {
        shortestMillis = shortestMillis < 0 ? tookMillis : Math.min(shortestMillis, tookMillis);
        long queuedMillis = sizeBytes >= HEAVY_BATCH_BYTES ? tookMillis - shortestMillis : 0;
        long wantedMillis = Math.max(tookMillis / BATCHES_PER_COMMIT, queuedMillis);
        spacingMillis = Math.max(1, Math.min(MAX_SPACING_MILLIS, wantedMillis));
    }

    /** How long a batch that is not full waits after the last, while that is on its way. */
    long spacingMillis() {
        return spacingMillis;
    }

    /**
     * Whether a batch of this size should leave before it is full. Each step of a commit takes a batch whole, so a publisher's
     * window in one batch would add the time of all those steps to every round trip. In pieces, the steps overlap.
     */
    boolean shouldCutEarly(int sizeBytes) {
        return shortestMillis >= DISTANT_MILLIS && sizeBytes >= DISTANT_BATCH_BYTES;
    }
}
