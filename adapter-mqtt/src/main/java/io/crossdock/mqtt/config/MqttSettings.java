package io.crossdock.mqtt.config;

import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The settings of the MQTT adapter. */
public final class MqttSettings {
    public static final String PROTOCOL = "mqtt";

    private static final SettingGroup GROUP = new SettingGroup();

    public static final ListenerSettings LISTENER = ListenerSettings.declare(GROUP, "mqtt", 1883, 8883);
    public static final Setting<Boolean> WEB_SOCKET =
            GROUP.flag("mqtt.webSocket", true, "Serve MQTT at /mqtt on the HTTP port.");
    public static final Setting<Duration> MAX_KEEP_ALIVE = GROUP.duration(
            "mqtt.maxKeepAlive", "0s", "The longest keep-alive that an MQTT 5 client gets; 0 means no cap.");
    public static final Setting<Duration> MAX_SESSION_EXPIRY = GROUP.duration(
            "mqtt.maxSessionExpiry", "0s", "The longest that an offline session is kept; 0 means no cap.");
    public static final Setting<Long> MAX_QUEUED_MESSAGES = GROUP.count(
            "mqtt.maxQueuedMessages",
            0,
            "What a new persistent session or shared group holds before it drops the oldest; 0 means no limit.");
    public static final Setting<Integer> RECEIVE_MAXIMUM = GROUP.integer(
            "mqtt.receiveMaximum", 1_024, 1, 65_535, "Unacknowledged publishes that an MQTT 5 client may have.");
    public static final Setting<Integer> MAX_IN_FLIGHT = GROUP.integer(
            "mqtt.maxInFlight", 1_024, 1, 32_767, "Unacknowledged deliveries to a client, unless it asks for fewer.");
    public static final Setting<Integer> PREFETCH = GROUP.integer(
            "mqtt.prefetch", 128, 1, 32_767, "Unacknowledged deliveries for one $share, $queue or $log subscription.");
    public static final Setting<Integer> MAX_QUEUE_SUBSCRIPTIONS = GROUP.integer(
            "mqtt.maxQueueSubscriptions", 1_000, 0, 1_000_000, "A session's $share, $queue and $log subscriptions.");
    public static final Setting<Integer> MAX_TOPIC_ALIASES =
            GROUP.integer("mqtt.maxTopicAliases", 128, 0, 65_535, "A connection's topic aliases, in each direction.");
    public static final Setting<Long> MAX_PACKET_SIZE = GROUP.size(
            "mqtt.maxPacketSize", "0", "The largest packet from a client; 0 means room for the largest message.");

    public static final Setting<Duration> SYS_INTERVAL = GROUP.duration(
            "mqtt.sysInterval",
            "10s",
            "How often a subscriber of $SYS gets the figures that have changed; 0s sends none.");

    private MqttSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
