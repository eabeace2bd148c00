package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.api.Settings;
import io.crossdock.cluster.ratis.Folders;
import io.crossdock.cluster.ratis.StoredLog;
import io.crossdock.cluster.recovery.Recovery;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.config.Declarations;
import io.crossdock.core.broker.server.Broker;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The way back for packaged brokers that have lost their majority for good. */
@Tag("load")
class ClusterRecoveryTest {
    private static final List<String> QUEUES =
            IntStream.range(0, 6).mapToObj(i -> "q" + i).toList();
    private static final List<String> GROUPS = List.of("definitions", "shard-0", "shard-1", "shard-2");

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void oneOfThreeDisksMakesANewClusterThatFencesTheOld() throws Exception {
        try (NodeProcesses nodes = new NodeProcesses(broker)) {
            nodes.startThree();

            send(nodes, 1, "first");
            awaitNoLag(nodes);
            Path earlier = copyOf(nodes, 0);
            send(nodes, 1, "second");
            nodes.rest(1, "POST", "/v1/queues/late/messages", "orphan");
            awaitNoLag(nodes);
            assertThatThrownBy(() -> Recovery.examine(nodes.data(0), List.of())).hasMessageContaining("locked");

            nodes.kill(1);
            nodes.kill(2);
            nodes.wipe(2);
            assertTellsThatAllIsAway(nodes);
            nodes.kill(0);
            // A power cut takes what the replicas had not synced, and this node's definitions had fallen behind its
            // shards.
            for (String group : GROUPS) {
                Folders.replace(earlier.resolve(group), nodes.data(0).resolve(group));
            }
            Folders.replace(new StoredLog(earlier, 0).folder(), new StoredLog(nodes.data(0), 0).folder());

            Program unasked = recover(nodes);
            assertThat(unasked.exitCode()).isNotZero();
            assertThat(unasked.out()).contains("What may be lost", "shard-2");
            assertThat(unasked.err()).contains("add --yes");
            assertThat(nodes.data(0).resolve("fenced")).doesNotExist();
            assertThat(crashAtEachStep(nodes.data(0), List.of())).isGreaterThan(GROUPS.size());

            nodes.start(0);
            nodes.start(2);
            assertIsFenced(nodes, 1);
            nodes.wipe(1);
            nodes.start(1);
            nodes.awaitHealthy();
            nodes.rest(2, "POST", "/v1/queues/new/messages", "own");
            assertThat(drain(nodes, 1, "new")).containsExactly("own");
            assertThat(nodes.request(1, "GET", "/v1/queues/late", "").statusCode())
                    .isEqualTo(404);
            for (String queue : QUEUES) {
                assertThat(drain(nodes, 2, queue)).containsExactly("first", "second");
            }
        }
    }

    @Test
    void eachShardComesFromTheFolderThatHasMostOfItAndOneWithNoReplicaIsNamed() throws Exception {
        try (NodeProcesses nodes = new NodeProcesses(broker)) {
            nodes.startThree();
            send(nodes, 1, "first");
            List<String> lost = new ArrayList<>();
            for (String queue : QUEUES) {
                if (nodes.rest(0, "GET", "/v1/queues/" + queue, "")
                                .getJsonObject("status")
                                .getInteger("shard")
                        == 2) {
                    lost.add(queue);
                }
            }
            nodes.stop(0);
            send(nodes, 1, "second");
            nodes.kill(1);
            nodes.kill(2);
            nodes.wipe(2);
            Folders.delete(nodes.data(0).resolve("shard-2"));
            Folders.delete(nodes.data(1).resolve("shard-2"));

            String from = "--from=" + nodes.data(1);
            Program killed = recover(nodes, from, "--yes");
            Program.awaitUntil(() -> Files.exists(nodes.data(0).resolve("fenced"))
                    || !killed.handle().isAlive());
            killed.kill();
            assertThat(lost)
                    .isNotEmpty()
                    .allSatisfy(queue -> assertThat(killed.out()).contains("queue://" + queue));
            if (Files.exists(nodes.data(0).resolve("membership"))) {
                assertThat(recover(nodes, from, "--yes").result()).contains("All of shard-2");
            }

            assertThat(nodes.start(1).exitCode()).isNotZero();
            assertThat(nodes.forget(1).err()).contains("has taken its data into another folder");
            nodes.wipe(1);
            nodes.startThree();
            for (String queue : QUEUES) {
                assertThat(drain(nodes, 2, queue))
                        .isEqualTo(lost.contains(queue) ? List.of() : List.of("first", "second"));
            }
        }
    }

    private void assertTellsThatAllIsAway(NodeProcesses nodes) throws Exception {
        Program.awaitUntil(() -> {
            try {
                return nodes.request(0, "GET", "/v1/cluster", "").body().contains("\"majority\":false")
                        && nodes.request(0, "GET", "/v1/cluster", "").statusCode() == 503;
            } catch (IOException closingItsPorts) {
                return false;
            }
        });
        JsonObject ready =
                new JsonObject(nodes.request(0, "GET", "/health/ready", "").body());
        assertThat(NodeProcesses.objects(ready.getJsonArray("shards")))
                .hasSameSizeAs(GROUPS)
                .allMatch(shard -> shard.getInteger("leader") == 0 && !shard.getBoolean("majority"));
        assertThat(nodes.request(0, "GET", "/metrics", "").body())
                .contains("crossdock_ready 0.0", "crossdock_shard_leader{shard=\"definitions\"} 0.0");
        Program status = broker.crossdock("cluster", "status", "--url=http://" + nodes.host(0) + ":8080");
        assertThat(status.exitCode()).isNotZero();
        assertThat(status.out()).contains("(unreachable)", "Away, for lack of a majority: definitions, shard-0");
    }

    /** Stops each run one step later than the last, until one finishes. Returns how many were stopped. */
    private static int crashAtEachStep(Path data, List<Path> others) throws IOException {
        Settings alone =
                Settings.NONE.with(BrokerSettings.DATA, data.toString()).with(BrokerSettings.RESERVE, 0L);
        for (int crashes = 0; ; crashes++) {
            AtomicInteger stepsLeft = new AtomicInteger(crashes);
            try (Recovery recovery = Recovery.examine(data, others)) {
                recovery.run(step -> {
                    if (stepsLeft.getAndDecrement() == 0) {
                        throw new CancellationException(step);
                    }
                });
                return crashes;
            } catch (CancellationException crash) {
                assertThatThrownBy(() -> Broker.launch(
                                alone.with(ClusterSettings.NODES, List.of("127.0.0.1:1")), Declarations.NONE))
                        .as(crash.getMessage())
                        .hasMessageContaining("its recovery was cut short");
            }
        }
    }

    private static void assertIsFenced(NodeProcesses nodes, int old) throws IOException {
        assertThat(nodes.start(old).exitCode()).isNotZero();
        assertThat(nodes.forget(old).err())
                .contains("'crossdock cluster recover' has replaced", "an empty data folder");
        assertThat(nodes.data(old).resolve("fenced")).content().contains("has replaced");
    }

    private Program recover(NodeProcesses nodes, String... more) {
        List<String> arguments = new ArrayList<>(List.of("cluster", "recover", "--data=" + nodes.data(0)));
        arguments.addAll(List.of(more));
        return broker.crossdock(arguments.toArray(String[]::new));
    }

    private Path copyOf(NodeProcesses nodes, int node) throws IOException {
        Path copy = broker.folder().resolve("earlier");
        nodes.signal(node, "STOP");
        Folders.replace(nodes.data(node), copy);
        nodes.signal(node, "CONT");
        nodes.awaitHealthy();
        return copy;
    }

    private static void send(NodeProcesses nodes, int node, String body) throws Exception {
        for (String queue : QUEUES) {
            nodes.rest(node, "POST", "/v1/queues/" + queue + "/messages", body);
        }
    }

    private static void awaitNoLag(NodeProcesses nodes) {
        Program.awaitUntil(() -> nodes.status(0, "shards").stream()
                .flatMap(shard -> NodeProcesses.objects(shard.getJsonArray("replicas")).stream())
                .allMatch(replica -> replica.getLong("lag") == 0));
    }

    private static List<String> drain(NodeProcesses nodes, int node, String queue) throws Exception {
        String path = "/v1/queues/" + queue;
        long count = nodes.rest(node, "GET", path, "").getJsonObject("status").getLong("messages");
        List<String> bodies = new ArrayList<>();
        while (bodies.size() < count) {
            bodies.add(nodes.request(node, "POST", path + "/receive?ack=auto&wait=20s", "")
                    .body());
        }
        return bodies;
    }
}
