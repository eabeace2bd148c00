package io.crossdock.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.TransportConnector;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.slf4j.Logger;

/** Bridges to real brokers: a second Crossdock over AMQP and Kafka, Mosquitto over MQTT, and ActiveMQ through JNDI. */
class BridgesTest {
    private static final List<String> PROTOCOLS = List.of("amqp", "kafka", "mqtt", "jms");
    private static final int BATCH = 20;

    @RegisterExtension
    final BrokerProcess here = new BrokerProcess();

    @RegisterExtension
    final BrokerProcess there = new BrokerProcess();

    private final Map<String, Integer> ports = new HashMap<>();
    private final Set<String> acknowledged = new HashSet<>();
    private int sent;

    @Test
    void everyMessageGoesThereAndBackOnceAlthoughEitherSideIsKilled() throws Exception {
        for (String protocol : PROTOCOLS) {
            try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
                ports.put(protocol, free.getLocalPort());
            }
        }
        installProvider(here);
        BrokerService activeMq = new BrokerService();
        activeMq.setPersistent(false);
        activeMq.setUseJmx(false);
        activeMq.setUseShutdownHook(false);
        activeMq.setDataDirectoryFile(there.folder().toFile());
        TransportConnector jms = activeMq.addConnector(jmsUrl());
        activeMq.start();
        try {
            Program mosquitto = startMosquitto();
            startThere();
            here.start();
            there.rest("PUT", "/v1/logs/relay", "");
            for (String protocol : PROTOCOLS) {
                here.rest("PUT", "/v1/queues/out-" + protocol, "{\"topics\": [\"feed\"]}");
                define(protocol, "in");
                awaitState("in-" + protocol, "running");
                define(protocol, "out");
            }
            feedUntilAllMove();

            // Mosquitto keeps nothing through a kill, and this ActiveMQ nothing through a stop.
            there.kill();
            mosquitto.terminate();
            jms.stop();
            activeMq.removeConnector(jms);
            mosquitto.exitCode();
            feed();
            for (String bridge : List.of("in-amqp", "out-amqp", "in-mqtt", "out-mqtt", "in-jms", "out-jms")) {
                awaitState(bridge, "retrying");
                assertThat(status(bridge).getString("lastError")).isNotBlank();
            }
            startMosquitto();
            activeMq.startTransportConnector(activeMq.addConnector(jmsUrl()));
            startThere();
            feedUntilAllMove();

            here.kill();
            here.start();

            for (String protocol : PROTOCOLS) {
                Program.awaitUntil(() -> depth("out-" + protocol) == 0 && depth("in-" + protocol) >= sent);
                assertThat(drain("in-" + protocol)).as(protocol).containsExactlyInAnyOrderElementsOf(acknowledged);
            }
        } finally {
            activeMq.stop();
        }
    }

    static void installProvider(BrokerProcess broker) throws Exception {
        Path folder = Files.createDirectories(broker.folder().resolve("plugins/activemq"));
        for (Class<?> type : List.of(
                ActiveMQConnectionFactory.class,
                jakarta.jms.Message.class,
                org.fusesource.hawtbuf.Buffer.class,
                Logger.class)) {
            Path jar = Path.of(
                    type.getProtectionDomain().getCodeSource().getLocation().toURI());
            Files.copy(jar, folder.resolve(jar.getFileName()));
        }
    }

    private String jmsUrl() {
        return "tcp://127.0.0.1:" + ports.get("jms");
    }

    private Program startMosquitto() throws IOException {
        Files.writeString(there.folder().resolve("mosquitto.conf"), """
                listener %d 127.0.0.1
                allow_anonymous true
                user %s
                persistence true
                max_queued_messages 0
                set_tcp_nodelay true
                """.formatted(
                        ports.get("mqtt"), System.getProperty("user.name")));
        // Debian installs it outside a plain user's path.
        return Files.isExecutable(Path.of("/usr/sbin/mosquitto"))
                ? there.launch("/usr/sbin/mosquitto", "-c", "mosquitto.conf")
                : there.outside("mosquitto", "-c", "mosquitto.conf");
    }

    private void startThere() {
        there.startOnPorts(Map.of("amqp", ports.get("amqp"), "kafka", ports.get("kafka")));
    }

    private void define(String protocol, String direction) throws Exception {
        boolean jms = protocol.equals("jms");
        here.rest(
                "PUT",
                "/v1/bridges/" + direction + "-" + protocol,
                JsonObject.of(
                                "url",
                                jms ? "jms://activemq" : protocol + "://127.0.0.1:" + ports.get(protocol),
                                "direction",
                                direction,
                                "local",
                                "queue://" + direction + "-" + protocol,
                                "remote",
                                jms ? "queue://relay" : "relay",
                                "window",
                                10,
                                "options",
                                jms
                                        ? Map.of(
                                                "java.naming.factory.initial",
                                                "org.apache.activemq.jndi.ActiveMQInitialContextFactory",
                                                "java.naming.provider.url",
                                                jmsUrl())
                                        : Map.of())
                        .encode());
    }

    private JsonObject status(String bridge) throws Exception {
        return here.rest("GET", "/v1/bridges/" + bridge, "").getJsonObject("status");
    }

    private void awaitState(String bridge, String state) {
        await().atMost(Program.PATIENCE)
                .untilAsserted(() -> assertThat(status(bridge).getString("state"))
                        .as("%s %s", bridge, status(bridge))
                        .isEqualTo(state));
    }

    private long depth(String queue) throws Exception {
        JsonObject status = here.rest("GET", "/v1/queues/" + queue, "").getJsonObject("status");
        return status.getLong("ready") + status.getLong("inFlight");
    }

    /** Returns with messages flowing through every bridge, and several windows of them still to go. */
    private void feedUntilAllMove() throws Exception {
        for (String protocol : PROTOCOLS) {
            long before = depth("in-" + protocol);
            feed();
            Program.awaitUntil(() -> depth("in-" + protocol) > before);
        }
        for (int i = 0; i < 4; i++) {
            feed();
        }
    }

    private void feed() throws Exception {
        List<String> bodies =
                Stream.generate(() -> "message " + sent++).limit(BATCH).toList();
        here.post(
                "/v1/topics/feed",
                new JsonArray(
                        bodies.stream().map(body -> JsonObject.of("body", body)).toList()));
        acknowledged.addAll(bodies);
    }

    private List<String> drain(String queue) throws Exception {
        List<String> bodies = new ArrayList<>();
        while (depth(queue) > 0) {
            here.rest("POST", "/v1/queues/" + queue + "/receive?ack=auto&max=1000", "")
                    .getJsonArray("messages")
                    .forEach(message -> bodies.add(((JsonObject) message).getString("body")));
        }
        return bodies;
    }
}
