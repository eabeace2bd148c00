package io.crossdock.benchmarks;

import io.crossdock.benchmarks.amqp.AmqpTraffic;
import io.crossdock.benchmarks.broker.Broker;
import io.crossdock.benchmarks.broker.CrossdockBroker;
import io.crossdock.benchmarks.broker.CrossdockCluster;
import io.crossdock.benchmarks.broker.Protocol;
import io.crossdock.benchmarks.load.Load;
import java.time.Duration;

/** AMQP 1.0 traffic through one queue on three nodes. Its clients are on a node that does not lead it. */
final class ClusterScenarios {
    private static final int PAYLOAD_BYTES = 1024;
    private static final int IN_FLIGHT = 1_000;
    private static final Duration SAMPLE = Duration.ofMillis(5);

    /** Longer than the lease, so that a pause at its end would show too. */
    private static final Duration AFTER_KILL = Duration.ofSeconds(10);

    private ClusterScenarios() {}

    static Figures steady(Broker.Starter starter, Settings settings) throws Exception {
        try (CrossdockCluster cluster = starter.startCluster()) {
            String queue = cluster.queueLedElsewhere();
            return new SteadyLoad(
                            Protocol.AMQP10,
                            (address, load) -> new AmqpTraffic(address, PAYLOAD_BYTES, queue, IN_FLIGHT).flood(load))
                    .measure(cluster, settings);
        }
    }

    /** One kill for each window. */
    static Figures failover(Broker.Starter starter, Settings settings) throws Exception {
        Figures figures = new Figures();
        try (CrossdockCluster cluster = starter.startCluster();
                Load load = new Load()) {
            String queue = cluster.queueLedElsewhere();
            new AmqpTraffic(cluster.address(Protocol.AMQP10), PAYLOAD_BYTES, queue, IN_FLIGHT).flood(load);
            load.runFor(settings.warmUp());
            for (int number = 1; number <= settings.windows(); number++) {
                CrossdockBroker leader = cluster.awaitLeader(queue);
                leader.kill();
                double pauseMillis = longestPauseMillis(load);
                figures.add(Metric.PAUSE, pauseMillis);
                System.err.println("  kill " + number + ": " + Metric.PAUSE.format(pauseMillis) + " ms");
                leader.launch();
                load.runFor(settings.window());
            }
            load.finish();
        }
        return figures;
    }

    private static double longestPauseMillis(Load load) throws InterruptedException {
        long startNanos = System.nanoTime();
        long lastNanos = startNanos;
        long longestNanos = 0;
        long confirmed = load.confirmed();
        while (System.nanoTime() - startNanos < AFTER_KILL.toNanos()) {
            load.runFor(SAMPLE);
            longestNanos = Math.max(longestNanos, System.nanoTime() - lastNanos);
            if (load.confirmed() > confirmed) {
                confirmed = load.confirmed();
                lastNanos = System.nanoTime();
            }
        }
        return longestNanos / 1e6;
    }

    /** What {@link #failover} is held against, which is a fixed time. */
    static Figures allowance(Broker.Starter unused, Settings alsoUnused) {
        Figures figures = new Figures();
        figures.add(Metric.PAUSE, 3_000);
        return figures;
    }
}
