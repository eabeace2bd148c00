package io.crossdock.core.engine.log;

import io.crossdock.api.LogSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.core.engine.log.remote.Archiver;
import org.jspecify.annotations.Nullable;

/** A log's settings, parsed once. Zero turns a limit off, except that of a segment. */
public record LogPolicy(
        boolean durable,
        long retentionMillis,
        boolean byRecordTime,
        long retentionBytes,
        long segmentBytes,
        long segmentMillis,
        boolean compacted,
        long compactionDelayMillis,
        long maxCompactionDelayMillis,
        int compactionDirtyPercent,
        long tombstoneMillis,
        long maxBatchBytes,
        boolean appendTime,
        long maxAheadMillis,
        long maxBehindMillis,
        long producerExpiryMillis,
        boolean mirror,
        Archiver.@Nullable Policy remote) {
    /** Retention deletes whole segments, so each spans at most this fraction of what is kept. */
    private static final int SEGMENTS_PER_RETENTION = 4;

    /** One request uploads a segment, and S3 takes at most 5 GB in one. */
    private static final long MAX_OBJECT_BYTES = 1L << 30;

    public static LogPolicy of(Settings settings) {
        boolean compacted = settings.get(LogSettings.COMPACTED);
        boolean expires =
                !settings.get(LogSettings.KEEP_FOREVER) && (!compacted || settings.get(LogSettings.EXPIRE_COMPACTED));
        long maxDelayMillis =
                compacted ? settings.get(LogSettings.MAX_COMPACTION_DELAY).toMillis() : 0;
        long retentionMillis = expires ? settings.get(LogSettings.RETENTION).toMillis() : 0;
        long retentionBytes = expires ? settings.get(LogSettings.RETENTION_BYTES) : 0;
        long segmentBytes = segmentLimit(settings.get(LogSettings.SEGMENT_BYTES), retentionBytes);
        long segmentMillis = Math.min(
                segmentLimit(settings.get(LogSettings.SEGMENT_AGE).toMillis(), retentionMillis),
                segmentLimit(maxDelayMillis, 0));
        Archiver.Policy remote = null;
        if (LogSettings.usesObjectStore(settings)) {
            long localMillis = settings.get(LogSettings.LOCAL_RETENTION).toMillis();
            long localBytes = settings.get(LogSettings.LOCAL_RETENTION_BYTES);
            segmentBytes = Math.min(segmentBytes, segmentLimit(MAX_OBJECT_BYTES, localBytes));
            segmentMillis = Math.min(segmentMillis, segmentLimit(0, localMillis));
            remote = new Archiver.Policy(localMillis, localBytes, segmentMillis);
        }
        return new LogPolicy(
                settings.get(LogSettings.DURABLE),
                retentionMillis,
                settings.get(LogSettings.RETENTION_BY_RECORD_TIME),
                retentionBytes,
                segmentBytes,
                segmentMillis,
                compacted,
                settings.get(LogSettings.COMPACTION_DELAY).toMillis(),
                maxDelayMillis,
                settings.get(LogSettings.COMPACTION_DIRTY_PERCENT),
                settings.get(LogSettings.TOMBSTONE_RETENTION).toMillis(),
                settings.get(LogSettings.MAX_BATCH_BYTES),
                settings.get(LogSettings.APPEND_TIME),
                settings.get(LogSettings.MAX_TIME_AHEAD).toMillis(),
                settings.get(LogSettings.MAX_TIME_BEHIND).toMillis(),
                settings.get(LogSettings.PRODUCER_EXPIRY).toMillis(),
                settings.get(LogSettings.MIRROR) == LogSettings.Mirror.ON,
                remote);
    }

    private static long segmentLimit(long own, long retention) {
        return Math.min(
                own == 0 ? Long.MAX_VALUE : own, retention == 0 ? Long.MAX_VALUE : retention / SEGMENTS_PER_RETENTION);
    }

    public void checkWritable() {
        if (mirror) {
            throw Refusal.conflict("the log is a read-only mirror until 'crossdock log promote' makes it writable");
        }
    }
}
