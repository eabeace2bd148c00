package io.crossdock.cli.server;

import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.cli.config.Configuration;
import io.crossdock.cli.config.Logging;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.server.Broker;
import io.netty.util.NetUtil;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Runs the broker until it is told to stop. */
@Command(name = "serve", description = "Run the broker.")
public final class Serve implements Callable<Integer> {
    private final Shell shell;

    @Option(names = "--data", paramLabel = "DIR", description = "The data folder. Default: ./data")
    @Nullable
    String data;

    @Option(
            names = "--config",
            paramLabel = "FILE",
            description = "A YAML file of settings. Default: $CROSSDOCK_CONFIG")
    @Nullable
    String config;

    @Option(names = "--bind", paramLabel = "ADDRESS", description = "The address to listen on. Default: 127.0.0.1")
    @Nullable
    String bind;

    @Option(names = "--port-offset", paramLabel = "N", description = "Add this to every port.")
    @Nullable
    String portOffset;

    @Option(
            names = "--cluster",
            paramLabel = "HOST:PORT,...",
            description = "The first cluster port of each node, this one's included.")
    @Nullable
    String cluster;

    @Option(names = "--allow-anonymous", description = "Listen beyond loopback although there is no user.")
    boolean allowAnonymous;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "Any setting; docs/configuration.md lists them.")
    Map<String, String> assignments = new LinkedHashMap<>();

    public Serve(Shell shell) {
        this.shell = shell;
    }

    @Override
    public Integer call() throws InterruptedException {
        Configuration configuration = configuration();
        Settings settings = configuration.settings();
        Logging.configureQueued(settings);
        StopSignal stop = StopSignal.install();
        try (Broker broker = Broker.launch(settings, configuration.declarations())) {
            // A node of a cluster may be told to stop while it still waits for the others.
            CompletableFuture.anyOf(broker.ready(), stop.requested())
                    .exceptionally(failure -> failure)
                    .join();
            if (broker.ready().isDone()) {
                broker.awaitReady();
                shell.out().print(greeting(settings, broker));
                shell.flush();
            }
            CompletableFuture.anyOf(broker.failed(), broker.removed(), stop.requested())
                    .join();
            if (broker.removed().isDone()) {
                shell.note(broker.removed().join());
            } else if (broker.failed().isDone()) {
                throw new Failure(Exit.FAILED, broker.failed().join());
            }
        } finally {
            Logging.flush();
        }
        shell.out().println("Crossdock has stopped.");
        shell.flush();
        return Exit.OK.code();
    }

    public Configuration configuration() {
        Map<String, String> flags = new LinkedHashMap<>(assignments);
        flags.compute(BrokerSettings.DATA.key(), (key, assigned) -> data == null ? assigned : data);
        flags.compute(BrokerSettings.BIND.key(), (key, assigned) -> bind == null ? assigned : bind);
        flags.compute(BrokerSettings.PORT_OFFSET.key(), (key, assigned) -> portOffset == null ? assigned : portOffset);
        flags.compute(ClusterSettings.NODES.key(), (key, assigned) -> cluster == null ? assigned : cluster);
        if (allowAnonymous) {
            flags.put(BrokerSettings.ALLOW_ANONYMOUS.key(), "true");
        }
        return Configuration.load(flags, shell, config);
    }

    public static String greeting(Settings settings, Broker broker) {
        Map<String, InetSocketAddress> listeners = broker.listeners();
        StringBuilder text = new StringBuilder("Crossdock " + version() + " is ready.\n");
        int width = listeners.keySet().stream().mapToInt(String::length).reduce(6, Math::max);
        String row = "  %-" + width + "s %s\n";
        Path data = Path.of(settings.get(BrokerSettings.DATA)).toAbsolutePath();
        text.append(row.formatted("data", Text.printable(data.toString())));
        new TreeMap<>(listeners)
                .forEach((name, address) -> text.append(row.formatted(name, NetUtil.toSocketAddressString(address))));
        InetSocketAddress http = listeners.get(BrokerSettings.HTTP.name());
        if (http != null) {
            String host = http.getAddress().isAnyLocalAddress()
                    ? "127.0.0.1:" + http.getPort()
                    : NetUtil.toSocketAddressString(http);
            String login = !broker.loginsRequired()
                    ? ""
                    : settings.has(BrokerSettings.ADMIN_PASSWORD) ? "-u admin " : "-u USER ";
            text.append("The console is at http://" + host + "/\n");
            text.append("Try: curl " + login + "-d hello http://" + host + "/v1/queues/demo/messages\n");
        }
        return text.toString();
    }

    public static String version() {
        return Objects.requireNonNullElse(Serve.class.getPackage().getImplementationVersion(), "(unpackaged)");
    }
}
