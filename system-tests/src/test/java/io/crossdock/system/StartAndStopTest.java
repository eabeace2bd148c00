package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.crossdock.api.Setting;
import io.crossdock.core.broker.server.Broker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StartAndStopTest {
    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @ParameterizedTest
    @ValueSource(strings = {"http", "mqtt"})
    void aTakenPortIsNamed(String listener) throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            Files.write(
                    broker.folder().resolve("ports.yaml"),
                    Broker.settings().stream()
                            .map(Setting::key)
                            .filter(key -> key.endsWith(".port") && !key.matches("(cluster|standby)\\..*"))
                            .map(key -> key + ": " + (key.equals(listener + ".port") ? taken.getLocalPort() : 0))
                            .toList());
            refusesInOneLine(
                    broker.crossdock("serve", "--config", "ports.yaml"),
                    String.valueOf(taken.getLocalPort()),
                    "--port-offset");
        }
    }

    @Test
    void aLockedDataFolderIsRefusedAndItsBrokerGoesOn() throws Exception {
        broker.start();
        refusesInOneLine(broker.serve(), "data", "another");
        broker.rest("POST", "/v1/queues/a/messages", "still here");
    }

    @Test
    void aLogThatNobodyReadsStallsNoClientAndNoStop() throws Exception {
        broker.runUnder(
                "sh",
                "-c",
                "mkfifo log; exec 2<>log; dd if=/dev/zero of=log oflag=nonblock bs=4096 2>/dev/null; exec \"$@\"",
                "sh");
        Program process = broker.start();
        // Each refusal is logged, and the connections take the event loops in turn.
        for (int i = 0; i < 8; i++) {
            try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), broker.port("mqtt"))) {
                socket.setSoTimeout((int) Program.PATIENCE.toMillis());
                socket.getOutputStream().write(new byte[] {0, 0});
                assertThat(socket.getInputStream().read()).isEqualTo(-1);
            }
        }
        broker.rest("POST", "/v1/queues/a/messages", "still here");
        process.terminate();
        assertThat(process.result()).contains("has stopped");
    }

    /** A file stands in the way, since permissions would not stop root. */
    @Test
    void anUnwritableDataFolderIsNamed() throws IOException {
        Files.createFile(broker.folder().resolve("file"));
        refusesInOneLine(broker.serve("--data", "file/data"), "file/data");
    }

    @Test
    void aNewerDataFormatIsRefusedAndLeftAlone() throws IOException {
        broker.start();
        broker.kill();
        Path format = broker.data().resolve("format");
        assertThat(format).content().contains("version=2");
        String newer = Files.readString(format).replace("version=2", "version=999");
        Files.writeString(format, newer);
        refusesInOneLine(broker.serve(), "999", "newer");
        assertThat(format).hasContent(newer);
    }

    @Test
    void listeningBeyondLoopbackNeedsAUserOrConsent() throws Exception {
        refusesInOneLine(broker.serve("--bind", "0.0.0.0"), "--allow-anonymous", "CROSSDOCK_ADMIN_PASSWORD");
        refusesInOneLine(broker.serve("--set", "mqtt.bind=0.0.0.0"), "--allow-anonymous");

        broker.start("--bind", "0.0.0.0", "--allow-anonymous");
        assertThat(broker.request("GET", "/v1/queues", "").statusCode()).isEqualTo(200);
        broker.kill();

        broker.setVariable("CROSSDOCK_ADMIN_PASSWORD", "hunter2");
        Program guarded = broker.start("--bind", "0.0.0.0");
        assertThat(broker.request("GET", "/v1/queues", "").statusCode()).isEqualTo(401);
        broker.setVariable("CROSSDOCK_PASSWORD", "hunter2");
        broker.crossdock("pub", "queue://a", "x").result();
        assertThat(guarded.out() + guarded.err()).doesNotContain("hunter2");
    }

    @Test
    void aBadSettingIsOneLine() {
        refusesInOneLine(broker.serve("--set", "limits.messageSize=2GiB"), "limits.messageSize");
    }

    @Test
    void sigtermStopsItCleanlyWithClientsConnected() throws Exception {
        Program first = broker.start();
        assertThat(first.handle().info().command().orElseThrow()).endsWith("java");
        broker.rest("POST", "/v1/logs/a/records", "kept");
        Program reader = broker.crossdock("sub", "log://a", "--from", "earliest");
        reader.awaitOutput("kept");

        first.terminate();

        assertThat(first.result()).endsWith("Crossdock has stopped.\n");
        assertThat(first.err()).doesNotContain("WARN");
        assertThat(reader.exitCode()).as(reader.err()).isEqualTo(3);
        assertThat(broker.start().err()).doesNotContain("WARN");
        assertThat(broker.rest("GET", "/v1/logs/a/records", "").encode()).contains("kept");
    }

    private static void refusesInOneLine(Program start, String... parts) {
        assertThat(start.exitCode()).isNotZero();
        assertThat(start.out()).isEmpty();
        assertThat(start.err()).hasLineCount(1).startsWith("crossdock: ").contains(parts);
    }

    @Test
    void aSingleNodeLoadsNeitherOfTheClustersLibraries() throws IOException {
        broker.setVariable("JAVA_OPTS", "-Xlog:class+load:file=classes.txt");
        Program single = broker.start();
        single.terminate();
        single.result();
        assertThat(Files.readAllLines(broker.folder().resolve("classes.txt")))
                .anyMatch(line -> line.contains("io.crossdock.core.broker.server.Broker "))
                .noneMatch(line -> line.contains(" org.apache.ratis.") || line.contains(" com.hazelcast."));
    }
}
