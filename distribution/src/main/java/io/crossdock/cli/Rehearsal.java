package io.crossdock.cli;

import io.crossdock.api.Settings;
import io.crossdock.cli.config.Configuration;
import io.crossdock.cli.config.Logging;
import io.crossdock.cli.server.Serve;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.server.Broker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Starts a broker on a throw-away folder and free ports, and passes a message through it. The launcher runs this once for
 * each build, so that the JVM can archive the classes that a start and the commands load.
 */
public final class Rehearsal {
    private Rehearsal() {}

    public static void main(String[] args) throws IOException {
        Path data = Files.createTempDirectory("crossdock-rehearsal");
        Shell shell = new Shell(System.in, System.out, System.err, Map.of(), false);
        Settings settings = Configuration.load(Map.of(), shell, null)
                .settings()
                .with(BrokerSettings.DATA, data.toString())
                .with(BrokerSettings.FREE_PORTS, true)
                .with(BrokerSettings.RESERVE, 0L);
        Logging.configureQueued(settings);
        try (Broker broker = Broker.start(settings)) {
            shell.out().print(Serve.greeting(settings, broker));
            String url = "--url=127.0.0.1:" + broker.port(BrokerSettings.HTTP.name());
            // On a full disk nothing is stored, and sub would wait for ever.
            if (Main.run(shell, "pub", url, "queue://rehearsal", "hello") == Exit.OK.code()) {
                Main.run(shell, "sub", url, "queue://rehearsal", "--count=1");
            }
        } finally {
            Logging.flush();
            try (Stream<Path> files = Files.walk(data)) {
                for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                    Files.delete(file);
                }
            }
        }
        System.exit(Exit.OK.code());
    }
}
