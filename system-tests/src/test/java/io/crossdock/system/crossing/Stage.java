package io.crossdock.system.crossing;

import io.crossdock.api.Address;
import io.crossdock.api.Settings;
import io.crossdock.api.Topic;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.fixtures.Brokers;
import io.vertx.core.json.JsonObject;
import java.net.http.HttpClient;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The one broker that the crossing tests share, with two connections of each client. With {@code -Dcrossdock.nodes=3}, senders and receivers use different nodes. */
final class Stage implements BeforeAllCallback {
    static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("patience", 30));
    static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static final AtomicInteger NAMES = new AtomicInteger();
    private Running running;

    /** Closed when the last test has run. */
    private static final class Running implements AutoCloseable {
        final Path data;
        final Brokers broker;
        final Map<String, Integer> senderPorts = new HashMap<>();
        final Map<String, Integer> receiverPorts = new HashMap<>();
        final Map<Protocol, Party> senders = new java.util.EnumMap<>(Protocol.class);
        final Map<Protocol, Party> receivers = new java.util.EnumMap<>(Protocol.class);

        Running() {
            data = Party.unchecked(() -> Files.createTempDirectory("crossdock-test"));
            broker = Brokers.start(Settings.parse(
                    Map.of(
                            "data",
                            data.toString(),
                            "freePorts",
                            "true",
                            "storage.reserve",
                            "0",
                            "bodies.text",
                            "queue://forced.text*",
                            "bodies.bytes",
                            "queue://forced.bytes*,log://forced.bytes*"),
                    Broker.settings()));
            // In a cluster each call is answered by the next node.
            for (String listener : List.of("mqtt", "amqp", "openwire", "stomp", "kafka", "http")) {
                senderPorts.put(listener, broker.port(listener));
                receiverPorts.put(listener, broker.port(listener));
            }
        }

        @Override
        public void close() throws Exception {
            for (Party party : Stream.concat(senders.values().stream(), receivers.values().stream())
                    .toList()) {
                party.close();
            }
            broker.close();
            try (Stream<Path> files = Files.walk(data)) {
                files.sorted(Comparator.reverseOrder())
                        .forEach(file -> file.toFile().delete());
            }
        }
    }

    @Override
    public void beforeAll(ExtensionContext context) {
        running = context.getRoot()
                .getStore(ExtensionContext.Namespace.GLOBAL)
                .getOrComputeIfAbsent(Running.class, type -> new Running(), Running.class);
    }

    int senderPort(String listener) {
        return running.senderPorts.get(listener);
    }

    int receiverPort(String listener) {
        return running.receiverPorts.get(listener);
    }

    long counter(String name) {
        return running.broker.counters().getOrDefault(name, 0L);
    }

    Party sender(Protocol protocol) {
        return running.senders.computeIfAbsent(protocol, key -> protocol.connect(senderPort(protocol.listener)));
    }

    Party receiver(Protocol protocol) {
        return running.receivers.computeIfAbsent(protocol, key -> protocol.connect(receiverPort(protocol.listener)));
    }

    static String unique(String prefix) {
        return prefix + NAMES.incrementAndGet();
    }

    /** On the senders' node. */
    HttpResponse<String> request(String method, String path, String body, String... headers) {
        return RestParty.request(senderPort("http"), method, path, body, headers);
    }

    /** Expects success. The JSON has single quotes for double ones. */
    JsonObject rest(String method, String path, String json) {
        return RestParty.json(request(method, path, json.replace('\'', '"')));
    }

    /** Creates a queue or a log that subscribes to the topics. */
    <A extends Address> A define(A address, Topic... topics) {
        List<String> names = Stream.of(topics).map(Topic::name).toList();
        RestParty.json(request(
                "PUT", RestParty.path(address), JsonObject.of("topics", names).encode()));
        return address;
    }
}
