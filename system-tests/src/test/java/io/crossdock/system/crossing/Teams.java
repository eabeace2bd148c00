package io.crossdock.system.crossing;

import io.crossdock.api.Address;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.server.Broker;
import io.crossdock.fixtures.Brokers;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A broker with no logins, in which each listener has a namespace of its own. REST is in {@code default}. */
final class Teams implements AutoCloseable {
    private static final Map<String, String> BY_LISTENER = Map.of(
            "amqp", "shop", "openwire", "erp", "stomp", "web", "mqtt", "plant", "kafka", "events", "http", "default");

    private final Path data;
    private final Map<Protocol, Party> senders = new EnumMap<>(Protocol.class);
    private final Map<Protocol, Party> receivers = new EnumMap<>(Protocol.class);
    private Brokers broker;

    Teams(Path data) {
        this.data = data;
        start();
    }

    private void start() {
        Map<String, String> settings =
                new HashMap<>(Map.of("data", data.toString(), "freePorts", "true", "storage.reserve", "0"));
        BY_LISTENER.forEach((listener, namespace) -> settings.put(listener + ".namespace", namespace));
        broker = Brokers.start(Settings.parse(settings, Broker.settings()));
    }

    void restart() throws Exception {
        close();
        start();
    }

    static String of(Protocol protocol) {
        return BY_LISTENER.get(protocol.listener);
    }

    int port(String listener, int node) {
        return broker.port(listener, node);
    }

    Party sender(Protocol protocol) {
        return senders.computeIfAbsent(protocol, key -> protocol.connect(port(protocol.listener, 0)));
    }

    Party receiver(Protocol protocol) {
        return receivers.computeIfAbsent(protocol, key -> protocol.connect(port(protocol.listener, 1)));
    }

    /** The body has single quotes for double ones. */
    HttpResponse<String> request(String namespace, String method, String path, String body, String... headers) {
        String[] all = Stream.concat(Stream.of("Crossdock-Namespace", namespace), Stream.of(headers))
                .toArray(String[]::new);
        return RestParty.request(port("http", 0), method, path, body.replace('\'', '"'), all);
    }

    /** Expects success. */
    JsonObject rest(String namespace, String method, String path, String body, String... headers) {
        return RestParty.json(request(namespace, method, path, body, headers));
    }

    /** Makes a namespace whose name no other test has. */
    String create(String quotas) {
        String name = Stage.unique("team");
        rest("default", "PUT", "/v1/namespaces/" + name, quotas);
        return name;
    }

    <A extends Address> A define(String namespace, A address, String... topics) {
        rest(
                namespace,
                "PUT",
                RestParty.path(address),
                JsonObject.of("topics", List.of(topics)).encode());
        return address;
    }

    /** Returns the share's name. */
    String share(String from, Object address, String to, Object as, String... rights) {
        String name = Stage.unique("share");
        JsonObject share = JsonObject.of("from", from, "address", address.toString(), "to", to, "as", as.toString());
        rest(
                "default",
                "PUT",
                "/v1/shares/" + name,
                share.put("rights", List.of(rights)).encode());
        return name;
    }

    /** The bodies in a queue, which stay there. */
    List<String> bodies(String namespace, String queue) {
        JsonArray messages =
                rest(namespace, "GET", "/v1/queues/" + queue + "/messages", "").getJsonArray("messages");
        return IntStream.range(0, messages.size())
                .mapToObj(i -> messages.getJsonObject(i).getString("body"))
                .toList();
    }

    @Override
    public void close() throws Exception {
        for (Map<Protocol, Party> parties : List.of(senders, receivers)) {
            for (Party party : parties.values()) {
                party.close();
            }
            parties.clear();
        }
        broker.close();
    }
}
