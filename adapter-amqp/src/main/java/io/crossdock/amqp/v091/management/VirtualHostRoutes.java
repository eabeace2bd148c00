package io.crossdock.amqp.v091.management;

import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Values;
import io.crossdock.api.admin.NamespaceSettings;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;

/** Virtual hosts, which are namespaces, and their limits, which are quotas. */
final class VirtualHostRoutes {
    private static final Map<String, Setting<Long>> LIMITS = Map.of(
            "max-connections", NamespaceSettings.MAX_CONNECTIONS, "max-queues", NamespaceSettings.MAX_DESTINATIONS);

    private VirtualHostRoutes() {}

    static Stream<Route> all() {
        String limit = "vhost-limits/{vhost}/{name}";
        return Stream.concat(
                Route.lists("vhost-limits", visit -> visit.list(VirtualHostRoutes::limits)),
                Stream.of(
                        Route.of(
                                "GET vhosts",
                                visit ->
                                        visit.list(host -> describe(visit, host).map(List::of))),
                        Route.of("GET vhosts/{vhost}", visit -> visit.inHost(host -> describe(visit, host))),
                        Route.of("PUT vhosts/{vhost}", visit -> define(visit, visit.get("vhost"), visit.body)),
                        Route.of(
                                "DELETE vhosts/{vhost}",
                                visit -> visit.namespaces().delete(visit.namespaceOf(visit.get("vhost")), true)),
                        Route.of(
                                "PUT " + limit,
                                visit -> limit(
                                                visit,
                                                visit.get("vhost"),
                                                Map.of(visit.get("name"), visit.body.text("value", "")))
                                        .mapEmpty()),
                        Route.of(
                                "DELETE " + limit,
                                visit -> limit(visit, visit.get("vhost"), Map.of(visit.get("name"), -1))
                                        .mapEmpty())));
    }

    static Item definition(Host host) {
        Settings settings = host.admin().namespaces().settings();
        Item metadata = Item.of("description", settings.get(NamespaceSettings.DESCRIPTION))
                .and("tags", List.of())
                .and("default_queue_type", settings.get(NamespaceSettings.DEFAULT_QUEUE_TYPE));
        return Item.of("name", host.name()).and(metadata).and("metadata", metadata);
    }

    private static Future<Item> describe(Visit visit, Host host) {
        return QueueRoutes.list(visit, host, any -> true)
                .map(queues -> definition(host)
                        .and("tracing", false)
                        .and(QueueRoutes.totals(queues))
                        .and("message_stats", QueueRoutes.throughput(queues)));
    }

    static Future<?> define(Visit visit, String name, Document fields) {
        if (fields.flag("tracing", false)) {
            throw Refusal.unsupported("tracing: there is no firehose; use 'crossdock trace'");
        }
        Document metadata = new Document(fields.table("metadata"));
        String namespace = visit.namespaceOf(name);
        Settings settings = visit.namespaces().own().contains(namespace)
                ? visit.namespaces().describe(namespace).quotas()
                : Settings.NONE;
        Map<String, String> values = new HashMap<>(settings.values());
        Map.of("description", NamespaceSettings.DESCRIPTION, "default_queue_type", NamespaceSettings.DEFAULT_QUEUE_TYPE)
                .forEach((field, setting) -> {
                    String value = fields.text(field, metadata.text(field, settings.get(setting)));
                    boolean unset =
                            List.of("", "undefined", setting.defaultValue()).contains(value);
                    values.compute(setting.key(), (key, old) -> unset ? null : value);
                });
        return visit.namespaces().define(namespace, new Settings(values)).map(Visit::stored);
    }

    static Future<List<Item>> limits(Host host) {
        Item value = limitsIn(host.admin().namespaces().settings(), LIMITS);
        return Future.succeededFuture(
                value.isEmpty()
                        ? List.of()
                        : List.of(Item.of("vhost", host.name()).and("value", value)));
    }

    static Item limitsIn(Settings settings, Map<String, Setting<Long>> limits) {
        Item value = new Item();
        limits.forEach((name, quota) -> {
            if (settings.get(quota) > 0) {
                value.and(name, settings.get(quota));
            }
        });
        return value;
    }

    static Future<?> limit(Visit visit, String virtualHost, Map<String, ?> given) {
        String namespace = visit.namespaceOf(virtualHost);
        return visit.namespaces()
                .define(
                        namespace,
                        withLimits(visit.namespaces().describe(namespace).quotas(), given, LIMITS));
    }

    /** A negative limit is none. Zero would be none here too, and so is refused. */
    static Settings withLimits(Settings settings, Map<String, ?> given, Map<String, Setting<Long>> limits) {
        Map<String, String> values = new HashMap<>(settings.values());
        given.forEach((name, value) -> {
            Setting<Long> quota = limits.get(name);
            String text = Values.text(value);
            if (quota == null || !text.matches("-?[1-9]\\d{0,17}")) {
                throw Refusal.invalid("a limit is " + String.join(" or ", new TreeSet<>(limits.keySet()))
                        + ", with a value above zero, or -1 for none");
            }
            values.compute(quota.key(), (key, old) -> text.startsWith("-") ? null : text);
        });
        return new Settings(values);
    }
}
