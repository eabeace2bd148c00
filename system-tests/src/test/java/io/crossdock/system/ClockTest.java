package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The packaged broker, whose wall clock libfaketime sets back while things wait. {@code -Dload.nodes=3} runs a cluster. */
class ClockTest {
    /** MQTT 5, with a session of a minute and a will for the topic "wills" that is delayed by 3 s. */
    private static final String CONNECT_WITH_WILL =
            "102300044d51545405060000" + "05110000003c" + "000177" + "051800000003" + "000577696c6c73" + "000178";

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    @Test
    void whatWaitsForADurationEndsAlthoughTheClockStepsBackAnHour() throws Exception {
        Optional<Path> library;
        try (Stream<Path> found =
                Files.find(Path.of("/usr/lib"), 3, (path, attributes) -> path.endsWith("libfaketime.so.1"))) {
            library = found.findAny();
        }
        Program.assumeInstalled("libfaketime", library.isPresent());
        setOffset("+0");
        broker.setVariable("LD_PRELOAD", library.orElseThrow().toString());
        broker.setVariable(
                "FAKETIME_TIMESTAMP_FILE", broker.folder().resolve("offset").toString());
        broker.setVariable("FAKETIME_CACHE_DURATION", "1");
        broker.setVariable("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        broker.setVariable("FAKETIME_FORCE_MONOTONIC_FIX", "0");
        try (SmallHeap nodes = new SmallHeap(broker, Integer.getInteger("load.nodes", 1), 256)) {
            nodes.rest("PUT", "queues/retried", "{'retryDelay': '3s'}");
            nodes.rest("PUT", "queues/delayed", "{'deliveryDelay': '3s'}");
            nodes.rest("PUT", "queues/served", "{'deliveryDelay': '100ms'}");
            nodes.rest("POST", "queues/served/messages", "x");
            Program.awaitUntil(() -> nodes.status("served", "ready") == 1);
            nodes.rest("PUT", "queues/wills", "{'topics': ['wills']}");
            for (String queue : List.of("leased", "retried", "delayed")) {
                nodes.rest("POST", "queues/" + queue + "/messages", "x");
            }
            assertThat(receive(nodes, "leased", "lease=3s").body()).isEqualTo("x");
            String receipt = receive(nodes, "retried", "")
                    .headers()
                    .firstValue("Crossdock-Receipt")
                    .orElseThrow();
            nodes.rest("POST", "queues/retried/receipts/" + receipt + "/fail", "");
            nodes.rest("PUT", "queues/unused", "{'expiresAfter': '3s'}");
            try (Socket device = new Socket(nodes.host(0), 1883)) {
                device.getOutputStream().write(HexFormat.of().parseHex(CONNECT_WITH_WILL));
                assertThat(device.getInputStream().readNBytes(4)[3]).isZero();
            }

            setOffset("-1h");
            Program.awaitUntil(() -> brokerTime(nodes).isBefore(Instant.now().minus(Duration.ofMinutes(50))));

            for (String queue : List.of("leased", "retried", "delayed", "served", "wills")) {
                assertThat(receive(nodes, queue, "wait=20s").body()).as(queue).isEqualTo("x");
            }
            Program.awaitUntil(
                    () -> nodes.request(0, "GET", "/v1/queues/unused", "").statusCode() == 404);
        }
    }

    private void setOffset(String offset) throws IOException {
        Path next = Files.writeString(broker.folder().resolve("offset.new"), offset);
        Files.move(next, broker.folder().resolve("offset"), StandardCopyOption.ATOMIC_MOVE);
    }

    private static HttpResponse<String> receive(SmallHeap nodes, String queue, String query) throws Exception {
        return nodes.request(1, "POST", "/v1/queues/" + queue + "/receive?" + query, "");
    }

    private static Instant brokerTime(SmallHeap nodes) throws Exception {
        JsonObject overview = nodes.rest("GET", "overview", "");
        return Instant.parse(overview.getString("at"));
    }
}
