package io.crossdock.amqp.v091.management;

import io.crossdock.api.Address;
import io.crossdock.api.Values;
import io.crossdock.api.admin.ConnectionStatus;
import io.crossdock.api.admin.Party;
import io.crossdock.api.admin.QueueReport;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Connections and consumers, of every protocol. Only a monitor is shown any. */
final class ClientRoutes {
    private static final int MAX_CONNECTIONS = 10_000;

    /** A connection's name is its address, this, and the broker's own id for it. */
    private static final String ARROW = " -> ";

    private ClientRoutes() {}

    static Stream<Route> all() {
        return Stream.concat(
                Route.lists("consumers", visit -> visit.list(host -> consumers(host, QueueRoutes.addresses(host)))),
                Stream.of(
                        Route.of("GET connections", visit -> visit.list(host -> connections(host, ""))),
                        Route.of("GET vhosts/{vhost}/connections", visit -> visit.list(host -> connections(host, ""))),
                        Route.of("GET connections/{name}", ClientRoutes::connection),
                        Route.of(
                                "DELETE connections/{name}",
                                visit -> connection(visit)
                                        .compose(found -> visit.enter(Values.text(found.get("vhost"))))
                                        .compose(host -> host.admin().insight().disconnect(id(visit))))));
    }

    private static String id(Visit visit) {
        return visit.get("name").replaceFirst("^.*" + ARROW, "");
    }

    private static Future<Item> connection(Visit visit) {
        return visit.list(host -> connections(host, id(visit)))
                .map(all -> Visit.found(
                        all.stream().filter(each -> visit.get("name").equals(each.get("name"))), "connection"));
    }

    static Future<List<Item>> connections(Host host, String match) {
        if (!host.isMonitored()) {
            return Future.succeededFuture(List.of());
        }
        return host.admin()
                .insight()
                .connections(match, ConnectionStatus.Order.AGE, MAX_CONNECTIONS)
                .map(page -> page.connections().stream()
                        .filter(each -> !each.client().protocol().equals("rest"))
                        .map(each -> peer(each.client())
                                .and("vhost", host.name())
                                .and("protocol", each.client().protocol().toUpperCase(Locale.ROOT))
                                .and("type", "network")
                                .and("state", each.blocked() ? "blocked" : "running")
                                .and("ssl", each.tls())
                                .and("connected_at", each.connectedAtMillis())
                                .and("send_pend", each.unsentBytes())
                                .and("user_provided_name", each.client().name())
                                .and(
                                        "client_properties",
                                        Item.of("connection_name", each.client().name())))
                        .toList());
    }

    private static Item peer(Party client) {
        String address = client.remoteAddress();
        int colon = address.lastIndexOf(':');
        String port = address.substring(colon + 1);
        return Item.of("name", address + ARROW + client.connection())
                .and("user", client.user())
                .and("node", NodeRoutes.name(client.node()))
                .and("peer_host", colon < 0 ? address : address.substring(0, colon))
                .and("peer_port", port.matches("\\d{1,5}") ? Integer.parseInt(port) : 0);
    }

    static Future<List<Item>> consumers(Host host, Stream<Address> queues) {
        return Visit.gather(
                queues.filter(queue -> queue instanceof Address.Queue && host.isMonitored()),
                queue -> host.admin().insight().report(queue.name()).map(report -> {
                    List<Item> items = new ArrayList<>();
                    for (QueueReport.Reader reader : report.consumers()) {
                        Party client = reader.client();
                        if (client != null && reader.state() != QueueReport.State.DETACHED) {
                            Item channel = peer(client);
                            boolean active = reader.state() != QueueReport.State.STANDBY;
                            items.add(Item.of("queue", host.item(queue.name()))
                                    .and("consumer_tag", client.connection() + "." + items.size())
                                    .and("channel_details", channel.and("connection_name", channel.get("name")))
                                    .and("active", active)
                                    .and("activity_status", active ? "up" : "waiting")
                                    .and(
                                            "arguments",
                                            reader.priority() == 0
                                                    ? Map.of()
                                                    : Map.of("x-priority", reader.priority())));
                        }
                    }
                    return items;
                }));
    }
}
