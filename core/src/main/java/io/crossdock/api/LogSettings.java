package io.crossdock.api;

import java.time.Duration;
import java.util.List;

/** What can be set on a log. Zero turns a limit off. */
public final class LogSettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<Integer> PARTITIONS =
            GROUP.integer("partitions", 1, 1, 10_000, "How many partitions it has. The number can only grow.");
    public static final Setting<Boolean> DURABLE =
            GROUP.flag("durable", true, "Sync records before acknowledging them. If not, a crash may lose them.");
    public static final Setting<Duration> RETENTION = GROUP.duration("retention", "7d", "How long records are kept.");
    public static final Setting<Long> RETENTION_BYTES =
            GROUP.size("retentionBytes", "0", "How much of each partition is kept.");
    public static final Setting<Long> SEGMENT_BYTES =
            GROUP.size("segmentBytes", "128MiB", "The size of a partition's files, which retention deletes whole.");

    public static final Setting<Boolean> COMPACTED =
            GROUP.flag("compacted", false, "Keep the last record of each key.");
    public static final Setting<HomeTopic> HOME_TOPIC = GROUP.choice(
            "homeTopic",
            HomeTopic.AUTO,
            "Which way messages pass between it and the topic of its name: auto, both, in, out or off.");
    public static final Setting<Boolean> CAPTURE_LOGS =
            GROUP.flag("captureLogs", false, "Its filters also capture what other logs publish on their home topics.");

    private LogSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
