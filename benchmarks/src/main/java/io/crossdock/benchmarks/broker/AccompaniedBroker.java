package io.crossdock.benchmarks.broker;

import io.crossdock.benchmarks.load.BenchmarkFailure;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The checkout's broker, and a second server on the same machine that it works with. */
public final class AccompaniedBroker implements Broker {
    /** SeaweedFS takes the usual HTTP port, so it gets a loopback address of its own. */
    private static final String S3_HOST = "127.0.83.1";

    private static final int STANDBY_PORT = 7805;
    private static final int STANDBY_OFFSET = 100;

    /** The second server. */
    public enum Companion {
        S3,
        FOLDER,
        STANDBY
    }

    private final Path folder;
    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private @Nullable CrossdockBroker broker;

    private AccompaniedBroker(Path folder) {
        this.folder = folder;
    }

    public static AccompaniedBroker start(
            Path checkout, Path workDir, int portOffset, String javaOptions, Companion companion)
            throws IOException, InterruptedException {
        AccompaniedBroker both =
                new AccompaniedBroker(Files.createTempDirectory(Files.createDirectories(workDir), "companion-"));
        try {
            List<String> options = switch (companion) {
                case S3 -> both.startS3();
                case FOLDER -> List.of("--set=objectStore.url=" + both.folder.toUri());
                case STANDBY -> both.startStandby(checkout, portOffset, javaOptions);
            };
            CrossdockBroker first = new CrossdockBroker(checkout, workDir, portOffset, javaOptions, options);
            both.started.push(first);
            both.broker = first;
            first.launch();
            return both;
        } catch (IOException | InterruptedException | RuntimeException e) {
            both.close();
            throw e;
        }
    }

    private List<String> startS3() throws IOException, InterruptedException {
        Path weed = Path.of(
                Objects.requireNonNullElse(
                        System.getenv("XDG_CACHE_HOME"), System.getProperty("user.home") + "/.cache"),
                "crossdock-tests/seaweedfs/bin/weed");
        if (!Files.exists(weed)) {
            throw new BenchmarkFailure(weed + " is missing; .ci/run shows how to install it");
        }
        ProcessBuilder builder = new ProcessBuilder(
                        weed.toString(),
                        "server",
                        "-dir=" + folder,
                        "-ip=" + S3_HOST,
                        "-ip.bind=" + S3_HOST,
                        "-master.telemetry=false",
                        "-volume.port=8334",
                        "-master.volumeSizeLimitMB=256",
                        "-volume.max=0",
                        "-s3",
                        "-s3.port.iceberg=0")
                .redirectErrorStream(true)
                .redirectOutput(folder.resolve("s3.log").toFile());
        builder.environment().putAll(Map.of("AWS_ACCESS_KEY_ID", "bench", "AWS_SECRET_ACCESS_KEY", "benchbench"));
        Process server = builder.start();
        started.push(() -> server.destroyForcibly().waitFor());
        String endpoint = "http://" + S3_HOST + ":8333";
        Commands.run(
                "curl",
                "-sSf",
                "--noproxy",
                "*",
                "--retry",
                "60",
                "--retry-delay",
                "1",
                "--retry-all-errors",
                "-X",
                "PUT",
                "--aws-sigv4",
                "aws:amz:us-east-1:s3",
                "-u",
                "bench:benchbench",
                "-H",
                "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                endpoint + "/bench");
        return Stream.of("url=s3://bench", "endpoint=" + endpoint, "accessKey=bench", "secretKey=benchbench")
                .map(setting -> "--set=objectStore." + setting)
                .toList();
    }

    private List<String> startStandby(Path checkout, int portOffset, String javaOptions) throws IOException {
        Commands.run(
                checkout.resolve("crossdock").toString(),
                "cluster",
                "certificates",
                folder.resolve("sites").toString());
        String certificates = "--set=standby.certificates=" + folder.resolve("sites");
        CrossdockBroker standby = new CrossdockBroker(
                checkout,
                folder,
                portOffset + STANDBY_OFFSET,
                javaOptions,
                List.of(certificates, "--set=standby.of=127.0.0.1:" + (STANDBY_PORT + portOffset)));
        started.push(standby);
        standby.spawn();
        started.push(() -> System.err.println("  the standby at the end: "
                + standby.request("GET", "/metrics", "")
                        .lines()
                        .filter(line -> !line.startsWith("#"))
                        .toList()));
        return List.of(certificates);
    }

    /** How much of a log's first partition is on the broker's disk. */
    public long localBytes(String log) throws IOException {
        return Commands.number(
                "\"localBytes\":(\\d+)", Objects.requireNonNull(broker).request("GET", "/v1/logs/" + log, ""));
    }

    @Override
    public InetSocketAddress address(Protocol protocol) {
        return Objects.requireNonNull(broker).address(protocol);
    }

    @Override
    public BrokerProcess process() {
        return Objects.requireNonNull(broker).process();
    }

    @Override
    public void close() throws IOException {
        while (!started.isEmpty()) {
            try {
                started.pop().close();
            } catch (Exception e) {
                System.err.println("  a server did not stop cleanly: " + e);
            }
        }
        Commands.run("rm", "-rf", folder.toString());
    }
}
