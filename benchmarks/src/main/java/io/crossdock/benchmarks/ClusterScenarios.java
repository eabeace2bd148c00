package io.crossdock.benchmarks;

import io.crossdock.benchmarks.amqp.AmqpTraffic;
import io.crossdock.benchmarks.broker.Broker;
import io.crossdock.benchmarks.broker.CrossdockCluster;
import io.crossdock.benchmarks.broker.Protocol;
import io.crossdock.benchmarks.clients.RabbitTraffic;
import io.crossdock.benchmarks.load.Load;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;

/** Steady traffic on three nodes. A queue's clients are on a node that does not lead it. */
final class ClusterScenarios {
    private static final int PAYLOAD_BYTES = 1024;
    private static final int IN_FLIGHT = 1_000;

    private ClusterScenarios() {}

    static Scenario queue(Duration delay) {
        return (starter, settings) -> {
            try (CrossdockCluster cluster = starter.startCluster(delay)) {
                String queue = cluster.queueLedElsewhere();
                return new SteadyLoad(Protocol.AMQP10, (address, load) -> flood(address, queue, load))
                        .measure(cluster, settings);
            }
        };
    }

    static void flood(InetSocketAddress address, String queue, Load load) throws IOException {
        new AmqpTraffic(address, PAYLOAD_BYTES, queue, IN_FLIGHT).flood(load);
    }

    static Figures quorumQueue(Broker.Starter starter, Settings settings) throws Exception {
        try (Broker broker = starter.start("")) {
            List<InetSocketAddress> nodes = broker.addresses(Protocol.AMQP091);
            SteadyLoad.Traffic traffic =
                    (address, load) -> RabbitTraffic.start(nodes.get(nodes.size() - 1), address, load, IN_FLIGHT);
            return new SteadyLoad(Protocol.AMQP091, traffic).measure(broker, settings);
        }
    }

    /** The most that {@link #queue} can do: a confirmation takes one round trip to the leader, and one to a follower. */
    static Scenario twoRoundTrips(Duration delay) {
        return (unused, alsoUnused) -> {
            Figures figures = new Figures();
            figures.add(Metric.RATE, IN_FLIGHT * 1e9 / delay.multipliedBy(4).toNanos());
            return figures;
        };
    }

    static Scenario onThree(SteadyLoad load, Duration delay) {
        return (starter, settings) -> {
            try (CrossdockCluster cluster = starter.startCluster(delay)) {
                return load.measure(cluster, settings);
            }
        };
    }
}
