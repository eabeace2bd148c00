package io.crossdock.benchmarks.broker;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Payloads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Three of the checkout's brokers as one cluster, with their ports 10 apart. Clients use the first. */
public final class CrossdockCluster implements Broker {
    private static final int PORT_STEP = 10;
    private static final int CLUSTER_PORT = 7800;
    private static final int MAX_NAMES = 100;

    private final List<CrossdockBroker> nodes = new ArrayList<>();

    private CrossdockCluster() {}

    public static CrossdockCluster start(Path checkout, Path folder, int portOffset, String javaOptions)
            throws IOException, InterruptedException {
        // One start alone first, so that only one launcher builds.
        CrossdockBroker.start(checkout, folder, portOffset, javaOptions).close();
        String listed = IntStream.range(0, 3)
                .mapToObj(node -> "127.0.0.1:" + (CLUSTER_PORT + portOffset + PORT_STEP * node))
                .collect(Collectors.joining(","));
        CrossdockCluster cluster = new CrossdockCluster();
        try {
            for (int node = 0; node < 3; node++) {
                cluster.nodes.add(new CrossdockBroker(
                        checkout,
                        folder.toAbsolutePath().resolve("node-" + node),
                        portOffset + PORT_STEP * node,
                        javaOptions,
                        List.of("--cluster", listed)));
                cluster.nodes.get(node).spawn();
            }
            for (CrossdockBroker node : cluster.nodes) {
                node.awaitReady();
            }
            return cluster;
        } catch (IOException | InterruptedException | RuntimeException e) {
            cluster.close();
            throw e;
        }
    }

    /** Makes a queue that the clients' node does not lead, so that every message crosses between nodes. */
    public String queueLedElsewhere() throws IOException, InterruptedException {
        for (int tries = 0; tries < MAX_NAMES; tries++) {
            String queue = "bench-" + Payloads.uniqueName();
            nodes.get(0).request("PUT", "/v1/queues/" + queue);
            if (leaderOf(queue) > 0) {
                return queue;
            }
            Thread.sleep(100);
        }
        throw new BenchmarkFailure("the first node still leads every shard");
    }

    /** The index of a node, or -1. */
    private int leaderOf(String queue) throws IOException {
        long shard = Commands.number("\"shard\":(\\d+)", nodes.get(0).request("GET", "/v1/queues/" + queue));
        long leader = Commands.number(
                "\"shard-" + shard + "\",\"leader\":(\\d+)", nodes.get(0).request("GET", "/v1/cluster"));
        for (int node = 0; node < nodes.size(); node++) {
            if (Commands.number("\"self\":(\\d+)", nodes.get(node).request("GET", "/v1/cluster")) == leader) {
                return node;
            }
        }
        return -1;
    }

    /** Waits until another node than the clients' leads the queue, as it will once all are back. Returns that node. */
    public CrossdockBroker awaitLeader(String queue) throws IOException, InterruptedException {
        for (int tries = 0; tries < 10 * MAX_NAMES; tries++) {
            int leader = leaderOf(queue);
            if (leader > 0) {
                return nodes.get(leader);
            }
            Thread.sleep(100);
        }
        throw new BenchmarkFailure("the queue's lead did not go back");
    }

    @Override
    public InetSocketAddress address(Protocol protocol) {
        return nodes.get(0).address(protocol);
    }

    @Override
    public BrokerProcess process() {
        return new BrokerProcess(
                nodes.get(0).process().pid(),
                nodes.stream().skip(1).map(CrossdockBroker::process).toList());
    }

    @Override
    public void close() {
        nodes.forEach(CrossdockBroker::kill);
        nodes.forEach(CrossdockBroker::close);
    }
}
