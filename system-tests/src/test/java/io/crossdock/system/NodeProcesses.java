package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Packaged brokers as one cluster, over TLS. Each has a loopback address of its own and the usual ports, and the others
 * reach it through relays that a test can cut. Nodes are numbered from zero here, whatever ids the cluster gives them.
 */
final class NodeProcesses implements Nodes, AutoCloseable {
    private static final int PUBLIC_PORT = 7800;
    private static final int BOUND_PORT = 7900;

    private final BrokerProcess broker;
    private final String subnet;
    private final Map<Integer, Program> running = new ConcurrentHashMap<>();
    private final Map<Integer, Integer> moved = new ConcurrentHashMap<>();
    private final Map<String, Relay> relays = new HashMap<>();
    private final Set<List<String>> cuts = ConcurrentHashMap.newKeySet();
    private final Set<String> hazelcastCuts = ConcurrentHashMap.newKeySet();
    private final List<String> options;

    /** The broker extension owns the processes and the folder. */
    NodeProcesses(BrokerProcess broker, String... options) {
        this(Nodes.newSubnet(), broker, options);
    }

    /** For data that was written at certain addresses. The subnet is their first three numbers, with their dots. */
    NodeProcesses(String subnet, BrokerProcess broker, String... options) {
        this.subnet = subnet;
        this.broker = broker;
        this.options = List.of(options);
        broker.setVariable("JAVA_OPTS", QUICK_START);
        broker.crossdock("cluster", "certificates", "certificates").result();
    }

    @Override
    public String host(int node) {
        return subnet + (10 + moved.getOrDefault(node, node));
    }

    /** From its next start on. */
    void giveNewAddress(int node) {
        moved.put(node, 100 + node);
    }

    Path data(int node) {
        return broker.folder().resolve("node-" + node);
    }

    /** Without waiting. It is told of the first three, at their first addresses. */
    Program start(int node, String... more) throws IOException {
        String host = host(node);
        for (int port = 0; port < 3; port++) {
            boolean forHazelcast = port == 2;
            InetSocketAddress bound = new InetSocketAddress(host, BOUND_PORT + port);
            if (!relays.containsKey(host + port)) {
                relays.put(
                        host + port,
                        new Relay(
                                new InetSocketAddress(host, PUBLIC_PORT + port),
                                () -> bound,
                                (from, to) ->
                                        isCut(List.of(from.getHostAddress(), to.getHostAddress()), forHazelcast)));
            }
        }
        Map<String, String> settings = new LinkedHashMap<>(Map.of(
                "storage.reserve", "0",
                "cluster.address", host + ":" + PUBLIC_PORT,
                "cluster.port", String.valueOf(BOUND_PORT),
                "cluster.certificates", "certificates",
                "cluster.hazelcast", "false",
                "cluster.electionTimeout", "500ms",
                "cluster.lease", "3s",
                "storage.shards", "3"));
        Stream.concat(options.stream(), Stream.of(more))
                .map(option -> option.split("=", 2))
                .forEach(pair -> settings.put(pair[0], pair[1]));
        String listed = IntStream.range(10, 13)
                .mapToObj(last -> subnet + last + ":" + PUBLIC_PORT)
                .collect(Collectors.joining(","));
        Program program = broker.crossdock(Stream.concat(
                        Stream.of("serve", "--data", data(node).toString(), "--bind", host, "--cluster", listed),
                        settings.entrySet().stream().map(setting -> "--set=" + setting))
                .toArray(String[]::new));
        running.put(node, program);
        return program;
    }

    /** As a single node, at the address and with the data that it will have in the cluster. */
    void startAlone(int node, String setting) {
        running.put(
                node,
                broker.crossdock(
                        "serve",
                        "--data",
                        data(node).toString(),
                        "--bind",
                        host(node),
                        "--set=storage.reserve=0",
                        "--set=" + setting));
    }

    void startThree() throws IOException {
        for (int node = 0; node < 3; node++) {
            start(node);
        }
        awaitHealthy();
    }

    Program program(int node) {
        return running.get(node);
    }

    void kill(int node) {
        running.remove(node).kill();
    }

    /** By SIGTERM. */
    void stop(int node) {
        Program program = running.remove(node);
        program.terminate();
        program.result();
    }

    void signal(int node, String name) {
        broker.launch(
                        "/bin/sh",
                        "-c",
                        "kill -" + name + " " + running.get(node).handle().pid())
                .result();
    }

    void wipe(int node) throws IOException {
        try (Stream<Path> files = Files.walk(data(node))) {
            files.sorted(Comparator.reverseOrder())
                    .forEach(file -> file.toFile().delete());
        }
    }

    void cut(int from, int to) {
        cuts.add(List.of(host(from), host(to)));
    }

    /** Cuts a node off from the others' Hazelcast, and from nothing else. */
    void cutHazelcast(int node) {
        hazelcastCuts.add(host(node));
    }

    private boolean isCut(List<String> fromAndTo, boolean forHazelcast) {
        return cuts.contains(fromAndTo) || (forHazelcast && fromAndTo.stream().anyMatch(hazelcastCuts::contains));
    }

    void heal() {
        hazelcastCuts.clear();
        cuts.clear();
        relays.values().forEach(Relay::wake);
    }

    boolean isReady(int node) throws InterruptedException {
        try {
            return request(node, "GET", "/health/ready", "").statusCode() == 200;
        } catch (IOException down) {
            return false;
        }
    }

    /** The nodes or the shards, as a node shows them. */
    List<JsonObject> status(int node, String part) throws IOException, InterruptedException {
        HttpResponse<String> answer = request(node, "GET", "/v1/cluster", "");
        if (answer.statusCode() != 200) {
            throw new IOException(answer.body());
        }
        return objects(new JsonObject(answer.body()).getJsonArray(part));
    }

    static List<JsonObject> objects(JsonArray array) {
        return array.stream().map(JsonObject.class::cast).toList();
    }

    int id(int node) throws IOException, InterruptedException {
        return rest(node, "GET", "/v1/cluster", "").getInteger("self");
    }

    /** Of a group, by its place in the status: the definitions, and then the shards. Any node if none leads. */
    int leader(int group) throws InterruptedException {
        while (true) {
            try {
                return askWhoLeads(group);
            } catch (IOException leaseLapsedMeanwhile) {
                awaitHealthy();
            }
        }
    }

    private int askWhoLeads(int group) throws IOException, InterruptedException {
        int any = running.keySet().iterator().next();
        int id = status(any, "shards").get(group).getInteger("leader");
        String address = status(any, "nodes").stream()
                .filter(node -> node.getInteger("id") == id)
                .map(node -> node.getString("address"))
                .findFirst()
                .orElse("");
        return running.keySet().stream()
                .filter(node -> address.startsWith(host(node) + ":"))
                .findFirst()
                .orElse(any);
    }

    /** Until the nodes that run are the members, all serve, and every replica is in place. */
    void awaitHealthy() {
        AtomicReference<String> trouble = new AtomicReference<>();
        try {
            Program.awaitUntil(Duration.ofMillis(250), () -> {
                running.values()
                        .forEach(program -> assertThat(program.handle().isAlive())
                                .as(program.err())
                                .isTrue());
                trouble.set(trouble());
                return trouble.get() == null;
            });
        } catch (org.awaitility.core.ConditionTimeoutException e) {
            throw new AssertionError("the cluster did not heal: " + trouble.get(), e);
        }
    }

    private String trouble() throws InterruptedException {
        try {
            for (int node : running.keySet()) {
                HttpResponse<String> ready = request(node, "GET", "/health/ready", "");
                if (ready.statusCode() != 200) {
                    return host(node) + ": " + ready.body();
                }
            }
            int any = running.keySet().iterator().next();
            List<JsonObject> nodes = status(any, "nodes");
            List<JsonObject> shards = status(any, "shards");
            boolean healthy = nodes.size() == running.size()
                    && nodes.stream().allMatch(node -> node.getString("state").equals("serving"))
                    && shards.stream()
                            .allMatch(shard -> shard.getInteger("leader") != 0
                                    && !shard.getBoolean("moving")
                                    && objects(shard.getJsonArray("replicas")).stream()
                                            .allMatch(replica -> replica.getLong("lag") >= 0));
            return healthy ? null : nodes + " " + shards;
        } catch (IOException e) {
            return e.toString();
        }
    }

    /** One that the cluster has removed ends by itself. */
    Program forget(int node) {
        return running.remove(node);
    }

    @Override
    public void close() throws IOException {
        running.values().forEach(Program::kill);
        for (Relay relay : relays.values()) {
            relay.close();
        }
    }
}
