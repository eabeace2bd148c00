package io.crossdock.system;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;

/** SeaweedFS with the bucket {@code tests}, on a loopback address of its own, and a relay before it. */
final class S3Server implements AutoCloseable {
    private static final Path WEED = Path.of(
            Objects.requireNonNullElse(System.getenv("XDG_CACHE_HOME"), System.getProperty("user.home") + "/.cache"),
            "crossdock-tests/seaweedfs/bin/weed");
    private static final int PORT = 8333;

    final Relay relay;
    volatile boolean stalled;
    private final String host = Nodes.newSubnet() + 10;
    private final BrokerProcess broker;

    /** Starts it without waiting, and points the brokers and commands that start from now on at it. The extension ends it. */
    S3Server(BrokerProcess broker) throws IOException {
        Program.assumeInstalled("seaweedfs from conda-forge, as .ci/run installs it", Files.exists(WEED));
        this.broker = broker;
        relay = new Relay(
                new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                () -> new InetSocketAddress(host, PORT),
                (from, to) -> stalled);
        Map.of(
                        "AWS_EC2_METADATA_DISABLED",
                        "true",
                        "AWS_ACCESS_KEY_ID",
                        "test",
                        "AWS_SECRET_ACCESS_KEY",
                        "testtest",
                        "CROSSDOCK_OBJECT_STORE_URL",
                        "s3://tests/site",
                        "CROSSDOCK_OBJECT_STORE_ENDPOINT",
                        "http://127.0.0.1:" + relay.port(),
                        "CROSSDOCK_OBJECT_STORE_ACCESS_KEY",
                        "test",
                        "CROSSDOCK_OBJECT_STORE_SECRET_KEY",
                        "testtest")
                .forEach(broker::setVariable);
        Files.createDirectory(broker.folder().resolve("s3"));
        broker.launch(
                WEED.toString(),
                ("server -dir s3 -ip " + host + " -ip.bind " + host
                                + " -master.telemetry=false -volume.port 8334 -master.volumeSizeLimitMB 256 -volume.max 0 -s3 -s3.port.iceberg 0")
                        .split(" ", -1));
    }

    void awaitBucket() {
        Program.awaitUntil(
                Duration.ofMillis(200),
                () -> broker.outside(
                                        "curl",
                                        "-sf",
                                        "--noproxy",
                                        "*",
                                        "-X",
                                        "PUT",
                                        "--aws-sigv4",
                                        "aws:amz:us-east-1:s3",
                                        "-u",
                                        "test:testtest",
                                        "-H",
                                        "x-amz-content-sha256: UNSIGNED-PAYLOAD",
                                        "http://" + host + ":" + PORT + "/tests")
                                .exitCode()
                        == 0);
    }

    @Override
    public void close() throws IOException {
        relay.close();
    }
}
