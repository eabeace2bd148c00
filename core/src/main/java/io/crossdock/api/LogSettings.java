package io.crossdock.api;

import java.time.Duration;
import java.util.List;

/** What can be set on a log. Zero turns a limit off. */
public final class LogSettings {
    /** Whether a log uses the object store. */
    public enum Remote {
        AUTO,
        ON,
        OFF
    }

    /** Whether a bridge fills the log as a copy of another broker's topic. */
    public enum Mirror {
        OFF,
        ON,
        PROMOTED
    }

    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<Integer> PARTITIONS =
            GROUP.integer("partitions", 1, 1, 10_000, "How many partitions it has. The number can only grow.");
    public static final Setting<Boolean> DURABLE =
            GROUP.flag("durable", true, "Sync records before acknowledging them. If not, a crash may lose them.");
    public static final Setting<Duration> RETENTION = GROUP.duration("retention", "7d", "How long records are kept.");
    public static final Setting<Boolean> RETENTION_BY_RECORD_TIME = GROUP.flag(
            "retentionByRecordTime",
            false,
            "Count retention from the records' own timestamps, and not from their arrival.");
    public static final Setting<Long> RETENTION_BYTES =
            GROUP.size("retentionBytes", "0", "How much of each partition is kept.");
    public static final Setting<Duration> LOCAL_RETENTION = GROUP.duration(
            "localRetention",
            "0",
            "How long records stay on the nodes. The rest of their retention is in the object store.");
    public static final Setting<Long> LOCAL_RETENTION_BYTES =
            GROUP.size("localRetentionBytes", "0", "How much of each partition stays on the nodes.");
    public static final Setting<Remote> REMOTE_STORAGE = GROUP.choice(
            "remoteStorage",
            Remote.AUTO,
            "Whether segments are uploaded to the object store: on, off, or auto for when a local limit is set.");
    public static final Setting<Boolean> KEEP_FOREVER = GROUP.flag(
            "keepForever", false, "Suspend retention and retentionBytes, as Kafka's empty cleanup.policy does.");
    public static final Setting<Long> SEGMENT_BYTES =
            GROUP.size("segmentBytes", "128MiB", "The size of a partition's files, which retention deletes whole.");

    public static final Setting<Duration> SEGMENT_AGE =
            GROUP.duration("segmentAge", "7d", "How long a partition writes to one file.");
    public static final Setting<Boolean> COMPACTED =
            GROUP.flag("compacted", false, "Keep the latest record of each key, in place of retention.");
    public static final Setting<Boolean> EXPIRE_COMPACTED =
            GROUP.flag("expireCompacted", false, "Apply retention although the log is compacted.");
    public static final Setting<Duration> COMPACTION_DELAY =
            GROUP.duration("compactionDelay", "0", "How long a record is safe from compaction.");
    public static final Setting<Duration> MAX_COMPACTION_DELAY = GROUP.duration(
            "maxCompactionDelay", "0", "The age of new records at which compaction runs, however few they are.");
    public static final Setting<Integer> COMPACTION_DIRTY_PERCENT = GROUP.integer(
            "compactionDirtyPercent", 50, 0, 100, "The share of a partition that must be new for compaction to run.");
    public static final Setting<Duration> TOMBSTONE_RETENTION = GROUP.duration(
            "tombstoneRetention", "1d", "How long a record without a value stays once it has deleted its key.");
    public static final Setting<Long> MAX_BATCH_BYTES =
            GROUP.size("maxBatchBytes", "0", "The largest batch from a Kafka producer, within limits.messageSize.");
    public static final Setting<Boolean> APPEND_TIME =
            GROUP.flag("appendTime", false, "Give records the broker's time in place of their own.");
    public static final Setting<Duration> MAX_TIME_AHEAD =
            GROUP.duration("maxTimeAhead", "0", "How far in the future a Kafka producer's timestamp may be.");
    public static final Setting<Duration> MAX_TIME_BEHIND =
            GROUP.duration("maxTimeBehind", "0", "How far in the past a Kafka producer's timestamp may be.");
    public static final Setting<Duration> PRODUCER_EXPIRY = GROUP.duration(
            "producerExpiry", "1d", "How long an idle Kafka producer is remembered, to drop its repeats.");
    public static final Setting<HomeTopic> HOME_TOPIC = GROUP.choice(
            "homeTopic",
            HomeTopic.AUTO,
            "Which way messages pass between it and the topic of its name: auto, both, in, out or off.");
    public static final Setting<Boolean> CAPTURE_LOGS =
            GROUP.flag("captureLogs", false, "Its filters also capture what other logs publish on their home topics.");

    public static final Setting<Mirror> MIRROR = GROUP.choice(
            "mirror",
            Mirror.OFF,
            "It is on while the log is a bridge's read-only copy, and promoted afterwards. The broker sets it.");
    public static final Setting<Boolean> STREAM = GROUP.flag(
            "stream", false, "It is an AMQP stream: AMQP clients know it as a queue, and no queue can have its name.");
    public static final Setting<String> DECLARED_AS = GROUP.text(
            "declaredAs", "", "How an AMQP client declared the stream, which its later declares must repeat.");

    public static final Setting<String> KAFKA_CONFIGS = GROUP.text(
            "kafkaConfigs",
            "",
            "The topic configs from Kafka clients that no other setting holds exactly, so that they read back as set.");

    private LogSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }

    /** A compacted log stays local, whatever else is set. */
    public static boolean usesObjectStore(Settings settings) {
        Remote remote = settings.get(REMOTE_STORAGE);
        return !settings.get(COMPACTED)
                && (remote == Remote.AUTO
                        ? !settings.get(LOCAL_RETENTION).isZero() || settings.get(LOCAL_RETENTION_BYTES) > 0
                        : remote == Remote.ON);
    }

    /** Returns the settings as they are stored, or throws a refusal if they cannot be defaults for this pattern. */
    public static Settings checkDefaults(String pattern, Settings settings) {
        if (!Address.Log.isLegal(pattern.replace('*', 'x'))) {
            throw Refusal.invalid(Text.quote(pattern) + " must be a log's name, with * for any text");
        } else if (settings.has(STREAM)
                || settings.has(DECLARED_AS)
                || settings.has(KAFKA_CONFIGS)
                || settings.has(MIRROR)) {
            throw Refusal.invalid(
                    "mirror, stream, declaredAs and kafkaConfigs belong to one log, and cannot be defaults");
        }
        return Settings.parse(settings.values(), all());
    }
}
