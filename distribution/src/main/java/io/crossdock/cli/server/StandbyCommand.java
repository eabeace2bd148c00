package io.crossdock.cli.server;

import io.crossdock.api.Settings;
import io.crossdock.cli.client.Verb;
import io.crossdock.cli.config.Configuration;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cli.shell.Table;
import io.crossdock.cluster.standby.StandbySites;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.rest.codec.Json;
import java.io.IOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Shows and promotes a standby. A standby can check no login, so these commands show the sites' certificate. */
@Command(name = "standby", description = "Watch and promote a standby site.")
public record StandbyCommand(Shell shell) {
    /** How to reach the node. */
    static final class Site {
        @Option(
                names = "--config",
                paramLabel = "FILE",
                description = "The node's settings. Default: $CROSSDOCK_CONFIG")
        @Nullable
        String config;

        @Option(
                names = "--at",
                paramLabel = "HOST:PORT",
                description = "Its standby port. Default: that of its settings.")
        @Nullable
        String address;

        @Option(names = "--certificates", paramLabel = "DIR", description = "Default: its standby.certificates")
        @Nullable
        String certificates;

        Settings settings(Shell shell) {
            Settings settings = Configuration.load(
                            certificates == null ? Map.of() : Map.of(StandbySettings.CERTIFICATES.key(), certificates),
                            shell,
                            config)
                    .settings();
            if (!StandbySettings.isOn(settings)) {
                throw Failure.usage(
                        "give the node's settings with --config, or the sites' certificates with --certificates");
            }
            return settings;
        }
    }

    @Command(name = "status", description = "Show a node's role, and how far a standby is behind.")
    void status(@Mixin Site site, @Option(names = "--json", description = "Print JSON.") boolean json)
            throws IOException {
        Map<String, ?> status =
                Json.object(Json.parse(StandbySites.status(site.settings(shell), site.address)), "the answer");
        if (json) {
            shell.printJson(status);
        } else {
            Table table = new Table();
            status.forEach((name, value) -> table.add(name, String.valueOf(value)));
            table.print(shell, "");
        }
        shell.flushOrFail();
    }

    @Command(name = "promote", description = "Stop the primary, fetch its last writes, and serve.")
    void promote(
            @Mixin Site site,
            @Option(names = "--force", description = "Do not ask the primary. Its last writes may be lost.")
                    boolean force,
            @Mixin Verb.Consent consent)
            throws IOException {
        Settings settings = site.settings(shell);
        consent.ask(
                shell,
                force ? "promote it without the primary's last writes" : "stop the primary, and promote the standby");
        shell.note(StandbySites.promote(settings, site.address, force));
    }
}
