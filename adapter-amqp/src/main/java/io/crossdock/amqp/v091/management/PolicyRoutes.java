package io.crossdock.amqp.v091.management;

import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.amqp.v091.admin.RabbitPolicy;
import io.vertx.core.Future;
import java.util.List;
import java.util.stream.Stream;

/** Policies and operator policies. */
final class PolicyRoutes {
    private PolicyRoutes() {}

    static Stream<Route> all() {
        return Stream.concat(routes("policies", false), routes("operator-policies", true));
    }

    private static Stream<Route> routes(String path, boolean operator) {
        String policy = path + "/{vhost}/{name}";
        return Stream.concat(
                Route.lists(path, visit -> visit.list(host -> list(host, operator))),
                Stream.of(
                        Route.of(
                                "GET " + policy,
                                visit -> visit.list(host -> list(host, operator))
                                        .map(all -> Visit.found(
                                                all.stream()
                                                        .filter(each -> visit.get("name")
                                                                .equals(each.get("name"))),
                                                "policy"))),
                        Route.of(
                                "PUT " + policy,
                                visit -> visit.inHost(host -> define(host, visit.get("name"), operator, visit.body))),
                        Route.of(
                                "DELETE " + policy,
                                visit -> visit.inHost(
                                        host -> host.admin().policies().delete(visit.get("name"), operator)))));
    }

    static Future<List<Item>> list(Host host, boolean operator) {
        return Future.succeededFuture(host.admin().policies().list(operator).stream()
                .map(policy -> host.item(policy.name()).and(RabbitPolicy.fields(policy)))
                .toList());
    }

    static Future<?> define(Host host, String name, boolean operator, Document fields) {
        return host.admin()
                .policies()
                .define(RabbitPolicy.parse(name, operator, fields))
                .map(Visit::stored);
    }
}
