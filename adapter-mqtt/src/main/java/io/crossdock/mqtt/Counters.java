package io.crossdock.mqtt;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Conversions;
import java.util.concurrent.atomic.LongAdder;

/** What the adapter counts. The manual says what each name means. */
record Counters(
        LongAdder violations,
        LongAdder refusedPublishes,
        LongAdder droppedForSlowClient,
        LongAdder droppedTooLarge,
        LongAdder droppedExpired,
        LongAdder droppedUnconvertible,
        LongAdder slowClientsDisconnected,
        LongAdder willsPublished,
        LongAdder willsRefused,
        LongAdder sessionsExpired,
        Conversions conversions) {
    static Counters of(AdapterHost host) {
        return new Counters(
                host.counter("mqtt.violations"),
                host.counter("mqtt.publishes.refused"),
                host.counter("mqtt.dropped.slowClient"),
                host.counter("mqtt.dropped.tooLarge"),
                host.counter("mqtt.dropped.expired"),
                host.counter("mqtt.dropped.unconvertible"),
                host.counter("mqtt.slowClients.disconnected"),
                host.counter("mqtt.wills.published"),
                host.counter("mqtt.wills.refused"),
                host.counter("mqtt.sessions.expired"),
                host.conversions());
    }
}
