package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;

/** One node becomes three, and then five with two gateways, and gains shards at each size, under the load of every protocol. */
@Tag("load")
class GrowthTest {
    private static final int DEVICES = 200;

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    /** How many nodes the clients may use. Each of their addresses stands for one of those. */
    private volatile int size = 1;

    @Test
    @Timeout(value = 10, unit = TimeUnit.MINUTES)
    void oneNodeGrowsIntoFiveAndLosesNothing() throws Exception {
        try (NodeProcesses nodes = new NodeProcesses(
                        broker,
                        "storage.shards=2",
                        "cluster.electionTimeout=2s",
                        "cluster.lease=15s",
                        "kafka.heartbeatInterval=1s",
                        "kafka.sessionTimeout=20s");
                Clients clients = new Clients(node -> nodes.host(node % size), 5)) {
            nodes.startAlone(0, "storage.shards=2");
            nodes.awaitHealthy();
            clients.slowDownIn(0);
            new MqttLoad(clients).addPublisher("mqtt.1", 1);
            List<JmsLoad> jms = List.of(JmsLoad.overAmqp(clients), JmsLoad.overOpenWire(clients));
            RabbitLoad rabbit = new RabbitLoad(clients);
            KafkaLoad kafka = new KafkaLoad(clients);
            new RestLoad(clients);
            for (int device = 0; device < DEVICES; device++) {
                connect(nodes, 0, "device-" + device).subscribe("fleet/all", 1).close();
            }
            clients.awaitProgress();

            withWitness(
                    nodes,
                    0,
                    () -> assertThat(cli(nodes, 0, "cluster", "shards", "3")).contains("3 shards; nothing is moving"));
            nodes.rest(0, "POST", "/v1/topics/fleet/all", "one");
            clients.awaitProgress();

            nodes.stop(0);
            nodes.startThree();
            size = 3;
            clients.awaitProgress();
            withWitness(nodes, 1, () -> cli(nodes, 2, "cluster", "shards", "5"));
            nodes.rest(2, "POST", "/v1/topics/fleet/all", "three");

            for (int gateway = 3; gateway < 5; gateway++) {
                nodes.start(gateway, "cluster.role=gateway");
            }
            nodes.awaitHealthy();
            size = 5;
            int shard = (nodes.rest(3, "GET", "/v1/queues/witness", "")
                                    .getJsonObject("status")
                                    .getInteger("shard")
                            + 1)
                    % 5;
            withWitness(
                    nodes,
                    3,
                    () -> assertThat(cli(nodes, 4, "queue", "move", "witness", "--shard", String.valueOf(shard)))
                            .contains("to shard " + shard));
            assertThat(nodes.rest(0, "GET", "/v1/queues/witness", "")
                            .getJsonObject("status")
                            .getInteger("shard"))
                    .isEqualTo(shard);
            nodes.rest(4, "POST", "/v1/topics/fleet/all", "five");
            assertGatewaysStoreNothingAndNeverVote(nodes);

            // The clients of a node that stops go elsewhere, and some of them find the gateway that is left.
            nodes.kill(4);
            nodes.stop(1);
            nodes.start(1);
            nodes.start(4, "cluster.role=gateway");
            nodes.awaitHealthy();
            clients.awaitProgress();

            for (int device = 0; device < DEVICES; device++) {
                try (RawMqtt client = connect(nodes, device % 5, "device-" + device)) {
                    for (String body : List.of("one", "three", "five")) {
                        assertThat(client.receive()).asString().isEqualTo(body);
                    }
                }
            }
            clients.stopSending();
            for (JmsLoad load : jms) {
                load.readBack();
            }
            rabbit.readBack();
            kafka.readBack();
            Program.awaitUntil(() -> clients.history.violations().isEmpty());
            clients.stopReceiving();
            assertThat(clients.history.violations()).isEmpty();
            System.out.println(clients.history.acknowledged() + " acknowledged messages survived the growth");
        }
    }

    private static RawMqtt connect(NodeProcesses nodes, int node, String clientId) throws IOException {
        return new RawMqtt(new InetSocketAddress(nodes.host(node), 1883), clientId, true);
    }

    private String cli(NodeProcesses nodes, int node, String... command) {
        Program program = broker.crossdock(
                Stream.concat(Stream.of(command), Stream.of("--url=http://" + nodes.host(node) + ":8080"))
                        .toArray(String[]::new));
        return program.result() + program.err();
    }

    /** Two connections that never reconnect must pass every message, once and in order, for as long as the work takes. */
    private static void withWitness(NodeProcesses nodes, int node, Runnable work) throws Exception {
        nodes.rest(node, "PUT", "/v1/queues/witness", "{'topics': ['witness']}");
        InetSocketAddress address = new InetSocketAddress(nodes.host(node), 1883);
        try (RawMqtt sender = new RawMqtt(address);
                RawMqtt session = connect(nodes, node, "witness-" + node).subscribe("witness", 1);
                RawMqtt consumer = new RawMqtt(address).subscribe("$queue/witness", 1)) {
            CompletableFuture<Void> done = CompletableFuture.runAsync(work);
            for (int number = 0; !done.isDone(); number++) {
                sender.publish("witness", 1, false, String.valueOf(number).getBytes(UTF_8));
                sender.awaitAcknowledgement();
                assertThat(session.receive()).asString().isEqualTo(String.valueOf(number));
                assertThat(consumer.receive()).asString().isEqualTo(String.valueOf(number));
                Clients.pace(5);
            }
            done.get();
            Program.awaitUntil(() -> nodes.rest(node, "GET", "/v1/queues/witness", "")
                            .getJsonObject("status")
                            .getInteger("messages")
                    == 0);
        }
    }

    private static void assertGatewaysStoreNothingAndNeverVote(NodeProcesses nodes) throws Exception {
        List<Integer> gateways = List.of(nodes.id(3), nodes.id(4));
        assertThat(nodes.status(0, "nodes"))
                .filteredOn(node -> node.getString("role").equals("gateway"))
                .map(node -> node.getInteger("id"))
                .containsExactlyInAnyOrderElementsOf(gateways);
        assertThat(nodes.status(3, "shards"))
                .hasSize(6)
                .allSatisfy(group -> assertThat(NodeProcesses.objects(group.getJsonArray("replicas")))
                        .map(replica -> replica.getInteger("node"))
                        .hasSize(3)
                        .doesNotContainAnyElementsOf(gateways));
        assertThat(nodes.data(3)).isDirectoryNotContaining("glob:**/shard-*");
    }
}
