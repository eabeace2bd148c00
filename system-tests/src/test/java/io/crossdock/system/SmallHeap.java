package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One packaged broker or three, with a given heap and otherwise default limits. Each new client gets the next node. */
final class SmallHeap implements Nodes, AutoCloseable {
    final int count;
    final int heapMib;
    private final BrokerProcess broker;
    private final List<String> settings;
    private final AtomicInteger turn = new AtomicInteger();
    private final String loneHost = Nodes.newSubnet() + 10;
    private final NodeProcesses cluster;
    private Program lone;

    SmallHeap(BrokerProcess broker, int count, int heapMib, String... settings)
            throws IOException, InterruptedException {
        this.broker = broker;
        this.count = count;
        this.heapMib = heapMib;
        this.settings = List.of(settings);
        List<String> clustered = new ArrayList<>(this.settings);
        // No node is meant to die here, and on two busy cores a short lease could lapse.
        clustered.addAll(List.of("cluster.lease=30s", "cluster.electionTimeout=5s"));
        cluster = count == 1 ? null : new NodeProcesses(broker, clustered.toArray(String[]::new));
        // Only the optimising compiler has a fast cipher, which the nodes of a cluster need between them.
        String compiler = count == 1 ? "-XX:TieredStopAtLevel=1 " : "";
        broker.setVariable("JAVA_OPTS", compiler + "-Xmx" + heapMib + "m " + System.getProperty("load.jvm", ""));
        start();
    }

    private void start() throws IOException, InterruptedException {
        if (cluster != null) {
            for (int node = 0; node < count; node++) {
                cluster.start(node);
            }
            Program.awaitUntil(() -> cluster.isReady(0) && cluster.isReady(1) && cluster.isReady(2));
            // With logins on, only readiness is open to a stranger.
            if (request(0, "GET", "/v1/cluster", "").statusCode() == 200) {
                cluster.awaitHealthy();
            }
            return;
        }
        List<String> options = new ArrayList<>(List.of("--bind", loneHost, "--set=freePorts=false"));
        settings.forEach(setting -> options.add("--set=" + setting));
        lone = broker.start(options.toArray(String[]::new));
    }

    void killAndRestart() throws IOException, InterruptedException {
        programs().forEach(Program::kill);
        start();
    }

    private List<Program> programs() {
        return cluster == null
                ? List.of(lone)
                : IntStream.range(0, count).mapToObj(cluster::program).toList();
    }

    @Override
    public String host(int node) {
        return cluster == null ? loneHost : cluster.host(node % count);
    }

    InetSocketAddress next(Carrier carrier) {
        return carrier.at(host(turn.getAndIncrement() % count));
    }

    JsonObject rest(String method, String path, String body) throws IOException, InterruptedException {
        return rest(0, method, "/v1/" + path, body);
    }

    long status(String queue, String figure) throws IOException, InterruptedException {
        return rest("GET", "queues/" + queue, "").getJsonObject("status").getLong(figure);
    }

    String log() {
        return programs().stream().map(program -> program.out() + program.err()).collect(Collectors.joining());
    }

    /** As the broker says at its start, less room for a protocol's own fields. */
    int largestBodyBytes() {
        java.util.regex.Matcher line =
                java.util.regex.Pattern.compile("The largest message is (\\w+)").matcher(log());
        assertThat(line.find()).as(log()).isTrue();
        return (int) io.crossdock.api.Quantities.parseSize(line.group(1)) - 4_096;
    }

    /** The bytes that are in use in each part of the budget, summed over the nodes. */
    Map<String, Long> memory() throws IOException, InterruptedException {
        Map<String, Long> used = new TreeMap<>();
        NodeProcesses.objects(rest("GET", "connections?limit=1", "").getJsonArray("memory"))
                .forEach(part -> used.merge(part.getString("part"), part.getLong("usedBytes"), Long::sum));
        return used;
    }

    void assertAlive() {
        assertThat(programs().stream().allMatch(program -> program.handle().isAlive())
                        && !log().contains("OutOfMemory"))
                .as("every node lives: %s", log())
                .isTrue();
    }

    /** For when all clients have gone. Definitions stay, so they are left out. */
    void awaitIdleBudget() {
        assertAlive();
        await().atMost(Program.PATIENCE).pollDelay(Duration.ZERO).untilAsserted(() -> {
            Map<String, Long> used = memory();
            used.remove("definitions");
            // The question itself is on its way between the nodes.
            used.computeIfPresent(
                    "output", (part, sizeBytes) -> count > 1 && Math.abs(sizeBytes) < 1_024 ? 0 : sizeBytes);
            assertThat(used.values()).as("%s", used).hasSize(7).containsOnly(0L);
        });
    }

    @Override
    public void close() throws IOException {
        if (cluster != null) {
            cluster.close();
        }
    }
}
