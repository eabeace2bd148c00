package io.crossdock.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class SlowReaderTest extends RestFixture {
    private static final int BODY_BYTES = 8 << 20;
    private static final int SIP_BYTES = 16 << 10;

    @Override
    Map<String, String> settings() {
        return Map.of("limits.outputMemory", "1MiB", "limits.stallTimeout", "750ms");
    }

    @Test
    void aReaderThatTakesLittleAtATimeIsNotStalled() throws Exception {
        post("/v1/queues/q/messages", "x".repeat(BODY_BYTES)).is(200);
        try (Socket slow = new Socket()) {
            slow.setReceiveBufferSize(SIP_BYTES);
            slow.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), broker.port("http")));
            slow.getOutputStream()
                    .write("GET /v1/queues/q/messages HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(UTF_8));
            InputStream in = slow.getInputStream();
            int firstBytes = in.readNBytes(SIP_BYTES).length;
            CompletableFuture<Answer> waiting = CompletableFuture.supplyAsync(() -> get("/v1/queues/q/messages"));
            // The pace is what is tested: two stall timeouts pass, and the broker's socket takes no write in that time.
            AtomicInteger readBytes = new AtomicInteger(firstBytes);
            await().during(Duration.ofMillis(1_500))
                    .pollInterval(Duration.ofMillis(50))
                    .until(() -> {
                        readBytes.addAndGet(in.readNBytes(SIP_BYTES).length);
                        return !waiting.isDone();
                    });

            assertThat(get("/v1/disconnects").items("disconnects")).isEmpty();
            assertThat(waiting).isNotDone();
            assertThat(readBytes.get() + in.readNBytes(BODY_BYTES - readBytes.get()).length)
                    .isEqualTo(BODY_BYTES);
            waiting.get().is(200);
        }
    }
}
