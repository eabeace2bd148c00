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
import java.util.function.Function;

/** Steady traffic on three nodes. A queue's clients are on a node that does not lead it. */
final class ClusterScenarios {
    private static final int PAYLOAD_BYTES = 1024;
    private static final int IN_FLIGHT = 1_000;

    private ClusterScenarios() {}

    static Scenario queue(Duration delay) {
        return onQueue(delay, Protocol.AMQP10, queue -> (address, load) -> flood(address, queue, load));
    }

    static Scenario settlingEach(Duration delay, boolean requeues) {
        return onQueue(
                delay,
                Protocol.AMQP091,
                queue -> (address, load) -> RabbitTraffic.startOn(queue, address, load, IN_FLIGHT, requeues));
    }

    private static Scenario onQueue(Duration delay, Protocol protocol, Function<String, SteadyLoad.Traffic> traffic) {
        return (starter, settings) -> {
            try (CrossdockCluster cluster = starter.startCluster(delay)) {
                return new SteadyLoad(protocol, traffic.apply(cluster.queueLedElsewhere())).measure(cluster, settings);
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
