package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.amqp.AmqpClient;
import io.vertx.amqp.AmqpClientOptions;
import io.vertx.amqp.AmqpConnection;
import io.vertx.amqp.AmqpMessage;
import io.vertx.core.Vertx;
import io.vertx.core.json.JsonObject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Three AMQP 1.0 clients, an MQTT client and curl each send one message, and each receive all five. */
class AmqpClientsTest {
    private static final List<String> CLIENTS = List.of("proton", "rhea", "vertx", "mqtt", "rest");
    private static final String BODY = "{\"order\":7}";
    private static final String TOPIC = "topic://orders.eu";
    private static final String COUNT = String.valueOf(CLIENTS.size());

    @RegisterExtension
    final BrokerProcess broker = new BrokerProcess();

    private final Vertx vertx = Vertx.vertx();

    @AfterEach
    void closeVertx() {
        vertx.close().await();
    }

    @Test
    void everyClientReadsWhatEveryClientSent() throws Exception {
        broker.assumePythonModule("proton", "python3-qpid-proton");
        Program.assumeInstalled("rhea", Files.isDirectory(Path.of("node_modules", "rhea")));
        broker.start();
        for (String client : CLIENTS) {
            broker.rest("PUT", "/v1/queues/" + client, "{\"topics\": [\"orders/#\"]}");
        }
        AmqpConnection connection = AmqpClient.create(
                        vertx, new AmqpClientOptions().setHost("127.0.0.1").setPort(broker.port("amqp")))
                .connect()
                .await();

        proton("send", TOPIC, BODY);
        rhea("send", TOPIC, BODY);
        AmqpMessage message = AmqpMessage.create()
                .withBody(BODY)
                .applicationProperties(JsonObject.of("sender", "vertx"))
                .build();
        connection
                .createSender(TOPIC)
                .compose(sender -> sender.sendWithAck(message))
                .await();
        mosquitto("mosquitto_pub", "-t", "orders/eu", "-m", BODY, "-D", "publish", "user-property", "sender", "mqtt");
        broker.outside(
                        "curl",
                        "-sS",
                        "--fail-with-body",
                        "--json",
                        BODY,
                        "-H",
                        "Crossdock-Property-sender: rest",
                        broker.url("/v1/topics/orders/eu"))
                .result();

        List<String> all =
                CLIENTS.stream().map(client -> "sender:" + client + " " + BODY).toList();
        assertThat(proton("receive", "proton", COUNT)).isEqualTo(all);
        assertThat(rhea("receive", "rhea", COUNT)).isEqualTo(all);
        assertThat(receiveByVertx(connection)).isEqualTo(all);
        assertThat(receiveByMqtt()).isEqualTo(all);
        assertThat(receiveByRest()).isEqualTo(all);
    }

    private List<String> proton(String verb, String address, String argument) {
        return script(Program.PYTHON, "proton_client.py", verb, address, argument);
    }

    private List<String> rhea(String verb, String address, String argument) {
        return script("node", "rhea_client.js", verb, address, argument);
    }

    private List<String> script(String program, String file, String verb, String address, String argument) {
        return broker.client(program, file, "amqp", verb, address, argument)
                .result()
                .lines()
                .toList();
    }

    private List<String> mosquitto(String program, String... args) {
        Stream<String> common =
                Stream.of("-h", "127.0.0.1", "-p", String.valueOf(broker.port("mqtt")), "-V", "5", "-q", "1");
        return broker.outside(program, Stream.concat(common, Stream.of(args)).toArray(String[]::new))
                .result()
                .lines()
                .toList();
    }

    private List<String> receiveByMqtt() {
        // A delivery from a queue also carries the topic that it was sent to.
        return mosquitto("mosquitto_sub", "-t", "$queue/mqtt", "-C", COUNT, "-F", "%P %p").stream()
                .map(line -> line.replace(" crossdock-topic:orders/eu", ""))
                .toList();
    }

    private static List<String> receiveByVertx(AmqpConnection connection) {
        List<String> lines = new CopyOnWriteArrayList<>();
        connection
                .createReceiver("vertx")
                .await()
                .handler(message -> lines.add("sender:"
                        + message.applicationProperties().getString("sender") + " " + message.bodyAsString()));
        Program.awaitUntil(() -> lines.size() >= CLIENTS.size());
        return lines;
    }

    private List<String> receiveByRest() throws Exception {
        List<String> lines = new ArrayList<>();
        while (lines.size() < CLIENTS.size()) {
            var answer = broker.request("POST", "/v1/queues/rest/receive?ack=auto", "");
            lines.add("sender:"
                    + answer.headers().firstValue("Crossdock-Property-sender").orElseThrow() + " " + answer.body());
        }
        return lines;
    }
}
