package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.core.json.JsonObject;
import java.net.http.HttpResponse;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What five packaged brokers survive, and what they tell their operator. */
@Tag("load")
class FiveNodesTest {
    private static final List<String> ZONES = List.of("a", "b", "c", "a", "b");
    private static final int QUEUES = 9;

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void threeReplicasLoseAShardWithTwoNodesAndFiveLoseNone() throws Exception {
        try (NodeProcesses nodes = new NodeProcesses(broker, "cluster.electionTimeout=1s", "cluster.lease=8s")) {
            for (int node = 0; node < 5; node++) {
                start(nodes, node, 3);
            }
            nodes.awaitHealthy();
            awaitTolerance(nodes, 0, 1);
            assertThat(cli(nodes, 0)).contains("can take 1 more failure.", "survives the loss of any one zone");
            for (int queue = 0; queue < QUEUES; queue++) {
                nodes.rest(0, "POST", "/v1/queues/q" + queue + "/messages", "before");
            }

            // Node 2 is alone in its zone, and so has a replica of every shard.
            int partner = otherReplicaOfTheFirstShard(nodes);
            int witness = 1;
            nodes.kill(2);
            nodes.kill(partner);
            assertShowsTheFirstShardAway(nodes, witness);
            assertServesAllButTheFirstShard(nodes, witness);

            start(nodes, 2, 5);
            start(nodes, partner, 5);
            nodes.awaitHealthy();
            assertThat(cli(nodes, witness)).contains("has cluster.replicas=5. The cluster keeps 3 until");
            for (int node = 0; node < 5; node++) {
                if (node != 2 && node != partner) {
                    nodes.stop(node);
                    start(nodes, node, 5);
                    nodes.awaitHealthy();
                }
            }
            awaitTolerance(nodes, witness, 2);

            int controller = nodes.leader(0);
            int survivor = (controller + 2) % 5;
            nodes.kill(controller);
            nodes.kill((controller + 1) % 5);
            Program.awaitUntil(
                    () -> nodes.request(survivor, "PUT", "/v1/queues/later", "").statusCode() < 300);
            for (int queue = 0; queue < QUEUES; queue++) {
                String path = "/v1/queues/q" + queue;
                nodes.rest(survivor, "POST", path + "/messages", "after");
                for (String body : List.of("before", "after")) {
                    assertThat(nodes.request(survivor, "POST", path + "/receive?ack=auto&wait=20s", "")
                                    .body())
                            .isEqualTo(body);
                }
            }
            assertThat(cli(nodes, survivor))
                    .contains("cannot take another failure")
                    .doesNotContain("Away");
        }
    }

    private static void start(NodeProcesses nodes, int node, int replicas) throws Exception {
        nodes.start(node, "cluster.zone=" + ZONES.get(node), "cluster.replicas=" + replicas);
    }

    private static int otherReplicaOfTheFirstShard(NodeProcesses nodes) throws Exception {
        List<Integer> ids = NodeProcesses.objects(
                        nodes.status(0, "shards").get(1).getJsonArray("replicas"))
                .stream()
                .map(replica -> replica.getInteger("node"))
                .toList();
        assertThat(ids).hasSize(3).contains(nodes.id(2));
        return ids.contains(nodes.id(0)) ? 0 : 3;
    }

    private void assertShowsTheFirstShardAway(NodeProcesses nodes, int witness) throws Exception {
        Program.awaitUntil(() -> nodes.request(witness, "GET", "/metrics", "")
                .body()
                .contains("crossdock_shard_majority{shard=\"shard-0\"} 0.0"));
        JsonObject ready = new JsonObject(
                nodes.request(witness, "GET", "/health/ready", "").body());
        assertThat(NodeProcesses.objects(ready.getJsonArray("shards")).subList(0, 2))
                .map(shard -> shard.getBoolean("majority"))
                .containsExactly(true, false);
        assertThat(cli(nodes, witness)).contains("Away, for lack of a majority: shard-0");
    }

    /** That holds for a node that starts meanwhile too. */
    private static void assertServesAllButTheFirstShard(NodeProcesses nodes, int witness) throws Exception {
        int served = NodeProcesses.objects(
                                nodes.rest(witness, "GET", "/v1/cluster", "").getJsonArray("shards"))
                        .get(2)
                        .getBoolean("majority")
                ? 1
                : 2;
        for (int round = 0; round < 2; round++) {
            String away = "/v1/queues/" + ShardOwnersTest.nameOn(0, "") + "/messages";
            HttpResponse<String> refused = nodes.request(witness, "POST", away, "never");
            assertThat(refused.statusCode()).isEqualTo(503);
            assertThat(refused.body()).contains("shard 0 has no leader");
            assertThatThrownBy(() -> ShardOwnersTest.logIn(nodes, witness, 0)).hasMessageContaining("0x88");
            nodes.rest(witness, "POST", "/v1/queues/" + ShardOwnersTest.nameOn(served, "") + "/messages", "stored");
            ShardOwnersTest.logIn(nodes, witness, served);
            assertThat(nodes.isReady(witness)).isTrue();
            if (round == 0) {
                nodes.kill(witness);
                start(nodes, witness, 3);
                Program.awaitUntil(() -> nodes.isReady(witness));
            }
        }
    }

    private static void awaitTolerance(NodeProcesses nodes, int node, int failures) {
        Program.awaitUntil(
                () -> nodes.rest(node, "GET", "/v1/cluster", "").getInteger("failuresTolerated") == failures);
    }

    private String cli(NodeProcesses nodes, int node) {
        return broker.crossdock("cluster", "status", "--url=http://" + nodes.host(node) + ":8080")
                .result();
    }
}
