package io.crossdock.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.crossdock.system.Door.Login;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The packaged broker with a small heap, under bad input on every port, beside a client that behaves. */
class HostileInputTest {
    private static final List<String> LISTENERS = List.of("mqtt", "amqp", "openwire", "stomp", "kafka", "http");
    /** The start of a first frame that is as long as a stranger may send, and never ends. */
    static final Map<String, byte[]> OPENINGS = Map.of(
            "mqtt",
            HexFormat.of().parseHex("10ffff0e00044d5154540402003c"),
            "amqp",
            HexFormat.of().parseHex("414d5150000009010100000001f000"),
            "openwire",
            HexFormat.of().parseHex("00001f0001"),
            "stomp",
            "CONNECT\nlogin:".getBytes(UTF_8),
            "kafka",
            HexFormat.of().parseHex("0003f00000120000"),
            "http",
            "GET / HTTP/1.1\r\nHost: localhost\r\nX: ".getBytes(UTF_8));

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final List<Socket> held = new ArrayList<>();

    @AfterEach
    void hangUp() throws IOException {
        for (Socket socket : held) {
            socket.close();
        }
        held.clear();
    }

    @Test
    void everyListenerSurvivesAndGoesOnServing() throws Exception {
        Certificates certificates = Certificates.create(broker.folder());
        broker.setVariable("JAVA_OPTS", "-Xmx256m -XX:TieredStopAtLevel=1");
        broker.setVariable("CROSSDOCK_ADMIN_PASSWORD", "secret");
        Program process = broker.start(
                "--set=tls.certificate=server.pem", "--set=tls.key=server.key", "--set=logging.format=json");
        Login good = new Login(broker::port, "admin", "secret");
        Door.mqtt(good, steady -> {
            BlockingQueue<String> heard = new LinkedBlockingQueue<>();
            steady.subscribe("steady", 1, (topic, message) -> heard.add(message.toString()));
            Door.Use<String> isServed = after -> {
                steady.publish("steady", after.getBytes(UTF_8), 1, false);
                assertThat(heard.poll(Program.PATIENCE.toSeconds(), TimeUnit.SECONDS))
                        .isEqualTo(after);
                for (Door door : Door.values()) {
                    door.send(good, "after");
                }
            };
            sendNoise();
            isServed.run("random bytes");
            for (String listener : LISTENERS) {
                open(listener, 400, new byte[0]);
                open(listener + "-tls", 100, HexFormat.of().parseHex("1603013f00"));
            }
            isServed.run("half-open connections");
            byte[] flood = "a".repeat(230 << 10).getBytes(UTF_8);
            for (String listener : LISTENERS) {
                open(
                        listener,
                        listener.equals("http") || listener.equals("mqtt") ? 1_200 : 300,
                        OPENINGS.get(listener),
                        flood);
            }
            isServed.run("floods before login");
            awaitAllClosed();
            passEachLimit(good);
            isServed.run("input past the limits");
        });
        Door.REST.send(new Login(broker::port, "admin", "secret").overTls(certificates, null), "after");
        assertThat(process.err())
                .doesNotContain("\"level\":\"ERROR\"", "OutOfMemory", "secret")
                .contains("limits.inputMemory", "\"event\":\"login\"");
    }

    private void sendNoise() throws IOException {
        Random random = new Random(7);
        for (String listener : LISTENERS) {
            for (int i = 0; i < 30; i++) {
                byte[] noise = new byte[1 << random.nextInt(19)];
                random.nextBytes(noise);
                open(
                        listener + (i % 3 == 0 ? "-tls" : ""),
                        1,
                        i % 3 == 1 ? OPENINGS.get(listener) : new byte[0],
                        noise);
            }
        }
    }

    private void open(String listener, int count, byte[]... pieces) throws IOException {
        int port = broker.port(listener);
        for (int i = 0; i < count; i++) {
            Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
            held.add(socket);
            try {
                for (byte[] piece : pieces) {
                    socket.getOutputStream().write(piece);
                }
            } catch (java.net.SocketException closedByTheBroker) {
                socket.close();
            }
        }
    }

    /** None of them has logged in, so the broker must end each by itself. */
    private void awaitAllClosed() throws IOException {
        for (Socket socket : held) {
            try {
                socket.setSoTimeout((int) Program.PATIENCE.toMillis());
                socket.getInputStream().readAllBytes();
            } catch (java.net.SocketException reset) {
                socket.close();
            }
        }
        hangUp();
    }

    private void passEachLimit(Login good) throws Exception {
        Login large = new Login(broker::port, good.user, good.password);
        large.body = new byte[66 << 20];
        for (Door door : Door.values()) {
            assertThatThrownBy(() -> door.send(large, "large"), "%s", door).isInstanceOf(Exception.class);
            if (door != Door.KAFKA && door != Door.AMQP_0_9_1) {
                assertThatThrownBy(
                                () -> door.actions(good).get("send to a topic").run("a/".repeat(300)), "%s", door)
                        .isInstanceOf(Exception.class);
            }
        }
        assertThatThrownBy(() -> good.rest("POST", "/v1/topics/" + "a".repeat(66_000), ""))
                .hasMessageContaining("limits.topicSize");
        assertThatThrownBy(() -> good.rest("GET", "/v1/queues/after/messages?selector=" + "a".repeat(66_000), ""))
                .hasMessageContaining("limits.selectorSize");
        assertThatThrownBy(() -> good.rest("GET", "/v1/queues/after/messages?selector=" + "(".repeat(30_000), ""))
                .hasMessageContaining("limits.selectorDepth");
        Map<String, String> properties = Map.of(
                "limits.propertiesSize",
                '"' + "a".repeat(300_000) + '"',
                "limits.propertiesDepth",
                "[".repeat(40) + "]".repeat(40));
        for (Map.Entry<String, String> property : properties.entrySet()) {
            HttpRequest request = good.request("/v1/topics/a")
                    .header("Content-Type", "application/vnd.crossdock+json")
                    .POST(HttpRequest.BodyPublishers.ofString("{\"properties\": {\"p\": " + property.getValue() + "}}"))
                    .build();
            assertThat(good.http()
                            .send(request, HttpResponse.BodyHandlers.ofString())
                            .body())
                    .contains(property.getKey());
        }
    }
}
