package io.crossdock.cli.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.cli.config.Configuration;
import io.crossdock.cli.shell.Exit;
import io.crossdock.cli.shell.Failure;
import io.crossdock.cli.shell.Shell;
import io.crossdock.cluster.transport.Certificates;
import io.crossdock.core.broker.config.ClusterSettings;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Three nodes on this machine, each a process of its own, so that one can be killed to see what happens. */
@Command(
        name = "local",
        description = "Run three nodes on this machine, with their ports 10 apart, until it is told to stop.")
public final class LocalCluster implements Callable<Integer> {
    private static final int NODES = 3;
    private static final int PORT_STEP = 10;

    private final Shell shell;
    private final Class<?> mainClass;

    @Option(names = "--data", paramLabel = "DIR", description = "Holds a folder for each node. Default: ./cluster-data")
    Path data = Path.of("cluster-data");

    @Option(names = "--port-offset", paramLabel = "N", description = "Add this to every port.")
    int portOffset;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting for every node.")
    List<String> assignments = new ArrayList<>();

    public LocalCluster(Shell shell, Class<?> mainClass) {
        this.mainClass = mainClass;
        this.shell = shell;
    }

    @Override
    public Integer call() throws IOException {
        if (needsCertificates() && !Files.exists(certificates())) {
            Certificates.make(certificates());
        }
        StopSignal stop = StopSignal.install();
        List<Process> nodes = new ArrayList<>();
        try {
            List<CompletableFuture<Boolean>> ready = new ArrayList<>();
            for (int index = 0; index < NODES; index++) {
                nodes.add(new ProcessBuilder(command(index))
                        .redirectErrorStream(true)
                        .start());
                ready.add(relay(nodes.get(index)));
            }
            CompletableFuture<Boolean> all = new CompletableFuture<>();
            ready.forEach(one -> one.thenAccept(served -> {
                if (!served || ready.stream().allMatch(other -> other.getNow(false))) {
                    all.complete(served);
                }
            }));
            Object outcome = CompletableFuture.anyOf(all, stop.requested()).join();
            if (outcome instanceof Boolean served && !served) {
                throw new Failure(Exit.FAILED, "a node did not start");
            } else if (outcome != null) {
                print(
                        "The cluster is ready. Each line above begins with its node's process id. Try: crossdock cluster status");
            }
            stop.requested().join();
            return Exit.OK.code();
        } finally {
            // Unlike Process.destroy, this leaves their output open.
            nodes.forEach(node -> node.toHandle().destroy());
            nodes.forEach(node -> node.onExit().join());
        }
    }

    /** Without certificates, any other user of this machine could pass for a node. */
    private boolean needsCertificates() {
        return Configuration.load(Map.of(), shell, null)
                        .settings()
                        .get(ClusterSettings.CERTIFICATES)
                        .isEmpty()
                && assignments.stream()
                        .noneMatch(assignment -> assignment.startsWith(ClusterSettings.CERTIFICATES.key() + "="));
    }

    private Path certificates() {
        return data.resolve("certificates");
    }

    private List<String> command(int index) {
        int firstPort = ClusterSettings.PORT.defaultValue() + portOffset;
        List<String> command = new ArrayList<>(
                List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()));
        // The launcher tunes a short command's JVM for a quick start, which a broker's should not be.
        ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> !option.startsWith("-XX:TieredStopAtLevel"))
                .forEach(command::add);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), mainClass.getName(), "serve"));
        command.addAll(List.of("--data", data.resolve("node-" + (index + 1)).toString()));
        command.addAll(List.of("--port-offset", String.valueOf(portOffset + PORT_STEP * index)));
        Stream<String> all =
                IntStream.range(0, NODES).mapToObj(other -> "127.0.0.1:" + (firstPort + PORT_STEP * other));
        command.addAll(List.of("--cluster", all.collect(Collectors.joining(","))));
        if (needsCertificates()) {
            command.add("--set=" + ClusterSettings.CERTIFICATES.key() + "=" + certificates());
        }
        assignments.forEach(assignment -> command.add("--set=" + assignment));
        return command;
    }

    /** Copies a node's output. The future tells whether the node became ready before it exited. */
    private CompletableFuture<Boolean> relay(Process node) {
        CompletableFuture<Boolean> ready = new CompletableFuture<>();
        Thread thread = new Thread(() -> {
            node.inputReader(UTF_8).lines().forEach(line -> {
                print(node.pid() + " " + line);
                if (line.startsWith("Try: ")) {
                    ready.complete(true);
                }
            });
            ready.complete(false);
        });
        thread.setDaemon(true);
        thread.start();
        return ready;
    }

    private synchronized void print(String line) {
        shell.out().println(line);
        shell.flush();
    }
}
