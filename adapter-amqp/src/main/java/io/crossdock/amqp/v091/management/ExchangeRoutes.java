package io.crossdock.amqp.v091.management;

import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.topology.Declaration;
import io.crossdock.amqp.v091.topology.ExchangeMethods;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Address;
import io.crossdock.api.ExchangeSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.vertx.core.Future;
import java.util.stream.Stream;

/** Exchanges. In a path the default exchange is {@code amq.default}, and in an answer it has no name. */
final class ExchangeRoutes {
    private static final String EXCHANGE = "exchanges/{vhost}/{name}";

    private ExchangeRoutes() {}

    static Stream<Route> all() {
        return Stream.concat(
                Route.lists(
                        "exchanges",
                        visit -> visit.list(
                                host -> Future.succeededFuture(list(host).toList()))),
                Stream.of(
                        Route.of(
                                "GET " + EXCHANGE,
                                visit -> visit.inHost(host ->
                                        Future.succeededFuture(describe(host, require(host, visit.get("name")))))),
                        Route.of(
                                "PUT " + EXCHANGE,
                                visit -> visit.inHost(host -> declare(host, visit.get("name"), visit.body))),
                        Route.of("DELETE " + EXCHANGE, visit -> visit.inHost(host -> delete(visit, host)))));
    }

    static Stream<Item> list(Host host) {
        return host.session().exchanges().list().stream().map(exchange -> describe(host, exchange));
    }

    static ExchangeSpec require(Host host, String name) {
        ExchangeSpec exchange = ExchangeMethods.require(host.session(), host.names(), name);
        if (!host.admin().users().sees(Address.Exchange.named(exchange.name()))) {
            throw Refusal.forbidden("the user has no right on the exchange " + Text.quote(name));
        }
        return exchange;
    }

    private static Item describe(Host host, ExchangeSpec exchange) {
        Address.Exchange address = Address.Exchange.named(exchange.name());
        Declaration declared = ExchangeMethods.declaration(exchange);
        Item item = host.item(VirtualHost.exchange(address))
                .and("type", ExchangeMethods.declaredType(exchange))
                .and("durable", declared.durable())
                .and("auto_delete", exchange.autoDelete())
                .and("internal", exchange.internal())
                .and("arguments", declared.arguments());
        host.admin().policies().actingOn(address).stream()
                .limit(1)
                .forEach(policy -> item.and("policy", policy.name()));
        return item;
    }

    static Future<?> declare(Host host, String name, Document fields) {
        boolean isNew = host.session().exchanges().find(QueueRoutes.checkName(name)) == null;
        Method declare = MethodType.EXCHANGE_DECLARE.with(
                0,
                name,
                fields.text("type", "direct"),
                false,
                fields.flag("durable", true),
                fields.flag("auto_delete", false),
                fields.flag("internal", false),
                false,
                FieldTable.encode(fields.table("arguments")));
        return host.exchangeMethods().declare(declare).map(Visit.stored(isNew));
    }

    private static Future<?> delete(Visit visit, Host host) {
        String name = require(host, QueueRoutes.checkName(visit.get("name"))).name();
        return host.exchangeMethods()
                .delete(MethodType.EXCHANGE_DELETE.with(0, name, visit.asks("if-unused"), false))
                .mapEmpty();
    }
}
