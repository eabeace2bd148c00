package io.crossdock.stream.config;

import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The settings of the Kafka listener. */
public final class StreamSettings {
    /** The name of the adapter, which is also the origin of its messages. */
    public static final String NAME = "kafka";

    private static final SettingGroup GROUP = new SettingGroup();

    public static final ListenerSettings LISTENER = ListenerSettings.declare(GROUP, NAME, 9092);
    public static final Setting<String> ADVERTISED = GROUP.text(
            "kafka.advertised", "", "The HOST or HOST:PORT that clients are told to use, if not the one they reached.");
    public static final Setting<String> ADVERTISED_TLS = GROUP.text(
            "kafka.advertisedTls", "", "The same for clients of the TLS port, if not the host of kafka.advertised.");
    public static final Setting<Duration> FIRST_REBALANCE_DELAY = GROUP.duration(
            "kafka.firstRebalanceDelay", "500ms", "How long an empty group waits for more members to join.");
    public static final Setting<Duration> HEARTBEAT_INTERVAL = GROUP.duration(
            "kafka.heartbeatInterval",
            "5s",
            "How often the members of a group send a heartbeat, except in the classic protocol.");
    public static final Setting<Duration> SESSION_TIMEOUT = GROUP.duration(
            "kafka.sessionTimeout", "45s", "How long such a member may be silent before it is removed from its group.");
    public static final Setting<Duration> IDLE_RETENTION = GROUP.duration(
            "kafka.idleRetention", "7d", "How long an unused group or transactional id is kept; 0 means for ever.");
    public static final Setting<Duration> MAX_TRANSACTION_TIMEOUT = GROUP.duration(
            "kafka.maxTransactionTimeout", "1h", "The longest transaction.timeout.ms that a producer may ask for.");
    public static final Setting<Boolean> ALLOW_UNSYNCED = GROUP.flag(
            "kafka.allowUnsynced",
            false,
            "Let a client turn a topic's syncing off, with flush.messages at its maximum.");

    private StreamSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
