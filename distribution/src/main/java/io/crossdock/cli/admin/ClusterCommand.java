package io.crossdock.cli.admin;

import io.crossdock.api.Cluster;
import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cluster.transport.Certificates;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows and changes a cluster. */
@Command(name = "cluster", description = "Show a cluster, add shards, and drain or remove its nodes.")
public record ClusterCommand(Shell shell) {
    private static final long POLL_MILLIS = 250;
    private static final long ABSENCE_MILLIS = 30_000;
    private static final String PATH = "/v1/cluster";
    private static final String NODE = "The node's id, as 'cluster status' shows it.";
    private static final String NO_WAIT = "Return at once; the cluster goes on by itself.";

    @Command(
            name = "status",
            description =
                    "Show the nodes, each shard's leader and replicas, and how many failures the cluster can take.")
    void status(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        Doc status;
        try {
            status = dialog.get(PATH);
        } catch (Failure failure) {
            // A node that does not serve still tells how the shards stand.
            Doc problem = new Doc(failure.problem());
            if (!problem.list("shards").isEmpty()) {
                dialog.show(problem, new ClusterReport(shell, problem)::printShards);
            }
            throw failure;
        }
        dialog.show(status, new ClusterReport(shell, status)::print);
    }

    @Command(
            name = "drain",
            description =
                    "Move the clients and the leaders off a node, and its replicas too if other nodes can take them.")
    void drain(
            @Parameters(paramLabel = "NODE", description = NODE) int node,
            @Option(names = "--no-wait", description = NO_WAIT) boolean noWait,
            @Mixin Verb verb)
            throws InterruptedException {
        Dialog dialog = verb.open(shell);
        Doc answer = dialog.send("POST", path(node) + "/drain", null);
        if (!noWait) {
            Predicate<Doc> unfinished = shard -> shard.flag("moving") || shard.number("leader") == node;
            await(dialog, "shards are moving, or led by it", unfinished);
            while (getPatiently(dialog, PATH).children("nodes").stream()
                    .anyMatch(each ->
                            each.number("id") == node && !each.text("clients").equals(Cluster.GONE))) {
                Thread.sleep(POLL_MILLIS);
            }
        }
        dialog.done(answer, (noWait ? "draining node " : "drained node ") + node);
    }

    @Command(
            name = "shards",
            description =
                    "Add shards and spread the work over them, on a single node too. Without N, show how far that is.")
    void shards(
            @Parameters(
                            arity = "0..1",
                            paramLabel = "N",
                            description = "How many there are to be. It cannot be lowered.")
                    @Nullable
                    Integer count,
            @Option(names = "--no-wait", description = NO_WAIT) boolean noWait,
            @Mixin Verb verb)
            throws InterruptedException {
        Dialog dialog = verb.open(shell);
        if (count != null) {
            dialog.send("POST", Moves.PATH + "?count=" + count, null);
        }
        Doc progress = new Moves(shell, dialog).await(now -> count == null || noWait || now.flag("done"));
        dialog.show(
                progress,
                () -> shell.line(progress.number("shards") + " shards; "
                        + (progress.flag("done") ? "nothing is moving" : Moves.describe(progress))));
    }

    @Command(name = "resume", description = "Undo a drain.")
    void resume(@Parameters(paramLabel = "NODE", description = NODE) int node, @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.done(dialog.send("POST", path(node) + "/resume", null), "resumed node " + node);
    }

    @Command(
            name = "remove",
            description = "Move everything off a node, running or not, and forget it. If it runs, it then stops.")
    void remove(
            @Parameters(paramLabel = "NODE", description = NODE) int node,
            @Option(names = "--no-wait", description = NO_WAIT) boolean noWait,
            @Mixin Verb.Consent consent,
            @Mixin Verb verb)
            throws IOException, InterruptedException {
        Dialog dialog = verb.open(shell);
        consent.ask(shell, "remove node " + node + " for good");
        boolean asked = dialog.get(PATH).number("self") == node;
        Doc answer = dialog.send("DELETE", path(node), null);
        if (asked) {
            shell.note("that is the node at this URL, so follow it with 'cluster status' on another");
        } else if (!noWait) {
            Predicate<Doc> onNode = copy -> copy.number("node") == node;
            await(
                    dialog,
                    "shards are still on it",
                    shard -> shard.children("replicas").stream().anyMatch(onNode));
        }
        dialog.done(answer, (asked || noWait ? "removing node " : "removed node ") + node);
    }

    @Command(
            name = "certificates",
            description =
                    "Make the files for TLS between nodes. Copy the folder to each, and name it in cluster.certificates.")
    void certificates(@Parameters(paramLabel = "DIR") Path folder) throws IOException {
        Certificates.make(folder);
        shell.note("made ca.pem, node.pem and node.key in " + folder + "; whoever has node.key can join the cluster");
    }

    private void await(Dialog dialog, String what, Predicate<Doc> unfinished) throws InterruptedException {
        for (long told = 0; ; Thread.sleep(POLL_MILLIS)) {
            long left = getPatiently(dialog, PATH).children("shards").stream()
                    .filter(unfinished)
                    .count();
            if (left == 0) {
                return;
            }
            if (left != told) {
                shell.note(left + " " + what);
                told = left;
            }
        }
    }

    /** Retries while the node is unreachable. A node whose lease has lapsed closes its ports until it has rejoined. */
    static Doc getPatiently(Dialog dialog, String path) throws InterruptedException {
        for (long waitedMillis = 0; ; waitedMillis += POLL_MILLIS) {
            try {
                return dialog.get(path);
            } catch (Failure failure) {
                if (failure.exit() != Exit.UNREACHABLE || waitedMillis >= ABSENCE_MILLIS) {
                    throw failure;
                }
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    private static String path(int node) {
        return PATH + "/nodes/" + node;
    }
}
