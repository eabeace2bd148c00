package io.crossdock.core.broker.metrics;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Cluster;
import io.crossdock.api.Namespace;
import io.crossdock.api.Reason;
import io.crossdock.api.Session;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.MemoryUse;
import io.crossdock.api.admin.Namespaces;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.net.Gate;
import io.crossdock.core.broker.net.Tls;
import io.crossdock.core.broker.security.trust.WatchedFiles;
import io.crossdock.core.broker.session.OpenSessions;
import io.crossdock.core.broker.session.Traffic;
import io.crossdock.core.broker.storage.LocalDisk;
import io.crossdock.core.engine.disk.Disk;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.queue.Discards;
import io.crossdock.core.engine.shard.Storage;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.FileDescriptorMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.vertx.core.Future;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the broker's counters when Prometheus asks, so that messages pay nothing for it and a start does not load it. */
public record Metrics(
        AdapterHost host,
        List<Measured> namespaces,
        boolean ofBroker,
        Storage storage,
        Collection<Gate> gates,
        Map<String, Boolean> failingLoginSources,
        @Nullable WatchedFiles<Tls> tls) {
    /** One namespace. Its figures have the label {@code namespace}, which for {@code default} is empty, and so absent. */
    public record Measured(AdapterHost host, Namespaces.Status status, OpenSessions sessions, Discards discards) {}

    /** With many namespaces, each still gets this many labels of its own. */
    private static final int LEAST_DESTINATIONS = 10;

    /** A dot before a digit is part of a protocol's name, as in amqp-1.0. */
    private static final Pattern CONVERSION = Pattern.compile("conversion\\.dropped\\.(.+?)\\.(\\D.*)\\.([^.]+)");

    /** Made on first use. */
    private static final class Jvm {
        static final PrometheusMeterRegistry REGISTRY = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);

        static {
            new JvmMemoryMetrics().bindTo(REGISTRY);
            new JvmThreadMetrics().bindTo(REGISTRY);
            new ProcessorMetrics().bindTo(REGISTRY);
            new FileDescriptorMetrics().bindTo(REGISTRY);
            new UptimeMetrics().bindTo(REGISTRY);
        }

        private Jvm() {}
    }

    /** Call it on a loop. */
    public Future<String> scrape() {
        return Calls.map(namespaces, namespace -> {
                    Session system = namespace.host().system("metrics");
                    return DestinationFigures.gather(system).eventually(system::close);
                })
                .compose(destinations -> host.vertx().executeBlocking(() -> print(destinations)));
    }

    private String print(List<DestinationFigures> destinations) throws IOException {
        Scrape out = new Scrape();
        int limit = host.settings().get(BrokerSettings.METRICS_DESTINATIONS);
        long inUse = destinations.stream().filter(each -> !each.isEmpty()).count();
        int eachLimit = (int) Math.max(Math.min(limit, LEAST_DESTINATIONS), limit / Math.max(1, inUse));
        for (int i = 0; i < namespaces.size(); i++) {
            Measured namespace = namespaces.get(i);
            String name = namespace.status().name();
            boolean isDefault = name.equals(Namespace.DEFAULT);
            Scrape of = isDefault && namespaces.size() == 1 ? out : out.with("namespace", isDefault ? "" : name);
            destinations.get(i).addTo(of, eachLimit, storage.queueShareBytes());
            add(of, namespace);
        }
        if (!ofBroker) {
            return out.print();
        }
        gates.forEach(gate -> add(out.with("listener", gate.name()), gate));
        BrokerAdmin.of(host).counters().forEach((name, count) -> add(out, name, count));
        addMemory(out);
        addNode(out);
        return out.print() + Jvm.REGISTRY.scrape();
    }

    private static void add(Scrape out, Measured namespace) {
        for (Discards.Cause cause : Discards.Cause.values()) {
            out.with("cause", label(cause))
                    .counter(
                            "messages.discarded",
                            "Messages that the queues led here let go unconsumed.",
                            namespace.discards().of(cause));
        }
        namespace.sessions().traffic().forEach(traffic -> add(out.with("protocol", traffic.protocol), traffic));
        Namespaces.Status status = namespace.status();
        out.gauge("namespace.connections", "A namespace's connections and requests.", status.connections());
        out.gauge("namespace.disk.bytes", "What a namespace stores.", status.diskBytes());
        out.gauge("namespace.disk.limit.bytes", "Its quota for that, or zero.", status.diskLimitBytes());
        out.gauge(
                "namespace.memory.bytes", "The memory that counts against a namespace's quota.", status.memoryBytes());
        out.gauge("namespace.memory.limit.bytes", "That quota, or zero.", status.memoryLimitBytes());
    }

    private static void add(Scrape out, Gate gate) {
        out.gauge("connections", "Open connections.", gate.connections());
        out.counter("received.bytes", "Bytes from clients.", gate.receivedBytes());
        out.counter("sent.bytes", "Bytes to clients.", gate.sentBytes());
        for (CloseReason cause : CloseReason.values()) {
            out.with("cause", label(cause)).counter("disconnects", "Connections that ended.", gate.ended(cause));
        }
    }

    private static void add(Scrape out, Traffic traffic) {
        if (traffic.received + traffic.delivered == 0) {
            return;
        }
        out.counter("messages.received", "Messages from clients, with those that were refused.", traffic.received);
        out.counter("messages.delivered", "Messages handed to clients.", traffic.delivered);
        out.counter("messages.unmatched", "Messages that no subscriber, queue or log took.", traffic.unmatched);
        Reason[] reasons = Reason.values();
        for (int i = 0; i < reasons.length; i++) {
            Scrape of = out.with("reason", label(reasons[i]));
            of.counter("refusals", "Publishes and commits that were refused.", traffic.refused[i]);
        }
    }

    static void add(Scrape out, String name, long count) {
        Matcher pair = CONVERSION.matcher(name);
        if (pair.matches()) {
            Scrape of =
                    out.with("from", pair.group(1)).with("to", pair.group(2)).with("field", pair.group(3));
            of.counter("conversion.drops", "Fields that a conversion could not carry.", count);
        } else {
            out.with("event", name).counter("events", "What the broker and its adapters count.", count);
        }
    }

    private void addMemory(Scrape out) {
        for (MemoryUse part : storage.memory().use(0)) {
            Scrape of = out.with("part", part.part());
            of.gauge("memory.used.bytes", "Memory that is held for clients.", part.usedBytes());
            of.gauge("memory.limit.bytes", "The budget for it.", part.limitBytes());
            of.gauge("memory.waiting", "Reads and deliveries that wait for memory.", part.waiting());
        }
        storage.memory()
                .heldByListener()
                .forEach((listener, heldBytes) -> out.with("listener", listener)
                        .gauge("memory.held.bytes", "Input and output of the clients that hold much.", heldBytes));
    }

    private void addNode(Scrape out) throws IOException {
        Cluster cluster = host.cluster();
        Disk disk = storage.disk();
        boolean held = storage.pressure().any();
        int serving = cluster.facts().size();
        BrokerAdmin broker = BrokerAdmin.of(host);
        ShardFigures.add(out, broker.isReady(), broker.recentClusterStatus());
        ShardFigures.addLag(out, 0, 0);
        out.gauge("publishers.held", "Whether some publishers wait for room.", held ? 1 : 0);
        out.gauge("nodes", "Nodes that serve, as this one sees them.", serving);
        out.gauge("nodes.expected", "Nodes that belong to the cluster.", cluster.members());
        out.gauge("disk.free.bytes", "Free space for the data folder.", disk.freeBytes());
        out.gauge("disk.size.bytes", "The size of the data folder's volume.", disk.totalBytes());
        List<ObjectStoreAdmin.Shard> led = storage.remote().recentStatus();
        out.gauge(
                "object.store.bytes",
                "What the shards led here keep in the object store.",
                led.stream().mapToLong(ObjectStoreAdmin.Shard::storedBytes).sum());
        out.gauge(
                "object.store.waiting.bytes",
                "Their sealed segments that have yet to be uploaded.",
                led.stream().mapToLong(ObjectStoreAdmin.Shard::waitingBytes).sum());
        out.gauge(
                "object.store.failing",
                "How many of them cannot use the store.",
                led.stream().filter(shard -> !shard.problem().isEmpty()).count());
        if (disk instanceof LocalDisk local) {
            var syncs = local.syncs();
            out.counter("syncs", "Syncs of the disk.", syncs.count().sum());
            out.counter(
                    "syncs.slow", "Syncs that took over 100 ms.", syncs.slow().sum());
            out.counter("sync.seconds", "Time spent in syncs.", syncs.nanos().sum() / 1e9);
        }
        if (tls != null) {
            long expiry = tls.current().expiry().getEpochSecond();
            out.gauge("tls.expiry.timestamp.seconds", "When the broker's certificate expires.", expiry);
            tls.current()
                    .revocationsExpiry()
                    .ifPresent(due -> out.gauge(
                            "tls.crl.expiry.timestamp.seconds",
                            "When the first revocation list runs out.",
                            due.getEpochSecond()));
        }
        failingLoginSources.forEach((source, failing) -> out.with("source", source)
                .gauge(
                        "login.source.failing",
                        "Whether the last call to the directory or the issuer failed.",
                        failing ? 1 : 0));
        ManagementFactory.getGarbageCollectorMXBeans()
                .forEach(collector -> out.counter(
                        "gc.seconds", "Time spent collecting garbage.", collector.getCollectionTime() / 1e3));
    }

    private static String label(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
