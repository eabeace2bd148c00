package io.crossdock.benchmarks;

import io.crossdock.benchmarks.broker.Broker;
import io.crossdock.benchmarks.broker.CrossdockBroker;
import io.crossdock.benchmarks.broker.CrossdockCluster;
import io.crossdock.benchmarks.broker.Protocol;
import io.crossdock.benchmarks.load.Load;
import io.crossdock.benchmarks.load.Payloads;
import io.crossdock.benchmarks.mqtt.MqttProbe;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Kills the node that leads both the queue under load and the definitions, once for each window, and times the longest
 * pause in each kind of work on another node. Each kind goes round many names, so that it meets every shard.
 */
final class Failover {
    static final List<Metric> PAUSES = List.of(
            Metric.PAUSE,
            Metric.LOGIN_PAUSE,
            Metric.SUBSCRIBE_PAUSE,
            Metric.NEW_QUEUE_PAUSE,
            Metric.GROUP_PAUSE,
            Metric.HOME_TOPIC_PAUSE);

    private static final int NAMES = 18;
    private static final long PACE_MILLIS = 25;
    private static final Duration SAMPLE = Duration.ofMillis(5);

    /** Longer than the lease, so that a pause at its end would show too. */
    private static final Duration AFTER_KILL = Duration.ofSeconds(10);

    /** Does one piece of work under a name that follows from the number. After a failure it gets the same number again. */
    private interface Probe {
        void run(long number) throws Exception;
    }

    private final CrossdockCluster cluster;
    private final Load load;
    private final String prefix = "bench-" + Payloads.uniqueName() + "-";
    private final Map<Metric, LongSupplier> progress = new EnumMap<>(Metric.class);

    private Failover(CrossdockCluster cluster, Load load) {
        this.cluster = cluster;
        this.load = load;
    }

    static Figures run(Broker.Starter starter, Settings settings) throws Exception {
        Figures figures = new Figures();
        try (CrossdockCluster cluster = starter.startCluster(Duration.ZERO)) {
            for (int number = 1; number <= settings.windows(); number++) {
                CrossdockBroker victim = cluster.avoidController();
                try (Load load = new Load()) {
                    Failover failover = new Failover(cluster, load);
                    failover.start(cluster.queueLedBy(victim));
                    load.runFor(number == 1 ? settings.warmUp() : settings.window());
                    victim.kill();
                    Map<Metric, Long> pauses = failover.longestPausesMillis();
                    pauses.forEach((metric, millis) -> figures.add(metric, millis.doubleValue()));
                    System.err.println("  kill " + number + ": " + pauses.values() + " ms");
                    load.finish();
                }
                if (number < settings.windows()) {
                    victim.launch();
                    cluster.awaitBalance();
                }
            }
        }
        return figures;
    }

    /** What {@link #run} is held against, which is a fixed time. */
    static Figures allowance(Broker.Starter unused, Settings alsoUnused) {
        Figures figures = new Figures();
        PAUSES.forEach(metric -> figures.add(metric, 3_000));
        return figures;
    }

    private void start(String queue) throws IOException {
        InetSocketAddress mqtt = cluster.address(Protocol.MQTT);
        MqttProbe homeTopics = load.own(new MqttProbe(mqtt));
        for (int log = 0; log < NAMES; log++) {
            cluster.request("PUT", "/v1/logs/" + prefix + log, "");
            homeTopics.subscribe(prefix + log);
        }
        repeat(Metric.HOME_TOPIC_PAUSE, number -> {
            cluster.request("POST", "/v1/logs/" + prefix + number % NAMES + "/records", "#" + number);
            homeTopics.awaitMessage("#" + number);
        });
        repeat(Metric.LOGIN_PAUSE, number -> new MqttProbe(mqtt).close());
        MqttProbe subscriber = load.own(new MqttProbe(mqtt));
        repeat(Metric.SUBSCRIBE_PAUSE, number -> subscriber.subscribe("b/" + prefix + number));
        repeat(Metric.NEW_QUEUE_PAUSE, number -> cluster.request("PUT", "/v1/queues/" + prefix + number, ""));
        Admin kafka = load.own(Admin.create(Map.of(
                "bootstrap.servers",
                "127.0.0.1:" + cluster.address(Protocol.KAFKA).getPort(),
                "retry.backoff.max.ms",
                100,
                "reconnect.backoff.max.ms",
                100)));
        repeat(
                Metric.GROUP_PAUSE,
                number -> kafka.alterConsumerGroupOffsets(
                                prefix + number % NAMES,
                                Map.of(new TopicPartition(prefix + 0, 0), new OffsetAndMetadata(0)))
                        .all()
                        .get());
        ClusterScenarios.flood(cluster.address(Protocol.AMQP10), queue, load);
        progress.put(Metric.PAUSE, load::confirmed);
    }

    /** A refusal counts as a pause, as it does for a client that tries again. */
    private void repeat(Metric metric, Probe probe) {
        AtomicLong done = new AtomicLong();
        progress.put(metric, done::get);
        load.consume(() -> {
            try {
                probe.run(done.get());
                done.incrementAndGet();
            } catch (IOException | ExecutionException refused) {
                if (done.get() == 0 && !(refused instanceof SocketTimeoutException)) {
                    throw refused;
                }
            }
            Thread.sleep(PACE_MILLIS);
        });
    }

    private Map<Metric, Long> longestPausesMillis() throws InterruptedException {
        long startNanos = System.nanoTime();
        Map<Metric, Long> counts = new EnumMap<>(Metric.class);
        Map<Metric, Long> movedAtNanos = new EnumMap<>(Metric.class);
        Map<Metric, Long> longest = new EnumMap<>(Metric.class);
        while (System.nanoTime() - startNanos < AFTER_KILL.toNanos()) {
            load.runFor(SAMPLE);
            long nowNanos = System.nanoTime();
            progress.forEach((metric, count) -> {
                longest.merge(
                        metric, (nowNanos - movedAtNanos.getOrDefault(metric, startNanos)) / 1_000_000, Math::max);
                Long now = count.getAsLong();
                if (!now.equals(counts.put(metric, now))) {
                    movedAtNanos.put(metric, nowNanos);
                }
            });
        }
        return longest;
    }
}
