package io.crossdock.cli.server;

import io.crossdock.api.Refusal;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import io.crossdock.cluster.recovery.Recovery;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Says what is left of a cluster that has lost a majority for good, and on consent recovers it. */
@Command(
        name = "recover",
        description =
                "Make a new cluster's data from the replicas that are left, once a majority is lost for good. Stop every node first.")
public final class RecoverCommand implements Callable<Integer> {
    private static final int MAX_NAMES = 20;

    private final Shell shell;

    @Option(names = "--data", paramLabel = "DIR", description = "The folder to recover. Default: that of serve.")
    @Nullable
    String data;

    @Option(names = "--config", paramLabel = "FILE", description = "Default: $CROSSDOCK_CONFIG")
    @Nullable
    String config;

    @Option(
            names = "--from",
            paramLabel = "DIR",
            description = "Another surviving node's folder, or a copy of it. Repeat it for more.")
    List<Path> others = new ArrayList<>();

    @Mixin
    Verb.Consent consent = new Verb.Consent();

    public RecoverCommand(Shell shell) {
        this.shell = shell;
    }

    @Override
    public Integer call() throws IOException {
        Path folder = DataCommand.folder(shell, data, config);
        try (Recovery recovery = Recovery.examine(folder, others)) {
            printRemains(recovery.remains());
            printLosses(recovery);
            shell.flush();
            consent.ask(shell, "give up the old cluster, and recover " + folder);
            recovery.run(shell::note);
        } catch (Refusal storage) {
            throw new IOException(storage.detail() + "; mend that, and run the same command again", storage);
        }
        shell.note("recovered " + folder
                + "; start it with --cluster as before, and every other node with an empty folder");
        return Exit.OK.code();
    }

    private void printRemains(List<Recovery.Remains> all) {
        Table table = new Table("SHARD", "REPLICAS LEFT", "TAKEN FROM", "LAST ENTRY", "NOTHING AFTER");
        for (Recovery.Remains remains : all) {
            Recovery.Source source = remains.source();
            if (source == null) {
                table.add(remains.name(), 0, remains.damaged() ? "(damaged)" : "(lost)", "", "");
            } else {
                Instant written = source.lastWritten().plusMillis(999).truncatedTo(ChronoUnit.SECONDS);
                Object time = source.lastWritten().equals(Instant.EPOCH) ? "" : written;
                table.add(
                        remains.name(),
                        remains.found(),
                        source.folder(),
                        source.end().index(),
                        time);
            }
        }
        table.print(shell, "");
    }

    private void printLosses(Recovery recovery) throws IOException {
        shell.line("");
        shell.line("What may be lost:");
        shell.line(
                "  - Whatever the lost nodes acknowledged before these replicas had it: messages, and new queues and users.");
        shell.line("    If these nodes were down or behind, that is everything since then.");
        shell.line("  - The settlements of that time, so that messages are delivered again.");
        shell.line("  - A part of a transaction of that time, if it spanned shards.");
        recovery.lostDestinations().forEach((shard, addresses) -> {
            shell.line(
                    "  - All of " + shard + ", with its retained messages, sessions and offsets, and the messages of "
                            + addresses.size() + " queues and logs" + (addresses.isEmpty() ? "." : ":"));
            addresses.stream().limit(MAX_NAMES).forEach(address -> shell.line("      " + address));
        });
        if (recovery.remains().stream().anyMatch(Recovery.Remains::damaged)) {
            shell.line(
                    "Damaged files stay in place. Afterwards, 'crossdock data check --repair' saves what it can of them.");
        }
    }
}
