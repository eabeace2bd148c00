package io.crossdock.mqtt;

import static io.crossdock.mqtt.WireClient.hex;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.WebSocket;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class WebSocketTest {
    private static final String CONNECT = "100C 00044D515454 04 02 0000 0000";

    @RegisterExtension
    final TestBroker broker = new TestBroker();

    private final CompletableFuture<Void> closed = new CompletableFuture<>();

    private WebSocket open() {
        return open("/mqtt");
    }

    private WebSocket open(String path) {
        WebSocket socket = HttpClient.newHttpClient()
                .newWebSocketBuilder()
                .subprotocols("mqtt")
                .buildAsync(URI.create("ws://127.0.0.1:" + broker.port("http") + path), new WebSocket.Listener() {
                    @Override
                    public CompletionStage<?> onClose(WebSocket webSocket, int status, String reason) {
                        closed.complete(null);
                        return closed;
                    }

                    @Override
                    public void onError(WebSocket webSocket, Throwable error) {
                        closed.complete(null);
                    }
                })
                .join();
        broker.closing(socket::abort);
        return socket;
    }

    @Test
    void packetsNeedNotLineUpWithFramesOrMessages() {
        WireClient subscriber = broker.live("subscriber").subscribed("a", 0);
        WebSocket socket = open();

        socket.sendBinary(ByteBuffer.wrap(hex(CONNECT + "3004 00")), false).join();
        socket.sendBinary(ByteBuffer.wrap(hex("0161")), false).join();
        socket.sendBinary(ByteBuffer.wrap(hex("31 3004")), true).join();
        socket.sendBinary(ByteBuffer.wrap(hex("000161 32")), true).join();

        assertThat(socket.getSubprotocol()).isEqualTo("mqtt");
        assertThat(subscriber.takeTexts(2)).containsExactly("1", "2");
    }

    @Test
    void aTextFrameClosesTheConnection() {
        WebSocket socket = open();
        socket.sendBinary(ByteBuffer.wrap(hex(CONNECT)), true).join();

        socket.sendText("hello", true).join();

        assertThat(closed).succeedsWithin(Duration.ofSeconds(5));
    }

    @Test
    void withNoPathTheSubprotocolDecides() {
        WireClient subscriber = broker.live("subscriber").subscribed("a", 0);
        open("").sendBinary(ByteBuffer.wrap(hex(CONNECT + "3004 000161 31")), true)
                .join();
        assertThat(subscriber.takeTexts(1)).containsExactly("1");
    }
}
