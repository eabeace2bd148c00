package io.crossdock.mqtt.delivery;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Namespace;
import io.crossdock.api.Session;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.Overview;
import io.crossdock.mqtt.config.MqttSettings;
import io.vertx.core.Future;
import java.lang.management.ManagementFactory;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * One namespace's figures, under the names that Mosquitto gives them below {@code $SYS/broker/}. They are gathered only when
 * a subscriber asks, and are stored nowhere. Any loop may call it.
 */
public final class SystemFigures {
    private static final long FRESH_MILLIS = 1_000;

    final long intervalMillis;
    private final AdapterHost host;
    private final Map<String, Double> loads = new HashMap<>();
    private final Map<String, Long> counts = new HashMap<>();
    private Future<Map<String, String>> latest = Future.succeededFuture(Map.of());
    private long askedMillis = -FRESH_MILLIS;
    private long answeredMillis;
    private long mostClients;

    public static SystemFigures of(AdapterHost namespace) {
        return namespace.attached(SystemFigures.class, SystemFigures::new);
    }

    private SystemFigures(AdapterHost host) {
        this.host = host;
        intervalMillis = host.settings().get(MqttSettings.SYS_INTERVAL).toMillis();
    }

    /** The values by topic. Subscribers that ask within a second share one question to the cluster. */
    synchronized Future<Map<String, String>> read(Loop loop) {
        if (latest.isComplete() && loop.steadyMillis() - askedMillis >= FRESH_MILLIS) {
            askedMillis = loop.steadyMillis();
            Session system = host.system(MqttSettings.PROTOCOL);
            latest = AdminSession.of(system)
                    .insight()
                    .overview()
                    .map(overview -> topics(overview, loop.steadyMillis()))
                    .eventually(system::close);
        }
        return Futures.on(loop, latest);
    }

    private synchronized Map<String, String> topics(Overview overview, long nowMillis) {
        Overview.Protocol mqtt = overview.protocols().stream()
                .filter(protocol -> protocol.name().equals(MqttSettings.PROTOCOL))
                .findAny()
                .orElse(new Overview.Protocol("", 0, 0, 0, 0));
        mostClients = Math.max(mostClients, mqtt.connections());
        Map<String, Object> values = new LinkedHashMap<>();
        values.put("version", "Crossdock");
        values.put("uptime", ManagementFactory.getRuntimeMXBean().getUptime() / 1_000 + " seconds");
        values.put("clients/connected", mqtt.connections());
        values.put("clients/active", mqtt.connections());
        values.put("clients/maximum", mostClients);
        values.put("messages/stored", overview.queued().messages());
        values.put("store/messages/count", overview.queued().messages());
        addTraffic("received", mqtt.received(), nowMillis, values);
        addTraffic("sent", mqtt.delivered(), nowMillis, values);
        if (host.namespace().equals(Namespace.DEFAULT)) {
            values.put(
                    "publish/messages/dropped",
                    BrokerAdmin.of(host).counters().entrySet().stream()
                            .filter(counter -> counter.getKey().startsWith("mqtt.dropped."))
                            .mapToLong(Map.Entry::getValue)
                            .sum());
            values.put(
                    "heap/current",
                    Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory());
        }
        answeredMillis = nowMillis;
        Map<String, String> topics = new LinkedHashMap<>();
        values.forEach((name, value) -> topics.put("$SYS/broker/" + name, value.toString()));
        return topics;
    }

    /** A load is a moving average of messages each minute. */
    private void addTraffic(String way, long count, long nowMillis, Map<String, Object> values) {
        values.put("messages/" + way, count);
        values.put("publish/messages/" + way, count);
        double minutes = Math.max(1, nowMillis - answeredMillis) / 60e3;
        double perMinute = Math.max(0, count - Objects.requireNonNullElse(counts.put(way, count), count)) / minutes;
        for (int span : List.of(1, 5, 15)) {
            String name = way + "/" + span + "min";
            double load = perMinute + Math.exp(-minutes / span) * (loads.getOrDefault(name, 0.0) - perMinute);
            loads.put(name, load);
            Stream.of("load/messages/", "load/publish/")
                    .forEach(start -> values.put(start + name, String.format(Locale.ROOT, "%.2f", load)));
        }
    }
}
