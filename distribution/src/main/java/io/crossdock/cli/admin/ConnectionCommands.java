package io.crossdock.cli.admin;

import io.crossdock.cli.client.Dialog;
import io.crossdock.cli.client.Doc;
import io.crossdock.cli.client.RestClient;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.client.Words;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The subcommands of {@code connection}. */
@Command(name = "connection", description = "List and close connections, and see why they ended.")
public record ConnectionCommands(Shell shell) {
    private static final double MIB = 1 << 20;

    @Command(name = "list", description = "List the connections of every node, oldest first, and the memory budget.")
    void list(
            @Parameters(
                            arity = "0..1",
                            paramLabel = "TEXT",
                            description = "Only those whose protocol, name, user or address holds this.")
                    @Nullable
                    String match,
            @Option(
                            names = "--count",
                            paramLabel = "N",
                            defaultValue = "1000",
                            description = "At most this many, up to the default of 1000.")
                    int count,
            @Option(names = "--by-memory", description = "Those that hold most memory first.") boolean byMemory,
            @Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        Doc page = dialog.get("/v1/connections?limit=" + count + (byMemory ? "&order=memory" : "")
                + RestClient.parameter("match", match));
        Table table = new Table(
                "ID", "NODE", "PROTOCOL", "NAME", "USER", "ADDRESS", "SINCE", "SUBSCRIPTIONS", "UNSENT", "MEMORY");
        dialog.list(page.children("connections"), "no connection was found", table, each -> {
            List<Object> row = new ArrayList<>(
                    each.child("client").cells("connection", "node", "protocol", "name", "user", "remoteAddress"));
            row.add(Words.ago(each.text("connectedAt")));
            row.addAll(each.cells("subscriptions", "unsentBytes", "memoryBytes"));
            return row;
        });
        if (!verb.json) {
            noteBudget(page.children("memory"));
        }
        if (page.number("total") > count) {
            shell.note("these are " + count + " of " + page.number("total") + "; give a TEXT to narrow them");
        }
    }

    /** Prints one line of memory use for each node. */
    private void noteBudget(List<Doc> parts) {
        Map<Long, List<String>> byNode = new TreeMap<>();
        for (Doc part : parts) {
            long waiting = part.number("waiting");
            double usedMib = part.number("usedBytes") / MIB;
            double limitMib = part.number("limitBytes") / MIB;
            String used = String.format(Locale.ROOT, "%s %.1f of %.0f", part.text("part"), usedMib, limitMib);
            byNode.computeIfAbsent(part.number("node"), unused -> new ArrayList<>())
                    .add(used + (waiting == 0 ? "" : " (" + waiting + " waiting)"));
        }
        byNode.forEach((node, used) -> shell.note("memory of node " + node + ", in MiB: " + String.join(", ", used)));
    }

    @Command(name = "closed", description = "List the latest disconnects, with their reasons.")
    void closed(@Mixin Verb verb) {
        Dialog dialog = verb.open(shell);
        dialog.list(
                dialog.get("/v1/disconnects").children("disconnects"),
                "no connection has ended",
                new Table("WHEN", "CLIENT", "USER", "REASON"),
                each -> List.of(
                        Words.ago(each.text("at")),
                        Words.client(each.child("client")),
                        each.child("client").text("user"),
                        each.text("reason")));
    }

    @Command(name = "close", description = "Close a connection. What it holds goes back to its queues.")
    void close(@Parameters(paramLabel = "ID") String id, @Mixin Verb.Consent consent, @Mixin Verb verb)
            throws IOException {
        Dialog dialog = verb.open(shell);
        consent.ask(shell, "close the connection " + id);
        dialog.done(dialog.send("DELETE", "/v1/connections/" + RestClient.encode(id), null), "closed it");
    }
}
