package io.crossdock.mqtt;

import io.crossdock.api.Limits;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Settings;
import java.time.Duration;

/** The settings, parsed once, and what they make of a client's wishes. */
record MqttOptions(
        PacketDecoder.Bounds bounds,
        int maxKeepAliveSeconds,
        long maxSessionExpirySeconds,
        long maxQueuedMessages,
        int receiveMaximum,
        int maxInFlight,
        int prefetch,
        int maxQueueSubscriptions,
        long liveBufferBytes) {
    /** The session expiry interval that means "never" (3.1.2.11.2). */
    static final long NEVER_SECONDS = 0xFFFF_FFFFL;

    static final int MAX_FILTERS_IN_PACKET = 100_000;

    static final long MAX_QUEUED_AT_QOS_0 = 100_000;
    private static final int PUBLISH_OVERHEAD_BYTES = 16;

    static MqttOptions of(Settings settings, Limits limits) {
        long packetBytes = settings.get(MqttSettings.MAX_PACKET_SIZE);
        if (packetBytes == 0) {
            packetBytes = (long) limits.messageBytes()
                    + limits.propertiesBytes()
                    + Fields.MAX_STRING_BYTES
                    + PUBLISH_OVERHEAD_BYTES;
        }
        return new MqttOptions(
                new PacketDecoder.Bounds(
                        limits.preLoginBytes(),
                        (int) Math.min(packetBytes, Fields.MAX_VARIABLE_INTEGER),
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

    int keepAliveSeconds(int wanted) {
        boolean capped = maxKeepAliveSeconds > 0 && (wanted == 0 || wanted > maxKeepAliveSeconds);
        return capped ? maxKeepAliveSeconds : wanted;
    }

    long sessionExpirySeconds(long wanted) {
        return maxSessionExpirySeconds == 0 ? wanted : Math.min(wanted, maxSessionExpirySeconds);
    }

    /** The queue behind a persistent session or a shared group: strictly in order, and never giving up on a message. */
    QueueSpec subscriptionQueue(String name) {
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
}
