package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.crossdock.api.Settings;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.core.broker.storage.Backup;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Backups of packaged brokers, taken while transactions cross their shards. */
class ClusterBackupTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    /** Takes backups from each of three nodes in turn, and opens each as a single node. Returns the commits that came before the last. */
    static List<Integer> assertBackupsTearNothing(NodeProcesses nodes, Path folder, int count) throws Exception {
        Map<Path, List<Integer>> backups = new LinkedHashMap<>();
        try (Transfers transfers = new Transfers(nodes)) {
            for (int i = 0; i < count; i++) {
                Path file = folder.resolve("backup-" + i + ".zip");
                backups.put(file, transfers.awaitMore());
                HttpRequest request = HttpRequest.newBuilder(
                                URI.create("http://" + nodes.host(i % 3) + ":8080/v1/backup"))
                        .build();
                assertThat(Nodes.HTTP
                                .send(request, HttpResponse.BodyHandlers.ofFile(file))
                                .statusCode())
                        .isEqualTo(200);
            }
        }
        for (Map.Entry<Path, List<Integer>> backup : backups.entrySet()) {
            Path data = Path.of(backup.getKey() + ".data");
            Backup.restore(backup.getKey(), data);
            try (Broker alone = Broker.start(Settings.NONE
                    .with(BrokerSettings.DATA, data.toString())
                    .with(BrokerSettings.RESERVE, 0L)
                    .with(BrokerSettings.FREE_PORTS, true))) {
                Transfers.assertWhole(
                        queue -> alone.call(session -> session.queues().describe(queue))
                                .messages(),
                        backup.getValue());
            }
        }
        return List.copyOf(backups.values()).get(count - 1);
    }

    @Test
    @Tag("load")
    void fiveNodesOfWhichNoneHasEveryShardAreRestoredToOneNodeAndToANewCluster() throws Exception {
        try (NodeProcesses nodes =
                new NodeProcesses(broker, "storage.shards=5", "cluster.electionTimeout=1s", "cluster.lease=10s")) {
            for (int node = 0; node < 5; node++) {
                nodes.start(node);
            }
            nodes.awaitHealthy();
            Program.awaitUntil(() -> nodes.status(0, "shards").stream()
                            .flatMap(shard -> NodeProcesses.objects(shard.getJsonArray("replicas")).stream())
                            .filter(replica -> replica.getInteger("node") == 5)
                            .count()
                    == 4);
            nodes.awaitHealthy();
            nodes.rest(0, "POST", "/v1/logs/history/records", "x".repeat(1 << 20));
            List<Integer> acknowledged = assertBackupsTearNothing(nodes, broker.folder(), 30);

            broker.crossdock("backup", "create", "last.zip", "--url=http://" + nodes.host(4) + ":8080")
                    .result();
            nodes.kill(3);
            nodes.kill(4);
            Program refused = broker.crossdock("backup", "create", "no.zip", "--url=http://" + nodes.host(0) + ":8080");
            assertThat(refused.exitCode()).isNotZero();
            assertThat(refused.err()).contains("a backup needs every shard", "has no leader");
            assertThat(broker.folder().resolve("no.zip")).doesNotExist();

            for (int node = 0; node < 3; node++) {
                nodes.kill(node);
                nodes.wipe(node);
            }
            // One from the midst of the transactions.
            broker.crossdock("backup", "restore", "backup-29.zip", "--data=" + nodes.data(1))
                    .result();
            nodes.startThree();
            await().atMost(Program.PATIENCE)
                    .untilAsserted(() -> Transfers.assertWhole(queue -> depth(nodes, queue), acknowledged));
            assertThat(nodes.rest(2, "GET", "/v1/logs/history/records?from=earliest", "")
                            .encode())
                    .contains("x".repeat(1 << 20));
            nodes.kill(1);
            nodes.rest(0, "POST", "/v1/queues/ledger-0-0/messages", "stored without the node that was restored");
        }
    }

    private static long depth(NodeProcesses nodes, String queue) {
        try {
            return nodes.rest(0, "GET", "/v1/queues/" + queue, "")
                    .getJsonObject("status")
                    .getLong("messages");
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }
}
