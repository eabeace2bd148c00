package io.crossdock.cli;

import static org.awaitility.Awaitility.await;

import io.crossdock.api.Text;
import io.crossdock.rest.Json;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows and changes a cluster. */
@Command(name = "cluster", description = "Show a cluster, and drain or remove its nodes.")
final class ClusterCommand {
    private static final long POLL_MILLIS = 250;
    private static final long ABSENCE_MILLIS = 30_000;
    private static final List<Integer> NODE_WIDTHS = List.of(5, 28, 12, 8, 0);
    private static final List<Integer> SHARD_WIDTHS = List.of(12, 7, 24, 0);
    private static final String NODE = "The node's id, as 'cluster status' shows it.";
    private static final String NO_WAIT = "Return at once; the cluster goes on by itself.";

    private final Shell shell;

    ClusterCommand(Shell shell) {
        this.shell = shell;
    }

    @Command(
            name = "status",
            description = "Show the nodes, and each shard's leader and replicas with their lag in batches.")
    void status(
            @Option(names = "--json", description = "Print the broker's answer.") boolean json,
            @Mixin ClientOptions broker) {
        Map<String, ?> status = broker.connect(shell).get("/v1/cluster");
        if (json) {
            shell.printJson(status);
        } else {
            row(NODE_WIDTHS, "NODE", "ADDRESS", "STATE", "WISH", "");
            for (Map<String, ?> node : all(status, "nodes")) {
                row(
                        NODE_WIDTHS,
                        node.get("id"),
                        node.get("address"),
                        node.get("state"),
                        node.get("wish"),
                        Objects.equals(node.get("id"), status.get("steward")) ? "steward" : "");
            }
            shell.out().println();
            row(SHARD_WIDTHS, "SHARD", "LEADER", "REPLICAS (LAG)");
            for (Map<String, ?> shard : all(status, "shards")) {
                row(
                        SHARD_WIDTHS,
                        shard.get("name"),
                        is(shard.get("leader"), 0) ? "none" : shard.get("leader"),
                        all(shard, "replicas").stream()
                                .map(copy -> copy.get("node") + " (" + (is(copy.get("lag"), -1) ? "?" : copy.get("lag"))
                                        + ")")
                                .collect(Collectors.joining("  ")),
                        isMoving(shard) ? "moving" : "");
            }
        }
        shell.flush();
    }

    @Command(
            name = "drain",
            description =
                    "Move the leaders off a node, and its replicas too if other nodes can take them. It still serves clients.")
    void drain(
            @Parameters(paramLabel = "NODE", description = NODE) int node,
            @Option(names = "--no-wait", description = NO_WAIT) boolean noWait,
            @Mixin ClientOptions broker)
            throws InterruptedException {
        RestClient client = broker.connect(shell);
        client.send("POST", "/v1/cluster/nodes/" + node + "/drain", null);
        if (!noWait) {
            await(
                    client,
                    "shards are moving, or led by it",
                    status -> all(status, "shards").stream()
                            .filter(shard -> isMoving(shard) || is(shard.get("leader"), node))
                            .count());
        }
    }

    @Command(name = "resume", description = "Undo a drain.")
    void resume(@Parameters(paramLabel = "NODE", description = NODE) int node, @Mixin ClientOptions broker) {
        broker.connect(shell).send("POST", "/v1/cluster/nodes/" + node + "/resume", null);
    }

    @Command(
            name = "remove",
            description = "Move everything off a node, running or not, and forget it. If it runs, it then stops.")
    void remove(
            @Parameters(paramLabel = "NODE", description = NODE) int node,
            @Option(names = "--yes", description = "Confirm it; it cannot be undone.") boolean yes,
            @Option(names = "--no-wait", description = NO_WAIT) boolean noWait,
            @Mixin ClientOptions broker)
            throws InterruptedException {
        if (!yes) {
            throw Failure.usage("removing node " + node + " cannot be undone; add --yes");
        }
        RestClient client = broker.connect(shell);
        boolean asked = is(client.get("/v1/cluster").get("self"), node);
        client.send("DELETE", "/v1/cluster/nodes/" + node, null);
        if (asked) {
            shell.note("that is the node at this URL, so follow it with 'cluster status' on another");
        } else if (!noWait) {
            await(
                    client,
                    "shards are still on it",
                    status -> all(status, "shards").stream()
                            .filter(shard ->
                                    all(shard, "replicas").stream().anyMatch(copy -> is(copy.get("node"), node)))
                            .count());
        }
    }

    @Command(
            name = "certificates",
            description =
                    "Make the files for TLS between nodes. Copy the folder to each, and name it in cluster.certificates.")
    void certificates(@Parameters(paramLabel = "DIR") Path folder) throws IOException {
        io.crossdock.cluster.net.Certificates.make(folder);
        shell.note("made ca.pem, node.pem and node.key in " + folder + "; whoever has node.key can join the cluster");
    }

    private void await(RestClient client, String what, java.util.function.ToLongFunction<Map<String, ?>> remaining)
            throws InterruptedException {
        long told = 0;
        for (long left = remaining.applyAsLong(statusPatiently(client));
                left > 0;
                left = remaining.applyAsLong(statusPatiently(client))) {
            if (left != told) {
                shell.note(left + " " + what);
                told = left;
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    /** A node whose lease has lapsed closes its ports until it has joined again, and the move goes on meanwhile. */
    private static Map<String, ?> statusPatiently(RestClient client) throws InterruptedException {
        for (long waitedMillis = 0; ; waitedMillis += POLL_MILLIS) {
            try {
                return client.get("/v1/cluster");
            } catch (Failure failure) {
                if (failure.exit() != Exit.UNREACHABLE || waitedMillis >= ABSENCE_MILLIS) {
                    throw failure;
                }
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    private void row(List<Integer> widths, @Nullable Object... cells) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < cells.length; i++) {
            String cell = Text.printable(String.valueOf(cells[i]));
            line.append(cell).append(" ".repeat(1 + Math.max(0, widths.get(i) - cell.length())));
        }
        shell.out().println(line.toString().stripTrailing());
    }

    private static boolean isMoving(Map<String, ?> shard) {
        return shard.get("moving") instanceof Boolean moving && moving;
    }

    private static boolean is(@Nullable Object value, long number) {
        return value instanceof Number given && given.longValue() == number;
    }

    private static List<Map<String, ?>> all(Map<String, ?> parent, String field) {
        return Json.array(parent.get(field), field).stream()
                .<Map<String, ?>>map(item -> Json.object(item, field))
                .toList();
    }
}
