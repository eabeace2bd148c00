package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.hazelcast.config.Config;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.core.Hazelcast;
import com.hazelcast.core.HazelcastInstance;
import io.vertx.core.json.JsonObject;
import jakarta.jms.JMSContext;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.MqttException;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Packaged brokers with TLS and logins, which share their limits through a Hazelcast that nobody else reaches. */
@SuppressWarnings("try") // Some connections are open only to count against a limit.
@Tag("load")
class ClusterLimitsTest {
    private static final String PASSWORD = "a-long-password";
    private static final int RATE = 12;

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private NodeProcesses nodes;

    private void start(int listenerRate) throws Exception {
        broker.setVariable("CROSSDOCK_ADMIN_PASSWORD", PASSWORD);
        nodes = new NodeProcesses(
                broker,
                "cluster.hazelcast=true",
                "http.maxRate=" + listenerRate,
                "cluster.lease=10s",
                "openwire.enabled=false",
                "kafka.enabled=false");
        for (int node = 0; node < 3; node++) {
            nodes.start(node);
        }
        awaitSharing(true, 0, 1, 2);
        define("ann", "maxConnections", 2);
        define("bob", "maxRate", RATE);
    }

    private void define(String user, String limit, int value) throws Exception {
        JsonObject fields = JsonObject.of("password", PASSWORD, "roles", List.of("admin"), limit, value);
        HttpResponse<String> made = send(0, "admin", "PUT", "/v1/users/" + user, fields.encode());
        assertThat(made.statusCode()).as(made.body()).isEqualTo(201);
    }

    @AfterEach
    void stop() throws IOException {
        nodes.close();
    }

    @Test
    void limitsHoldAcrossNodesAndAStockMemberIsRefused() throws Exception {
        start(0);
        CompletableFuture<Integer> othersSeenByStockMember = CompletableFuture.supplyAsync(this::runStockMember);
        try (JMSContext first = jms(0)) {
            JMSContext second = jms(1);
            awaitRefusal(2);
            second.close();
            Program.awaitUntil(() -> mqttGetsIn(2));
        }
        Program.awaitUntil(() -> oneRateIsSharedFairly("bob"));

        assertThat(listeningPorts(nodes.program(0))).containsExactly(1883, 5672, 7900, 7901, 7902, 8080, 61613);
        assertCountersAreSummed();
        assertThat(othersSeenByStockMember.join()).isZero();
        Program.awaitUntil(() -> nodes.program(0).err().contains("Refused a cluster connection from"));
    }

    @Test
    void aSplitLeavesEachSideItsLimitsAndTheyAreSharedAgainAfterItAndAfterARestart() throws Exception {
        start(RATE);
        Program.awaitUntil(() -> oneRateIsSharedFairly("admin"));
        try (JMSContext first = jms(0);
                JMSContext second = jms(0)) {
            awaitRefusal(2);
            int logged = nodes.program(2).err().length();
            nodes.cutHazelcast(2);
            awaitSharing(false, 2);
            try (JMSContext third = jms(2);
                    JMSContext fourth = jms(2)) {
                assertThat(mqttGetsIn(2)).isFalse();
                third.createProducer().send(third.createQueue("split"), "crosses");
                assertThat(first.createConsumer(first.createQueue("split")).receiveBody(String.class, 30_000))
                        .isEqualTo("crosses");

                // Long enough for Hazelcast to give the other side up, so that it must merge.
                Program.awaitUntil(
                        () -> nodes.program(2).err().substring(logged).contains("are [" + nodes.host(2) + ":7800]"));
            }
            nodes.heal();
            awaitSharing(true, 0, 1, 2);
            awaitRefusal(2);

            nodes.kill(1);
            nodes.start(1);
            awaitSharing(true, 0, 1, 2);
            awaitRefusal(1);

            nodes.kill(0);
            Program.awaitUntil(() -> mqttGetsIn(1));
        }
    }

    private void assertCountersAreSummed() throws IOException {
        for (int node = 0; node < 3; node++) {
            try (Socket client = new Socket(nodes.host(node), 1883)) {
                // A PINGREQ before any CONNECT, which each node counts.
                client.getOutputStream().write(new byte[] {(byte) 0xc0, 0});
                assertThat(client.getInputStream().readAllBytes()).isEmpty();
            }
        }
        Program.awaitUntil(() -> ClusterTest.violations(
                        send(0, "admin", "GET", "/v1/cluster", "").body())
                == 3);
    }

    /** Until each of these nodes counts what all others use, or what none does. */
    private void awaitSharing(boolean shared, int... asked) {
        for (int node : asked) {
            await().atMost(Program.PATIENCE)
                    .pollInterval(Duration.ofMillis(100))
                    .ignoreExceptionsInstanceOf(IOException.class)
                    .untilAsserted(() -> {
                        HttpResponse<String> status = send(node, "admin", "GET", "/v1/cluster", "");
                        assertThat(status.statusCode()).as(status.body()).isEqualTo(200);
                        assertThat(NodeProcesses.objects(new JsonObject(status.body()).getJsonArray("nodes")))
                                .filteredOn(other -> other.getBoolean("sharesLimits"))
                                .as("the nodes that %s counts", nodes.host(node))
                                .hasSize(shared ? 3 : 1);
                    });
        }
    }

    private JMSContext jms(int node) {
        JMSContext jms =
                new JmsConnectionFactory("amqp://" + nodes.host(node) + ":5672").createContext("ann", PASSWORD);
        jms.start();
        return jms;
    }

    private boolean mqttGetsIn(int node) throws MqttException {
        MqttConnectOptions options = new MqttConnectOptions();
        options.setMqttVersion(MqttConnectOptions.MQTT_VERSION_3_1_1);
        options.setUserName("ann");
        options.setPassword(PASSWORD.toCharArray());
        try (MqttClient client = new MqttClient("tcp://" + nodes.host(node) + ":1883", "", new MemoryPersistence())) {
            client.connect(options);
            client.disconnect();
            return true;
        } catch (MqttException refused) {
            return false;
        }
    }

    /** The user has no connection on that node, so only those on the others can fill its limit. */
    private void awaitRefusal(int node) throws Exception {
        Program.awaitUntil(
                () -> send(node, "ann", "GET", "/v1/queues", "").body().contains("is at its maxConnections (2)"));
        assertThat(mqttGetsIn(node)).isFalse();
    }

    /** Sends to every node as fast as it can for 2 s. Each node by itself would take the whole rate. */
    private boolean oneRateIsSharedFairly(String user) throws Exception {
        int[] taken = new int[3];
        int[] refused = new int[3];
        long endNanos = System.nanoTime() + Duration.ofSeconds(2).toNanos();
        for (int turn = 0; System.nanoTime() < endNanos; turn++) {
            int status = send(turn % 3, user, "POST", "/v1/topics/paced", "x").statusCode();
            (status == 429 ? refused : taken)[turn % 3]++;
            Clients.pace(5);
        }
        return IntStream.range(0, 3).allMatch(node -> taken[node] > 2 && refused[node] > taken[node])
                && IntStream.of(taken).sum() <= 2 * RATE * 1.25;
    }

    private HttpResponse<String> send(int node, String user, String method, String path, String body)
            throws IOException, InterruptedException {
        String login = Base64.getEncoder().encodeToString((user + ":" + PASSWORD).getBytes(StandardCharsets.UTF_8));
        return Nodes.HTTP.send(
                HttpRequest.newBuilder(URI.create("http://" + nodes.host(node) + ":8080" + path))
                        .header("Authorization", "Basic " + login)
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .timeout(Program.PATIENCE)
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    /** Returns how many other members it has found. Hazelcast either gives up, or makes a cluster of its own. */
    private int runStockMember() {
        try {
            HazelcastInstance stock = Hazelcast.newHazelcastInstance(stockMember());
            int others = stock.getCluster().getMembers().size() - 1;
            stock.getLifecycleService().terminate();
            return others;
        } catch (IllegalStateException gaveUp) {
            assertThat(gaveUp).hasMessageContaining("failed to start");
            return 0;
        }
    }

    /** It knows the cluster's name and the first node's port, and looks nowhere else. */
    private Config stockMember() {
        Config config = new Config().setClusterName("crossdock");
        Map.of(
                        "phone.home.enabled", "false",
                        "socket.bind.any", "false",
                        "logging.type", "none",
                        "max.join.seconds", "2",
                        "local.localAddress", nodes.host(9))
                .forEach((key, value) -> config.setProperty("hazelcast." + key, value));
        config.getNetworkConfig().setPort(7902).setPortAutoIncrement(false);
        JoinConfig join = config.getNetworkConfig().getJoin();
        join.getMulticastConfig().setEnabled(false);
        join.getAutoDetectionConfig().setEnabled(false);
        join.getTcpIpConfig().setEnabled(true).setConnectionTimeoutSeconds(1).addMember(nodes.host(0) + ":7902");
        return config;
    }

    /** Every TCP port on which the process listens, as Linux lists them. A further one would be a way in for local users. */
    private static Set<Integer> listeningPorts(Program program) throws IOException {
        Path process = Path.of("/proc", String.valueOf(program.handle().pid()));
        Program.assumeInstalled("Linux's /proc", Files.exists(process));
        List<String> open = new ArrayList<>();
        try (Stream<Path> files = Files.list(process.resolve("fd"))) {
            for (Path file : files.toList()) {
                try {
                    open.add(Files.readSymbolicLink(file).toString());
                } catch (NoSuchFileException closedMeanwhile) {
                    // A port that listens stays open.
                }
            }
        }
        Set<Integer> ports = new TreeSet<>();
        for (Path table : List.of(process.resolve("net/tcp"), process.resolve("net/tcp6"))) {
            for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
                String[] fields = line.strip().split(" +", -1);
                if (fields[3].equals("0A") && open.contains("socket:[" + fields[9] + "]")) {
                    ports.add(Integer.parseInt(fields[1].substring(fields[1].indexOf(':') + 1), 16));
                }
            }
        }
        return ports;
    }
}
