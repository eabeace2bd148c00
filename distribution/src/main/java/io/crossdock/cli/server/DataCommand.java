package io.crossdock.cli.server;

import io.crossdock.cli.config.Configuration;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.server.Offline;
import io.crossdock.core.broker.storage.DataCheck;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Verifies a stopped node's files. */
@Command(name = "data", description = "Work with a stopped node's data folder.")
public record DataCommand(Shell shell) {

    /** The folder that serve would use. */
    static Path folder(Shell shell, @Nullable String given, @Nullable String config) {
        return Path.of(
                given != null
                        ? given
                        : Configuration.load(Map.of(), shell, config).settings().get(BrokerSettings.DATA));
    }

    @Command(name = "check", description = "Read every stored message, and say what damage has cost.")
    int check(
            @Option(names = "--data", paramLabel = "DIR", description = "Default: that of serve.") @Nullable
                    String data,
            @Option(names = "--config", paramLabel = "FILE", description = "Default: $CROSSDOCK_CONFIG") @Nullable
                    String config,
            @Option(names = "--repair", description = "Move what is damaged to DIR/damaged, and give up what it held.")
                    boolean repair) {
        Path folder = folder(shell, data, config);
        List<DataCheck.Finding> findings;
        try {
            findings = Offline.checkData(folder, repair);
        } catch (IOException e) {
            throw new Failure(Exit.FAILED, "cannot check " + folder + ": " + e.getMessage());
        }
        for (DataCheck.Finding finding : findings) {
            shell.line(finding.damage());
            shell.out().println("  lost: " + finding.loss());
            String remedy = switch (finding.remedy()) {
                case REPAIRABLE -> "--repair sets it aside";
                case SET_ASIDE -> "set aside in " + folder.resolve("damaged");
                case PASSED_OVER -> "the broker passes over them and serves the rest";
                case RESTORE -> "it cannot be repaired; restore a backup";
            };
            shell.line("  " + remedy);
        }
        if (findings.isEmpty()) {
            shell.out().println("No damage was found.");
        }
        shell.flush();
        boolean sound = findings.stream().allMatch(finding -> finding.remedy() == DataCheck.Remedy.SET_ASIDE);
        return (sound ? Exit.OK : Exit.FAILED).code();
    }
}
