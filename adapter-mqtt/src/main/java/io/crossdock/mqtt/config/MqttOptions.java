package io.crossdock.mqtt.config;

import io.crossdock.api.Limits;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import java.time.Duration;

/** The adapter's settings, parsed once, and the caps that they put on what a client asks for. */
public record MqttOptions(
        Bounds bounds,
        int maxKeepAliveSeconds,
        long maxSessionExpirySeconds,
        long maxQueuedMessages,
        int receiveMaximum,
        int maxInFlight,
        int prefetch,
        int maxQueueSubscriptions,
        long liveBufferBytes) {
    /** The session expiry interval that means "never" (3.1.2.11.2). */
    public static final long NEVER_SECONDS = 0xFFFF_FFFFL;

    public static final int MAX_FILTERS_IN_PACKET = 100_000;

    public static final long MAX_QUEUED_AT_QOS_0 = 100_000;
    /** The longest topic, and the other fields of a PUBLISH. */
    private static final int PUBLISH_OVERHEAD_BYTES = 65_535 + 16;

    private static final int MAX_PACKET_BYTES = 268_435_455;

    public static MqttOptions of(Settings settings, Limits limits) {
        long packetBytes = settings.get(MqttSettings.MAX_PACKET_SIZE);
        if (packetBytes == 0) {
            packetBytes = (long) limits.messageBytes() + limits.propertiesBytes() + PUBLISH_OVERHEAD_BYTES;
        }
        return new MqttOptions(
                new Bounds(
                        limits.preLoginBytes(),
                        (int) Math.min(packetBytes, MAX_PACKET_BYTES),
                        limits.propertiesBytes(),
                        settings.get(MqttSettings.MAX_TOPIC_ALIASES)),
                (int) Math.min(65_535, wholeSeconds(settings.get(MqttSettings.MAX_KEEP_ALIVE))),
                wholeSeconds(settings.get(MqttSettings.MAX_SESSION_EXPIRY)),
                settings.get(MqttSettings.MAX_QUEUED_MESSAGES),
                settings.get(MqttSettings.RECEIVE_MAXIMUM),
                settings.get(MqttSettings.MAX_IN_FLIGHT),
                settings.get(MqttSettings.PREFETCH),
                settings.get(MqttSettings.MAX_QUEUE_SUBSCRIPTIONS),
                limits.liveBufferBytes());
    }

    private static long wholeSeconds(Duration duration) {
        return (duration.toMillis() + 999) / 1_000;
    }

    public int keepAliveSeconds(int wanted) {
        boolean capped = maxKeepAliveSeconds > 0 && (wanted == 0 || wanted > maxKeepAliveSeconds);
        return capped ? maxKeepAliveSeconds : wanted;
    }

    public long sessionExpirySeconds(long wanted) {
        return maxSessionExpirySeconds == 0 ? wanted : Math.min(wanted, maxSessionExpirySeconds);
    }

    /** The queue behind a persistent session or a shared group: strictly ordered, with no delivery limit. */
    public QueueSpec subscriptionQueue(String name) {
        return QueueSpec.named(name)
                .withKind(QueueSpec.Kind.SUBSCRIPTION)
                .with(QueueSettings.ORDER, QueueSettings.Order.FIFO)
                .with(QueueSettings.MAX_PRIORITY, 0)
                .with(QueueSettings.ORDER_BY_KEY, false)
                .with(QueueSettings.MAX_DELIVERIES, 0)
                .with(QueueSettings.MAX_AT_MOST_ONCE, MAX_QUEUED_AT_QOS_0)
                .with(QueueSettings.SET_ASIDE, true)
                .with(QueueSettings.MAX_MESSAGES, maxQueuedMessages)
                .with(QueueSettings.OVERFLOW, QueueSettings.Overflow.DROP_OLDEST);
    }

    /** What a client may send. */
    public record Bounds(int connectBytes, int packetBytes, int propertiesBytes, int topicAliases) {}
}
