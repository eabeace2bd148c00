package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.vertx.core.json.JsonObject;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.SSLSocketFactory;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What an operator does to a cluster of packaged brokers, and what its clients see meanwhile. */
class ClusterTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    @Tag("load")
    void aSingleNodeSeedsAClusterThatGrowsShrinksAndIsRestartedUnderLoad() throws Exception {
        // No node dies here, and a short lease could lapse while five JVMs share two cores.
        try (NodeProcesses nodes = new NodeProcesses(broker, "cluster.catchUpLog=1MiB", "cluster.lease=15s")) {
            Program single = broker.start("--data", nodes.data(1).toString(), "--set=storage.shards=4");
            String large = "x".repeat(3 << 20);
            for (int i = 0; i < 10; i++) {
                broker.rest("POST", "/v1/queues/seeded/messages", i + large);
            }
            single.terminate();
            single.result();
            nodes.startThree();

            AtomicInteger turn = new AtomicInteger();
            try (Relay balancer = new Relay(
                            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                            () -> new InetSocketAddress(nodes.host(turn.getAndIncrement() % 3), 5672),
                            (from, to) -> false);
                    Sender sender = new Sender(
                            "failover:(amqp://127.0.0.1:" + balancer.port() + ")?failover.maxReconnectDelay=100")) {
                nodes.stop(1);
                sender.awaitMore();
                nodes.start(1);
                nodes.awaitHealthy();
                grow(nodes);
                sender.awaitMore();
                shrink(nodes);
                sender.awaitMore();
                sender.finish();
            }
            for (int i = 0; i < 10; i++) {
                assertThat(nodes.request(3, "POST", "/v1/queues/seeded/receive?ack=auto&wait=10s", "")
                                .body()
                                .equals(i + large))
                        .isTrue();
            }
        }
    }

    private static void grow(NodeProcesses nodes) throws Exception {
        nodes.start(3);
        nodes.awaitHealthy();
        Program.awaitUntil(() -> nodes.status(3, "shards").stream()
                                .skip(1)
                                .map(shard -> shard.getInteger("leader"))
                                .filter(leader -> leader != 0)
                                .distinct()
                                .count()
                        >= 3
                && replicasOn(nodes, nodes.id(3)) == 3);
        nodes.awaitHealthy();
    }

    private void shrink(NodeProcesses nodes) throws Exception {
        int id = nodes.id(1);
        String url = "--url=http://" + nodes.host(0) + ":8080";
        broker.crossdock("cluster", "drain", String.valueOf(id), url).result();
        assertThat(replicasOn(nodes, id)).isZero();
        assertThat(broker.crossdock("cluster", "status", url).result()).contains("drained", "shard-3");
        broker.crossdock("cluster", "remove", String.valueOf(id), "--yes", url).result();
        Program removed = nodes.forget(1);
        assertThat(removed.exitCode()).isZero();
        assertThat(removed.err()).contains("was removed from its cluster");
        nodes.awaitHealthy();
    }

    private static long replicasOn(NodeProcesses nodes, int id) throws Exception {
        return nodes.status(0, "shards").stream()
                .skip(1)
                .flatMap(shard -> NodeProcesses.objects(shard.getJsonArray("replicas")).stream())
                .filter(replica -> replica.getInteger("node") == id)
                .count();
    }

    /** Sends without pause, and fails the test if one send fails or is not there at the end. */
    private static final class Sender implements AutoCloseable {
        private final AtomicInteger sent = new AtomicInteger();
        private final AtomicBoolean wanted = new AtomicBoolean(true);
        private final JMSContext jms;
        private final CompletableFuture<Void> sending;

        Sender(String url) {
            jms = new JmsConnectionFactory(url).createContext();
            sending = CompletableFuture.runAsync(
                    () -> {
                        while (wanted.get()) {
                            jms.createProducer().send(jms.createQueue("steady"), String.valueOf(sent.get()));
                            sent.incrementAndGet();
                            Clients.pace(10);
                        }
                    },
                    task -> new Thread(task).start());
        }

        void awaitMore() {
            int before = sent.get();
            Program.awaitUntil(() -> sending.isDone() || sent.get() > before + 1);
            assertThat(sending).isNotDone();
        }

        void finish() {
            wanted.set(false);
            sending.join();
            JMSConsumer consumer = jms.createConsumer(jms.createQueue("steady"));
            // The client sends again what its old connection had not confirmed, so one may come twice.
            for (int next = 0; next < sent.get(); ) {
                int number = Integer.parseInt(consumer.receiveBody(String.class, Program.PATIENCE.toMillis()));
                assertThat(number).isBetween(next - 1, next);
                next = number + 1;
            }
        }

        @Override
        public void close() {
            wanted.set(false);
            jms.close();
        }
    }

    @Test
    void clientsOfTheMajorityGoOnWhileThoseOfALostNodeAreClearedUp() throws Exception {
        try (NodeProcesses nodes = new NodeProcesses(broker)) {
            nodes.startThree();
            // A cluster is dear to start, so this one serves for that too.
            ClusterBackupTest.assertBackupsTearNothing(nodes, broker.folder(), 3);
            nodes.rest(0, "PUT", "/v1/queues/wills", "{'topics': ['gone/#']}");
            nodes.rest(0, "PUT", "/v1/queues/jobs", "");
            int lost = nodes.leader(1
                    + nodes.rest(0, "GET", "/v1/queues/jobs", "")
                            .getJsonObject("status")
                            .getInteger("shard"));
            int kept = (lost + 1) % 3;
            nodes.rest(kept, "POST", "/v1/queues/jobs/messages", "first");
            nodes.rest(kept, "POST", "/v1/queues/jobs/messages", "second");
            MqttConnectOptions withWill = new MqttConnectOptions();
            withWill.setWill("gone/device", "bye".getBytes(UTF_8), 1, false);
            try (JMSContext doomed = jms(nodes, lost);
                    JMSContext survivor = jms(nodes, kept);
                    JMSContext committer = new ActiveMQConnectionFactory(
                                    "failover:(tcp://%s:61616,tcp://%s:61616)?randomize=false"
                                            .formatted(nodes.host(lost), nodes.host(kept)))
                            .createContext(null, null, JMSContext.SESSION_TRANSACTED);
                    MqttClient device =
                            new MqttClient("tcp://" + nodes.host(lost) + ":1883", "device", new MemoryPersistence())) {
                device.connect(withWill);
                assertThat(doomed.createConsumer(doomed.createQueue("jobs")).receiveBody(String.class, 30_000))
                        .isEqualTo("first");
                String temporary = doomed.createTemporaryQueue().getQueueName();
                JMSConsumer worker = survivor.createConsumer(survivor.createQueue("jobs"));
                jakarta.jms.Message held = worker.receive(30_000);
                nodes.rest(kept, "PUT", "/v1/queues/doubtful", "");
                committer.createProducer().send(committer.createQueue("doubtful"), "maybe");

                for (int other : List.of(kept, (lost + 2) % 3)) {
                    nodes.cut(lost, other);
                    nodes.cut(other, lost);
                }
                CompletableFuture<Void> commit =
                        CompletableFuture.runAsync(committer::commit, task -> new Thread(task).start());
                assertThat(sendOrFail(nodes, lost)).isNotIn(200, 201, 202, 204);
                // With no answer, the client would say that the transaction was rolled back.
                assertThatThrownBy(commit::join).hasMessageContaining("the outcome of the transaction is unknown");
                Program.awaitUntil(() -> !device.isConnected() && !nodes.isReady(lost));

                jakarta.jms.Message again = worker.receive(30_000);
                assertThat(List.of(held.getBody(String.class), again.getBody(String.class)))
                        .containsExactly("second", "first");
                assertThat(again.getJMSRedelivered()).isTrue();
                again.acknowledge();
                assertThat(nodes.request(kept, "POST", "/v1/queues/wills/receive?ack=auto&wait=20s", "")
                                .body())
                        .isEqualTo("bye");
                Program.awaitUntil(() -> nodes.request(kept, "GET", "/v1/queues/" + temporary, "")
                                .statusCode()
                        == 404);
            }
            nodes.heal();
            nodes.awaitHealthy();
            for (String queue : List.of("jobs", "wills")) {
                assertThat(nodes.rest(lost, "GET", "/v1/queues/" + queue, "")
                                .getJsonObject("status")
                                .getLong("messages"))
                        .as(queue)
                        .isZero();
            }

            nodes.kill(lost);
            nodes.giveNewAddress(lost);
            nodes.start(lost);
            nodes.awaitHealthy();
            assertThat(nodes.status(kept, "nodes").stream().map(node -> node.getInteger("id")))
                    .containsExactly(1, 2, 3);
            assertThat(nodes.request(kept, "DELETE", "/v1/cluster/nodes/1", "").body())
                    .contains("add another first");
            assertRefusesStrangers(nodes, kept);
        }
    }

    private static JMSContext jms(NodeProcesses nodes, int node) {
        return new JmsConnectionFactory("amqp://" + nodes.host(node) + ":5672?jms.prefetchPolicy.all=0")
                .createContext(JMSContext.CLIENT_ACKNOWLEDGE);
    }

    private static int sendOrFail(NodeProcesses nodes, int node) throws InterruptedException {
        try {
            return nodes.request(node, "POST", "/v1/queues/jobs/messages", "never")
                    .statusCode();
        } catch (IOException disconnected) {
            return 0;
        }
    }

    private void assertRefusesStrangers(NodeProcesses nodes, int member) throws IOException {
        nodes.start(3, "cluster.name=other");
        Program.awaitUntil(() -> nodes.program(member).err().contains("belongs to the cluster 'other'"));
        nodes.kill(3);
        broker.crossdock("cluster", "certificates", "foreign").result();
        nodes.start(3, "cluster.certificates=foreign");
        Program.awaitUntil(() -> nodes.program(3).err().contains("PKIX path"));
    }

    @Test
    @Tag("load")
    void oneCommandStartsThreeNodesWhichShareTheirCountersThroughHazelcast() throws Exception {
        int offset = io.crossdock.fixtures.FreePorts.triples(1).get(0) - 7800;
        Program local = broker.crossdock(
                "cluster",
                "local",
                "--port-offset",
                String.valueOf(offset),
                "--set=storage.reserve=0",
                "--set=openwire.enabled=false",
                "--set=kafka.enabled=false");
        List<ProcessHandle> children = new ArrayList<>();
        try {
            local.awaitOutput("The cluster is ready.");
            children.addAll(local.handle().children().toList());
            try (SSLSocket stranger = (SSLSocket)
                    SSLSocketFactory.getDefault().createSocket(InetAddress.getLoopbackAddress(), 7802 + offset)) {
                // Hazelcast's port speaks TLS, with certificates that the command has made.
                assertThatThrownBy(stranger::startHandshake).hasMessageContaining("PKIX path");
            }
            for (int node = 0; node < 3; node++) {
                try (Socket client = new Socket(InetAddress.getLoopbackAddress(), 1883 + offset + 10 * node)) {
                    // A PINGREQ before any CONNECT, which each node counts.
                    client.getOutputStream().write(new byte[] {(byte) 0xc0, 0});
                    assertThat(client.getInputStream().readAllBytes()).isEmpty();
                }
            }
            // Over HTTP, since a command for each look would take a core from the nodes.
            HttpRequest status = HttpRequest.newBuilder(
                            URI.create("http://127.0.0.1:" + (8080 + offset) + "/v1/cluster"))
                    .build();
            await().atMost(Program.PATIENCE)
                    .pollInterval(Duration.ofMillis(500))
                    .untilAsserted(() -> assertThat(violations(Nodes.HTTP
                                    .send(status, BodyHandlers.ofString())
                                    .body()))
                            .as("%s", local.out())
                            .isEqualTo(3));
            assertThat(violations(broker.crossdock("cluster", "status", "--json", "--url=127.0.0.1:" + (8080 + offset))
                            .result()))
                    .isEqualTo(3);
            local.terminate();
            local.result();
            assertThat(children).hasSize(3).noneMatch(ProcessHandle::isAlive);
        } finally {
            Stream.concat(children.stream(), local.handle().children()).forEach(ProcessHandle::destroyForcibly);
        }
    }

    static long violations(String status) {
        return new JsonObject(status).getJsonObject("totals", new JsonObject()).getLong("mqtt.violations", 0L);
    }
}
