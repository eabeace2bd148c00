package io.crossdock.benchmarks.broker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The checkout's own broker, started by its launcher on a new data folder. */
public final class CrossdockBroker implements Broker {
    private static final int HTTP_PORT = 8080;
    /** Long enough for the launcher to build the broker first. */
    private static final Duration START_LIMIT = Duration.ofMinutes(10);

    private static final long STOP_LIMIT_SECONDS = 60;

    private final Path checkout;
    private final int portOffset;
    private final String javaOptions;
    private final List<String> options;
    private final Path data;
    private final Path log;
    private final Thread stopOnExit = new Thread(this::discard);
    private volatile @Nullable Process process;
    private Duration timeToReady = Duration.ZERO;
    private long startNanos;

    CrossdockBroker(Path checkout, Path folder, int portOffset, String javaOptions, List<String> options)
            throws IOException {
        this.options = options;
        this.checkout = checkout;
        this.portOffset = portOffset;
        this.javaOptions = javaOptions;
        data = Files.createTempDirectory(Files.createDirectories(folder), "data-");
        log = folder.resolve("crossdock.log");
        Runtime.getRuntime().addShutdownHook(stopOnExit);
    }

    /** Data and the log go under {@code folder}. */
    public static Broker start(Path checkout, Path folder, int portOffset, String javaOptions, String... options)
            throws IOException, InterruptedException {
        CrossdockBroker broker =
                new CrossdockBroker(checkout, folder.toAbsolutePath(), portOffset, javaOptions, List.of(options));
        try {
            broker.launch();
        } catch (IOException | InterruptedException | RuntimeException e) {
            broker.close();
            throw e;
        }
        return broker;
    }

    public void launch() throws IOException, InterruptedException {
        spawn();
        awaitReady();
    }

    /** As kill -9 does. */
    public void kill() {
        Optional.ofNullable(process)
                .ifPresent(running -> running.destroyForcibly().onExit().join());
    }

    String request(String method, String path, String body) throws IOException {
        HttpURLConnection connection = open(path);
        connection.setRequestMethod(method);
        if (!body.isEmpty()) {
            connection.setDoOutput(true);
            connection.setRequestProperty("Content-Type", "text/plain");
            connection.getOutputStream().write(body.getBytes(UTF_8));
        }
        try (InputStream in = connection.getInputStream()) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    private HttpURLConnection open(String path) throws IOException {
        URI uri = URI.create("http://127.0.0.1:" + (HTTP_PORT + portOffset) + path);
        HttpURLConnection connection = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
        connection.setConnectTimeout(1_000);
        connection.setReadTimeout(15_000);
        return connection;
    }

    void spawn() throws IOException {
        if (isReady()) {
            throw new BenchmarkFailure(
                    "a broker already answers on port " + (HTTP_PORT + portOffset) + "; choose another --port-offset");
        }
        Path config = checkout.resolve("benchmarks/crossdock.yaml");
        ProcessBuilder builder =
                new ProcessBuilder(checkout.resolve("crossdock").toString(), "serve");
        builder.command().addAll(List.of("--config", config.toString(), "--data", data.toString()));
        builder.command().addAll(List.of("--port-offset", Integer.toString(portOffset)));
        builder.redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().merge("JAVA_OPTS", javaOptions, (inherited, ours) -> inherited + " " + ours);
        builder.command().addAll(options);
        startNanos = System.nanoTime();
        process = builder.start();
    }

    void awaitReady() throws IOException, InterruptedException {
        Process started = Objects.requireNonNull(process);
        while (!isReady()) {
            if (started.waitFor(10, TimeUnit.MILLISECONDS) || System.nanoTime() - startNanos > START_LIMIT.toNanos()) {
                throw new BenchmarkFailure(
                        "Crossdock did not start:\n" + Files.readString(log).strip());
            }
        }
        timeToReady = Duration.ofNanos(System.nanoTime() - startNanos);
    }

    private boolean isReady() throws IOException {
        HttpURLConnection connection = open("/health/ready");
        try {
            return connection.getResponseCode() / 100 == 2;
        } catch (IOException notListening) {
            return false;
        } finally {
            connection.disconnect();
        }
    }

    @Override
    public InetSocketAddress address(Protocol protocol) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), protocol.defaultPort + portOffset);
    }

    @Override
    public BrokerProcess process() {
        return new BrokerProcess(Objects.requireNonNull(process).pid());
    }

    @Override
    public Duration timeToReady() {
        return timeToReady;
    }

    @Override
    public void restart() throws IOException, InterruptedException {
        stop();
        launch();
    }

    @Override
    public void close() {
        Runtime.getRuntime().removeShutdownHook(stopOnExit);
        discard();
    }

    /** SIGTERM comes first, which also lets a flight recording be written. */
    private void stop() {
        Process running = process;
        if (running != null) {
            running.destroy();
            running.onExit()
                    .completeOnTimeout(running, STOP_LIMIT_SECONDS, TimeUnit.SECONDS)
                    .join();
            running.destroyForcibly().onExit().join();
        }
    }

    private void discard() {
        stop();
        try (Stream<Path> files = Files.walk(data)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.delete(file);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
