package io.crossdock.cli.server;

import io.crossdock.api.Setting;
import io.crossdock.cli.config.Configuration;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.server.Offline;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Finds the mistakes in a configuration without starting. */
@Command(name = "config", description = "Work with the configuration.")
public record ConfigCommand(Shell shell) {

    @Command(name = "check", description = "Check a file, the environment's settings and the key files that they name.")
    void check(
            @Parameters(paramLabel = "FILE", arity = "0..1", description = "Default: $CROSSDOCK_CONFIG") @Nullable
                    String file,
            @Option(names = "--config", paramLabel = "FILE", description = "The same, as serve takes it.") @Nullable
                    String config,
            @Option(names = "--show", description = "Print what it sets and declares, without secrets.") boolean show) {
        Configuration read = Configuration.load(Map.of(), shell, file != null ? file : config);
        Offline.checkSettings(read.settings());
        if (show) {
            for (Setting<?> setting : Configuration.declared()) {
                if (read.settings().has(setting)) {
                    boolean secret = setting.type() == Setting.Type.SECRET;
                    shell.line(setting.key() + ": "
                            + (secret ? "(hidden)" : read.settings().print(setting)));
                }
            }
            read.declarations()
                    .sections()
                    .forEach((section, entries) -> shell.line(section + ": " + String.join(", ", entries.keySet())));
        }
        shell.out().println("The configuration is valid.");
        shell.flush();
    }
}
