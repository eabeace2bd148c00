package io.crossdock.amqp.v091.management;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.amqp.v091.admin.RabbitPolicy;
import io.crossdock.amqp.v091.admin.RabbitUsers;
import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.topology.VirtualHost;
import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.api.admin.Users;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Exports and imports definitions in RabbitMQ's form, of all virtual hosts or of one. An import is its items' requests in turn. */
final class DefinitionRoutes {
    private static final String OPERATOR_POLICY = "operator_policy";
    private static final String LIMITS = "vhost-limits";

    private DefinitionRoutes() {}

    static Stream<Route> all() {
        return Stream.concat(
                Route.lists("definitions", visit -> visit.users().compose(users -> export(visit, users))),
                Stream.of("definitions", "definitions/{vhost}")
                        .map(path ->
                                Route.of("POST " + path, visit -> visit.users().compose(users -> load(visit)))));
    }

    private static Future<Item> export(Visit visit, Users users) {
        Map<String, Future<List<Item>>> parts = new HashMap<>();
        parts.put("policies", visit.list(host -> PolicyRoutes.list(host, false)));
        parts.put("parameters", visit.list(DefinitionRoutes::parameters));
        parts.put(
                "queues",
                visit.list(host -> Future.succeededFuture(QueueRoutes.addresses(host)
                        .filter(queue -> isExported(host, queue))
                        .map(queue -> QueueRoutes.definition(host, queue)
                                .only("vhost", "name", "type", "durable", "auto_delete", "arguments"))
                        .toList())));
        parts.put(
                "exchanges",
                visit.list(host -> Future.succeededFuture(ExchangeRoutes.list(host)
                        .filter(exchange -> !Values.text(exchange.get("name")).matches("|amq\\..*"))
                        .map(exchange -> exchange.only(
                                "vhost", "name", "type", "durable", "auto_delete", "internal", "arguments"))
                        .toList())));
        parts.put(
                "bindings",
                visit.list(host -> BindingRoutes.list(host, end -> isExported(host, end))
                        .map(all -> all.stream()
                                .filter(binding -> !"".equals(binding.get("source")))
                                .map(binding -> binding.only(
                                        "vhost",
                                        "source",
                                        "destination",
                                        "destination_type",
                                        "routing_key",
                                        "arguments"))
                                .toList())));
        if (!visit.has("vhost")) {
            parts.put(
                    "vhosts", visit.list(host -> Future.succeededFuture(List.of(VirtualHostRoutes.definition(host)))));
            parts.put(
                    "users",
                    Future.succeededFuture(UserRoutes.specs(users)
                            .filter(user -> user.source() != UserSpec.Source.SETTINGS
                                    && !user.name().equals(UserSpec.ANONYMOUS))
                            .map(UserRoutes::describe)
                            .toList()));
            parts.put("permissions", PermissionRoutes.list(visit, false));
            parts.put("topic_permissions", PermissionRoutes.list(visit, true));
        }
        return Future.join(List.copyOf(parts.values())).map(all -> {
            Item document = Item.of("rabbit_version", AmqpSettings.RABBITMQ_VERSION)
                    .and("rabbitmq_version", AmqpSettings.RABBITMQ_VERSION);
            parts.forEach((name, part) -> document.and(name, part.result()));
            return document;
        });
    }

    private static boolean isExported(Host host, Address end) {
        QueueSpec queue = end instanceof Address.Queue ? host.session().queues().find(end.name()) : null;
        return end instanceof Address.Exchange
                || (end.equals(QueueRoutes.find(host, end.name()))
                        && (queue == null || queue.kind() == QueueSpec.Kind.ORDINARY)
                        && !host.admin().namespaces().hasBorrowed(end));
    }

    private static Future<List<Item>> parameters(Host host) {
        Stream<Item> policies = host.admin().policies().list(true).stream()
                .map(policy -> host.item(policy.name())
                        .and("component", OPERATOR_POLICY)
                        .and("value", RabbitPolicy.fields(policy)));
        return VirtualHostRoutes.limits(host)
                .map(limits -> Stream.concat(
                                policies,
                                limits.stream()
                                        .map(each ->
                                                each.and("component", LIMITS).and("name", "limits")))
                        .toList());
    }

    /** It stops at the first refusal. A queue or an exchange that exists is left as it is. */
    private static Future<Void> load(Visit visit) {
        Loader loader = new Loader(visit);
        if (!visit.has("vhost")) {
            loader.each("vhosts", host -> VirtualHostRoutes.define(visit, host.text("name", "/"), host));
            // An administrator comes first, since the first user must be one.
            loader.each(
                    "users",
                    user -> RabbitUsers.tags(user).contains(RabbitUsers.ADMINISTRATOR),
                    user -> UserRoutes.define(visit, user.text("name", ""), user));
            loader.each(
                    "users",
                    user -> !RabbitUsers.tags(user).contains(RabbitUsers.ADMINISTRATOR),
                    user -> UserRoutes.define(visit, user.text("name", ""), user));
            loader.each(
                    "topic_permissions",
                    rule -> PermissionRoutes.limitKeys(visit, rule.text("vhost", "/"), rule.text("user", ""), rule));
            loader.each(
                    "permissions",
                    rule -> PermissionRoutes.grant(visit, rule.text("vhost", "/"), rule.text("user", ""), rule));
        }
        loader.inHost("policies", (host, policy) -> PolicyRoutes.define(host, policy.text("name", ""), false, policy));
        loader.inHost(
                "queues",
                (host, queue) -> QueueRoutes.find(host, queue.text("name", "")) != null
                        ? Futures.done()
                        : QueueRoutes.declare(host, queue.text("name", ""), queue));
        loader.inHost(
                "exchanges",
                (host, exchange) ->
                        host.session().exchanges().find(VirtualHost.coreName(exchange.text("name", ""))) != null
                                ? Futures.done()
                                : ExchangeRoutes.declare(host, exchange.text("name", ""), exchange));
        loader.inHost("bindings", DefinitionRoutes::bind);
        loader.inHost("parameters", (host, parameter) -> switch (parameter.text("component", "")) {
            case OPERATOR_POLICY ->
                PolicyRoutes.define(host, parameter.text("name", ""), true, new Document(parameter.table("value")));
            case LIMITS -> VirtualHostRoutes.limit(visit, host.name(), parameter.table("value"));
            default -> Future.failedFuture(NodeRoutes.noParameters());
        });
        return loader.done;
    }

    private static Future<?> bind(Host host, Document binding) {
        String name = binding.text("destination", "");
        Address destination = binding.text("destination_type", "queue").equals("exchange")
                ? BindingRoutes.exchange(host, name)
                : QueueRoutes.require(host, name);
        return BindingRoutes.bind(host, binding.text("source", ""), destination, binding);
    }

    /** Chains the steps of an import. */
    private static final class Loader {
        private final Visit visit;
        private Future<Void> done = Futures.done();

        Loader(Visit visit) {
            this.visit = visit;
        }

        void each(String section, Function<Document, Future<?>> step) {
            each(section, any -> true, step);
        }

        /** RabbitMQ keeps guest to localhost, which cannot be done here, so that user is passed over. */
        void each(String section, Predicate<Document> wanted, Function<Document, Future<?>> step) {
            String whose = section.equals("users") ? "name" : "user";
            List<Document> items = visit.body.items(section).stream()
                    .filter(wanted)
                    .filter(item -> !item.text(whose, "").equals("guest"))
                    .toList();
            done = done.compose(earlier -> Futures.forEach(
                    items.stream(),
                    item -> Futures.attempt(() -> step.apply(item).mapEmpty())
                            .recover(failure -> Future.failedFuture(named(section, item, failure)))));
        }

        void inHost(String section, BiFunction<Host, Document, Future<?>> step) {
            each(
                    section,
                    item -> visit.enter(visit.has("vhost") ? visit.get("vhost") : item.text("vhost", "/"))
                            .compose(host -> step.apply(host, item).mapEmpty()));
        }

        private static Throwable named(String section, Document item, Throwable failure) {
            boolean mistake = failure instanceof AmqpError
                    || (failure instanceof Refusal refusal && refusal.reason() != Reason.UNAVAILABLE);
            return mistake
                    ? Refusal.invalid(section + " "
                            + Text.quote(item.text("name", item.text("source", item.text("user", "")))) + ": "
                            + failure.getMessage())
                    : failure;
        }
    }
}
