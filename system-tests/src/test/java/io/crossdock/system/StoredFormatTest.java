package io.crossdock.system;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/**
 * The data folders of each released format must open whole in every later release. They have each kind of state twice:
 * under names that end in "a" in their checkpoints, and in "b" in the journals and Raft logs after them.
 *
 * <p>{@code -Dwriter=LAUNCHER -Dformat=N} writes a format's archives anew with that build. Only the format's own release may
 * do so, which for the first is 235e4a0.
 */
class StoredFormatTest {
    private static final String WRITER = System.getProperty("writer");

    /** The nodes have stored each other's addresses. No other test draws this subnet. */
    private static final String SUBNET = "127.251.0.";

    private static final String NO_CHECKPOINTS = "storage.checkpointInterval=1h";

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private int format;

    @Test
    void theFirstFormatOfASingleNodeOpensWhole() throws Exception {
        format = 1;
        openSingle();
    }

    @Test
    void theSecondFormatOfASingleNodeOpensWhole() throws Exception {
        format = 2;
        openSingle();
    }

    private void openSingle() throws Exception {
        if (isToBeWritten()) {
            writeSingle();
        }
        Path folder = broker.folder().resolve("released");
        archive("").unpack(folder);
        startSingle(folder);
        check(SampleClient.of(broker));
    }

    @Test
    void theFirstFormatOfThreeNodesOpensWholeAndAlike() throws Exception {
        format = 1;
        openThree();
    }

    @Test
    @Tag("load")
    void theSecondFormatOfThreeNodesOpensWholeAndAlike() throws Exception {
        format = 2;
        openThree();
    }

    private boolean isToBeWritten() {
        return WRITER != null && Integer.getInteger("format", 0) == format;
    }

    private DataArchive archive(String suffix) {
        return new DataArchive(Path.of("src/test/resources/data/format-" + format + suffix + ".zip"));
    }

    /** The first format had no object store. */
    private Stream<String> settings(Path parentOfStore, String... more) throws IOException {
        List<String> settings = new ArrayList<>(StoredSamples.SETTINGS);
        settings.addAll(List.of(more));
        if (format > 1) {
            settings.add("objectStore.url="
                    + Files.createDirectories(parentOfStore.resolve("objects")).toUri());
        }
        return settings.stream();
    }

    /** Only a leader serves its replica, so each node takes its turn at leading everything. */
    private void openThree() throws Exception {
        // Two builds on one machine take turns at the subnet.
        Path turn = Path.of(System.getProperty("java.io.tmpdir"), "crossdock-" + SUBNET + "lock");
        try (FileChannel lock = FileChannel.open(turn, CREATE, WRITE)) {
            lock.lock();
            try (NodeProcesses nodes = cluster()) {
                if (isToBeWritten()) {
                    writeCluster(nodes);
                }
                archive("-cluster").unpack(broker.folder());
                nodes.startThree();
                SampleClient client = SampleClient.of(nodes, 2);
                leadEverything(nodes, 2);
                check(client);
                Map<String, Object> contents = contents(client);
                for (int node : List.of(1, 0)) {
                    leadEverything(nodes, node);
                    assertThat(contents(SampleClient.of(nodes, node)))
                            .as("node %s", node)
                            .containsExactlyEntriesOf(contents);
                }
            }
        }
    }

    private void check(SampleClient client) throws Exception {
        try (StoredSamples samples = new StoredSamples(client, format)) {
            samples.check("a");
            samples.check("b");
        }
    }

    /** A node answers 503 while the lead of the definitions moves, so each request is repeated until it is taken. */
    private static void leadEverything(NodeProcesses nodes, int leader) throws Exception {
        List<Integer> ids = List.of(nodes.id(leader), nodes.id((leader + 1) % 3), nodes.id((leader + 2) % 3));
        for (String desiredState : List.of(ids.get(0) + "/resume", ids.get(1) + "/drain", ids.get(2) + "/drain")) {
            Program.awaitUntil(() -> nodes.request(0, "POST", "/v1/cluster/nodes/" + desiredState, "")
                                    .statusCode()
                            / 100
                    == 2);
        }
        Program.awaitUntil(Duration.ofMillis(50), () -> {
            HttpResponse<String> status = nodes.request(0, "GET", "/v1/cluster", "");
            return status.statusCode() == 200
                    && NodeProcesses.objects(new JsonObject(status.body()).getJsonArray("shards")).stream()
                            .allMatch(group -> group.getInteger("leader").equals(ids.get(0)));
        });
        // The other two are drained, so only this one takes clients.
        Program.awaitUntil(() -> nodes.isReady(leader));
    }

    /** What the queues, the logs and the retained topics hold. */
    private static Map<String, Object> contents(SampleClient client) throws Exception {
        Map<String, Object> contents = new TreeMap<>();
        for (JsonObject queue : client.list("queues?limit=1000", "queues")) {
            String path = SampleClient.queuePath(queue.getString("name"));
            contents.put(path + " bytes", queue.getJsonObject("status").getLong("sizeBytes"));
            contents.put(
                    path,
                    client.list(path + "/messages", "messages").stream()
                            .map(message -> Stream.of("id", "body", "failures")
                                    .map(message::getValue)
                                    .toList())
                            .toList());
        }
        for (JsonObject log : client.list("logs", "logs")) {
            String path = "logs/" + log.getString("name");
            contents.put(path, client.list(path + "/records?from=earliest", "records"));
        }
        contents.put("retained", client.rest("GET", "retained?filter=%23", ""));
        return contents;
    }

    private Program startSingle(Path data, String... more) throws IOException {
        Stream<String> settings = Stream.concat(settings(data, more), Stream.of("storage.shards=2"))
                .map(setting -> "--set=" + setting);
        return broker.start(
                Stream.concat(settings, data.equals(broker.data()) ? Stream.of() : Stream.of("--data", data.toString()))
                        .toArray(String[]::new));
    }

    /** A start waits out the old leases, so a longer one would slow the test, and a shorter one could lapse on a busy machine. */
    private NodeProcesses cluster() throws IOException {
        return new NodeProcesses(
                Nodes.usable(SUBNET),
                broker,
                settings(broker.folder(), "cluster.catchUpLog=1MiB", "cluster.lease=5s")
                        .toArray(String[]::new));
    }

    private void writeSingle() throws Exception {
        broker.useLauncher(Path.of(WRITER));
        Program first = startSingle(broker.data());
        try (StoredSamples samples = new StoredSamples(SampleClient.of(broker), format)) {
            samples.store("a");
            reclaimASegment(SampleClient.of(broker), broker.data(), "next");
            first.terminate();
            first.result();
            startSingle(broker.data(), NO_CHECKPOINTS);
            samples.store("b");
            broker.kill();
        }
        archive("").pack(broker.data(), List.of(broker.data()));
        broker.useLauncher(BrokerProcess.LAUNCHER);
    }

    /**
     * Each node comes back in another way. Node 0 was stopped, and has everything in its checkpoints. Node 1 was killed, and
     * has the second half only after its checkpoints. Node 2 was killed before that half, and gets it from the others' Raft logs.
     */
    private void writeCluster(NodeProcesses nodes) throws Exception {
        // The largest message follows the heap, and one must be larger than a segment.
        broker.setVariable("JAVA_OPTS", Nodes.QUICK_START + " -Xmx1g");
        broker.useLauncher(Path.of(WRITER));
        try (StoredSamples samples = new StoredSamples(SampleClient.of(nodes, 1), format)) {
            nodes.startThree();
            samples.store("a");
            // A snapshot is taken only once cluster.catchUpLog of entries has followed.
            reclaimASegment(SampleClient.of(nodes, 1), nodes.data(1), "x".repeat(1 << 20));
            for (int node = 0; node < 3; node++) {
                awaitPurgedRaftLog(nodes.data(node));
                nodes.stop(node);
                nodes.start(node, NO_CHECKPOINTS);
                nodes.awaitHealthy();
            }
            nodes.kill(2);
            Program.awaitUntil(() -> nodes.isReady(0) && nodes.isReady(1) && serving(nodes) == 2);
            samples.store("b");
            nodes.stop(0);
            nodes.kill(1);
            archive("-cluster")
                    .pack(
                            broker.folder(),
                            Stream.of(
                                            nodes.data(0),
                                            nodes.data(1),
                                            nodes.data(2),
                                            broker.folder().resolve("objects"))
                                    .filter(Files::exists)
                                    .toList());
            for (int node = 0; node < 3; node++) {
                nodes.wipe(node);
            }
        }
        broker.useLauncher(BrokerProcess.LAUNCHER);
    }

    private static long serving(NodeProcesses nodes) throws Exception {
        return nodes.status(1, "nodes").stream()
                .filter(node -> node.getString("state").equals("serving"))
                .count();
    }

    /** What one shard holds so far is then in a kept file. */
    private static void reclaimASegment(SampleClient client, Path data, String next) throws Exception {
        // The first makes the segment less than half live, and the second seals it.
        client.rest("POST", "queues/large/messages", "x".repeat(1 << 20));
        client.rest("POST", "queues/large/messages", "x".repeat(17 << 20));
        client.rest("POST", "queues/large/messages", next);
        client.rest("DELETE", "queues/large", "");
        Program.awaitUntil(() -> hasFile(data, ".*kept") && !hasFile(data, ".*0002.segment"));
    }

    /** Until a snapshot has taken the place of most of the large message. */
    private static void awaitPurgedRaftLog(Path data) {
        Program.awaitUntil(() -> hasFile(data, "snapshot.*md5")
                && DataArchive.filesIn(data.resolve("raft")).stream()
                                .mapToLong(file -> file.toFile().length())
                                .sum()
                        < 12 << 20);
    }

    private static boolean hasFile(Path data, String pattern) throws IOException {
        return DataArchive.filesIn(data).stream()
                .anyMatch(path -> path.getFileName().toString().matches(pattern));
    }
}
