package io.crossdock.benchmarks;

import io.crossdock.benchmarks.broker.AccompaniedBroker;
import io.crossdock.benchmarks.broker.Broker;
import io.crossdock.benchmarks.broker.BrokerProcess;
import io.crossdock.benchmarks.broker.CrossdockBroker;
import io.crossdock.benchmarks.broker.CrossdockCluster;
import io.crossdock.benchmarks.broker.PeerBroker;
import io.crossdock.benchmarks.broker.RunningBroker;
import io.crossdock.benchmarks.broker.SelfSigned;
import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.TypeConversionException;

/** The command behind {@code benchmarks/run}. Tables go to standard output, and progress to standard error. */
@Command(
        name = "benchmarks/run",
        sortOptions = false,
        showDefaultValues = true,
        usageHelpWidth = 100,
        description = "Runs a workload on Crossdock, then on its reference, and compares the two.")
public final class Main implements Callable<Integer> {
    enum Side {
        OURS,
        REFERENCE
    }

    private final Path checkout = Path.of(System.getProperty("crossdock.checkout", "."));

    @Parameters(
            arity = "1..*",
            paramLabel = "WORKLOAD",
            description = "One or more of the names below.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    private List<Workload> workloads = new ArrayList<>();

    @Option(names = "--only", paramLabel = "ours|reference", description = "Run one side only.")
    private @Nullable Side only;

    @Option(
            names = "--peer",
            paramLabel = "NAME",
            description = "The reference to use instead: see benchmarks/peer list.")
    private @Nullable String peer;

    @Option(names = "--address", paramLabel = "HOST:PORT", description = "Start nothing, and measure the broker there.")
    private @Nullable InetSocketAddress address;

    @Option(names = "--pid", paramLabel = "PID", description = "With --address: its process, for CPU and memory.")
    private @Nullable Long pid;

    @Option(names = "--warm-up", paramLabel = "SECONDS", description = "Traffic before the first window.")
    private int warmUpSeconds = 45;

    @Option(names = "--window", paramLabel = "SECONDS", description = "Length of a window.")
    private int windowSeconds = 10;

    @Option(names = "--windows", paramLabel = "N", description = "Windows to take the median of.")
    private int windows = 3;

    @Option(names = "--backlog", paramLabel = "N", description = "Messages that Q4 stores.")
    private long backlog = 10_000_000;

    @Option(
            names = "--rate",
            paramLabel = "N",
            description = "Messages a second in P1, in place of half the peer's top rate.")
    private @Nullable Double rate;

    @Option(names = "--java-opts", paramLabel = "OPTIONS", description = "Added to JAVA_OPTS for Crossdock.")
    private @Nullable String javaOptions;

    @Option(names = "--port-offset", paramLabel = "N", description = "Added to Crossdock's ports.")
    private int portOffset = 2000;

    @Option(names = "--work-dir", paramLabel = "DIR", description = "For Crossdock's data and log; use a real disk.")
    private Path workDir = checkout.resolve("benchmarks/target/work");

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this help.")
    boolean help;

    public static void main(String[] args) {
        CommandLine command = new CommandLine(new Main())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .registerConverter(Workload.class, Main::workload)
                .registerConverter(InetSocketAddress.class, Main::socketAddress)
                .setExecutionExceptionHandler((error, unused, parsed) -> {
                    String text =
                            error instanceof BenchmarkFailure ? String.valueOf(error.getMessage()) : error.toString();
                    System.err.println("Failed: " + printable(text));
                    return 1;
                });
        command.getCommandSpec()
                .usageMessage()
                .footerHeading("%nWorkloads:%n")
                .footer(Workload.ALL.stream()
                        .map(each -> "  " + each.name() + "  " + each.description())
                        .toArray(String[]::new));
        System.exit(command.execute(args));
    }

    @Override
    public Integer call() throws Exception {
        require(warmUpSeconds >= 0, "--warm-up cannot be negative");
        require(windowSeconds > 0 && windows > 0 && backlog > 0, "--window, --windows and --backlog must be positive");
        require(rate == null || rate > 0, "--rate must be positive");
        require(pid == null || address != null, "--pid needs --address");
        require(pid == null || ProcessHandle.of(pid).isPresent(), "there is no process " + pid);
        require(
                address == null || (peer == null && only == null && javaOptions == null),
                "--address starts no broker, so --peer, --only and --java-opts do not apply");
        for (Workload workload : workloads) {
            // Targets against our own baseline say nothing about a peer.
            boolean targetsApply = peer == null || workload.reference() instanceof Workload.Peer;
            String table = Report.table(measure(workload), targetsApply ? workload.targets() : List.of());
            System.out.println(workload.name() + ": " + workload.description() + "\n" + table);
        }
        return 0;
    }

    /** What a paced workload is held to, or 0 for any other. */
    private double rateOf(Workload workload) throws Exception {
        if (!(workload.reference() instanceof Workload.Peer other) || other.topRate() == null) {
            return 0;
        }
        return rate != null
                ? rate
                : run(
                                        workload,
                                        other.name() + " unpaced",
                                        other.topRate(),
                                        unused -> new PeerBroker(checkout, other.name()),
                                        0)
                                .figures()
                                .median(Metric.RATE)
                        / 2;
    }

    private List<Report.Column> measure(Workload workload) throws Exception {
        double pace = rateOf(workload);
        if (address != null) {
            Broker running = new RunningBroker(address, pid == null ? null : new BrokerProcess(pid));
            return List.of(run(workload, "broker", workload.scenario(), unused -> running, pace));
        }
        List<Report.Column> columns = new ArrayList<>();
        if (only != Side.REFERENCE) {
            columns.add(run(workload, "crossdock", workload.scenario(), ours(), pace));
        }
        if (only != Side.OURS) {
            Workload.Reference reference = peer == null ? workload.reference() : new Workload.Peer(peer);
            if (reference instanceof Workload.Peer other) {
                columns.add(run(
                        workload,
                        other.name(),
                        Objects.requireNonNullElse(other.scenario(), workload.scenario()),
                        unused -> new PeerBroker(checkout, other.name()),
                        pace));
            } else if (reference instanceof Workload.Baseline baseline) {
                columns.add(run(workload, baseline.name(), baseline.scenario(), ours(), pace));
            }
        }
        return columns;
    }

    private Report.Column run(Workload workload, String name, Scenario scenario, Broker.Starter starter, double pace)
            throws Exception {
        System.err.println(workload.name() + ": running " + name);
        Settings settings = new Settings(
                Duration.ofSeconds(warmUpSeconds), Duration.ofSeconds(windowSeconds), windows, backlog, pace);
        return new Report.Column(name, scenario.run(starter, settings));
    }

    private Broker.Starter ours() {
        return new Broker.Starter() {
            @Override
            public Broker start(String options) throws IOException, InterruptedException {
                return startOurs(options);
            }

            @Override
            public Broker startWith(SelfSigned identity) throws IOException, InterruptedException {
                return startOurs(
                        "", "--set=tls.certificate=" + identity.certificate(), "--set=tls.key=" + identity.key());
            }

            @Override
            public AccompaniedBroker startWith(AccompaniedBroker.Companion companion)
                    throws IOException, InterruptedException {
                return AccompaniedBroker.start(
                        checkout,
                        workDir.toAbsolutePath(),
                        portOffset,
                        Objects.requireNonNullElse(javaOptions, ""),
                        companion);
            }

            @Override
            public CrossdockCluster startCluster(Duration delay) throws IOException, InterruptedException {
                return CrossdockCluster.start(
                        checkout, workDir, portOffset, Objects.requireNonNullElse(javaOptions, ""), delay);
            }
        };
    }

    private Broker startOurs(String prescribedOptions, String... arguments) throws IOException, InterruptedException {
        String options = Objects.requireNonNullElse(javaOptions, "") + " " + prescribedOptions;
        return CrossdockBroker.start(checkout, workDir, portOffset, options.strip(), arguments);
    }

    private static void require(boolean condition, String complaint) {
        if (!condition) {
            throw new BenchmarkFailure(complaint);
        }
    }

    /** A broker's error text may hold terminal escapes. */
    private static String printable(String text) {
        return text.replaceAll("[\\p{Cc}&&[^\\n\\t]]", "?");
    }

    private static Workload workload(String name) {
        return Workload.ALL.stream()
                .filter(each -> each.name().equalsIgnoreCase(name))
                .findFirst()
                .orElseThrow(() -> new TypeConversionException("there is no workload " + name));
    }

    private static InetSocketAddress socketAddress(String text) {
        Matcher parts = Pattern.compile("(.+):(\\d{1,5})").matcher(text);
        if (!parts.matches()) {
            throw new TypeConversionException("expected HOST:PORT");
        }
        InetSocketAddress parsed = new InetSocketAddress(parts.group(1), Integer.parseInt(parts.group(2)));
        if (parsed.isUnresolved()) {
            throw new TypeConversionException("unknown host " + parts.group(1));
        }
        return parsed;
    }
}
