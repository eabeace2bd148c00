package io.crossdock.benchmarks.broker;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import io.crossdock.benchmarks.load.Payloads;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Three of the checkout's brokers as one cluster, with their ports 10 apart. Clients use one of them. */
public final class CrossdockCluster implements Broker {
    private static final int NODES = 3;
    private static final int PORT_STEP = 10;
    private static final int CLUSTER_PORT = 7800;
    private static final int CLUSTER_PORTS = 3;
    private static final int RELAY_PORT = 7900;
    private static final int MAX_TRIES = 600;

    private final List<CrossdockBroker> nodes = new ArrayList<>();
    private final List<DelayingRelay> relays = new ArrayList<>();
    private int clientsNode;

    private CrossdockCluster() {}

    /** With a delay, the nodes reach each other through relays in this process. */
    public static CrossdockCluster start(Path checkout, Path folder, int portOffset, String javaOptions, Duration delay)
            throws IOException, InterruptedException {
        // One start alone first, so that only one launcher builds.
        CrossdockBroker.start(checkout, folder, portOffset, javaOptions).close();
        List<String> listed = IntStream.range(0, NODES)
                .mapToObj(node ->
                        "127.0.0.1:" + ((delay.isZero() ? CLUSTER_PORT : RELAY_PORT) + portOffset + PORT_STEP * node))
                .toList();
        CrossdockCluster cluster = new CrossdockCluster();
        try {
            for (int node = 0; node < NODES; node++) {
                int offset = portOffset + PORT_STEP * node;
                for (int port = offset; port < offset + CLUSTER_PORTS && !delay.isZero(); port++) {
                    cluster.relays.add(new DelayingRelay(RELAY_PORT + port, CLUSTER_PORT + port, delay));
                }
                cluster.nodes.add(new CrossdockBroker(
                        checkout,
                        folder.toAbsolutePath().resolve("node-" + node),
                        offset,
                        javaOptions,
                        List.of("--cluster", String.join(",", listed), "--set=cluster.address=" + listed.get(node))));
                cluster.nodes.get(node).spawn();
            }
            for (CrossdockBroker node : cluster.nodes) {
                node.awaitReady();
            }
            cluster.awaitBalance();
            return cluster;
        } catch (IOException | InterruptedException | RuntimeException e) {
            cluster.close();
            throw e;
        }
    }

    /** Waits until the nodes lead equally many shards, after which no leader moves. */
    public void awaitBalance() throws IOException, InterruptedException {
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            List<Long> led = List.copyOf(Pattern.compile("\"shard-\\d+\",\"leader\":(\\d+)")
                    .matcher(request("GET", "/v1/cluster", ""))
                    .results()
                    .collect(Collectors.groupingBy(found -> found.group(1), Collectors.counting()))
                    .values());
            if (led.size() == NODES && Collections.max(led) - Collections.min(led) <= 1) {
                return;
            }
            Thread.sleep(100);
        }
        throw new BenchmarkFailure("the leaders did not spread over the nodes");
    }

    /** Asks the clients' node. An answer that is no success is an IOException. */
    public String request(String method, String path, String body) throws IOException {
        return nodes.get(clientsNode).request(method, path, body);
    }

    /** Makes a queue that the clients' node does not lead, so that every message crosses between nodes. */
    public String queueLedElsewhere() throws IOException {
        return queueLedBy(node -> node >= 0 && node != clientsNode);
    }

    public String queueLedBy(CrossdockBroker leader) throws IOException {
        return queueLedBy(node -> node == nodes.indexOf(leader));
    }

    private String queueLedBy(IntPredicate wanted) throws IOException {
        for (int tries = 0; tries < MAX_TRIES; tries++) {
            String path = "/v1/queues/bench-" + Payloads.uniqueName();
            request("PUT", path, "");
            if (wanted.test(leaderOf("shard-" + Commands.number("\"shard\":(\\d+)", request("GET", path, ""))))) {
                return path.substring(path.lastIndexOf('/') + 1);
            }
        }
        throw new BenchmarkFailure("no queue came to the wanted node");
    }

    /** Returns the node that leads the definitions, and has the clients use another from now on. */
    public CrossdockBroker avoidController() throws IOException {
        int controller = leaderOf("definitions");
        clientsNode = (controller + 1) % NODES;
        return nodes.get(controller);
    }

    /** The index of a node, or -1. */
    private int leaderOf(String group) throws IOException {
        long leader = Commands.number("\"" + group + "\",\"leader\":(\\d+)", request("GET", "/v1/cluster", ""));
        for (int node = 0; node < NODES; node++) {
            if (Commands.number("\"self\":(\\d+)", nodes.get(node).request("GET", "/v1/cluster", "")) == leader) {
                return node;
            }
        }
        return -1;
    }

    @Override
    public InetSocketAddress address(Protocol protocol) {
        return nodes.get(clientsNode).address(protocol);
    }

    @Override
    public BrokerProcess process() {
        return new BrokerProcess(
                nodes.get(0).process().pid(),
                nodes.stream().skip(1).map(CrossdockBroker::process).toList());
    }

    @Override
    public void close() throws IOException {
        nodes.forEach(CrossdockBroker::kill);
        nodes.forEach(CrossdockBroker::close);
        for (DelayingRelay relay : relays) {
            relay.close();
        }
    }
}
