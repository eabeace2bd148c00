package io.crossdock.mqtt.config;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Conversions;
import io.crossdock.api.kit.DropCounter;
import java.util.concurrent.atomic.LongAdder;

/** What the adapter counts. The manual says what each name means. */
public record Counters(
        LongAdder violations,
        LongAdder refusedPublishes,
        DropCounter droppedForSlowClient,
        DropCounter droppedTooLarge,
        DropCounter droppedExpired,
        DropCounter droppedUnconvertible,
        DropCounter droppedRefused,
        DropCounter droppedUnsubscribed,
        LongAdder slowClientsDisconnected,
        LongAdder willsPublished,
        LongAdder willsRefused,
        LongAdder sessionsExpired,
        Conversions conversions) {
    public static Counters of(AdapterHost host) {
        return new Counters(
                host.counter("mqtt.violations"),
                host.counter("mqtt.publishes.refused"),
                new DropCounter(host, "mqtt.dropped.slowClient", "an MQTT subscriber was behind by limits.liveBuffer"),
                new DropCounter(host, "mqtt.dropped.tooLarge", "it was over an MQTT client's Maximum Packet Size"),
                new DropCounter(host, "mqtt.dropped.expired", "it expired while it waited for an MQTT client"),
                new DropCounter(host, "mqtt.dropped.unconvertible", "it cannot be converted to MQTT"),
                new DropCounter(host, "mqtt.dropped.refused", "an MQTT client answered it with an error code"),
                new DropCounter(host, "mqtt.dropped.unsubscribed", "its MQTT client had unsubscribed from it"),
                host.counter("mqtt.slowClients.disconnected"),
                host.counter("mqtt.wills.published"),
                host.counter("mqtt.wills.refused"),
                host.counter("mqtt.sessions.expired"),
                host.conversions());
    }
}
