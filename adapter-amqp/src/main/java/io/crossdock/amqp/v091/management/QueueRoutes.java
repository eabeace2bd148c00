package io.crossdock.amqp.v091.management;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.amqp.v091.admin.RabbitPolicy;
import io.crossdock.amqp.v091.codec.FieldTable;
import io.crossdock.amqp.v091.codec.Method;
import io.crossdock.amqp.v091.codec.MethodType;
import io.crossdock.amqp.v091.codec.Strings;
import io.crossdock.amqp.v091.topology.Declaration;
import io.crossdock.amqp.v091.topology.QueueMethods;
import io.crossdock.api.Address;
import io.crossdock.api.Cluster;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStatus;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.PolicySpec;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Queues and streams. The queues behind other protocols' sessions and subscriptions are left out. */
final class QueueRoutes {
    private static final String QUEUE = "queues/{vhost}/{name}";

    private QueueRoutes() {}

    static Stream<Route> all() {
        return Stream.concat(
                Route.lists(
                        "queues", visit -> visit.list(host -> list(visit, host, new Listing(visit.query())::keeps))),
                Stream.of(
                        Route.of("GET " + QUEUE, visit -> visit.inHost(host -> describe(visit, host))),
                        Route.of(
                                "PUT " + QUEUE,
                                visit -> visit.inHost(host -> declare(host, visit.get("name"), visit.body))),
                        Route.of("DELETE " + QUEUE, visit -> visit.inHost(host -> delete(visit, host))),
                        Route.of(
                                "DELETE " + QUEUE + "/contents",
                                visit -> visit.inHost(host -> purge(host, visit.get("name"))))));
    }

    static Stream<Address> addresses(Host host) {
        return Stream.concat(
                host.session().queues().list().stream()
                        .filter(queue -> !queue.name().startsWith(QueueSpec.RESERVED_PREFIX)
                                && queue.scope() != QueueSpec.Scope.REPLY
                                && (queue.kind() == QueueSpec.Kind.ORDINARY
                                        || (!queue.attribute().isEmpty()
                                                && host.admin().users().sees(new Address.Queue(queue.name())))))
                        .map(queue -> new Address.Queue(queue.name())),
                host.session().logs().list().stream()
                        .filter(LogSpec::isStream)
                        .map(log -> new Address.Log(log.name())));
    }

    /** Null if there is no such queue or stream. */
    static @Nullable Address find(Host host, String name) {
        LogSpec log = host.session().logs().find(name);
        return host.session().queues().find(name) != null
                ? new Address.Queue(name)
                : log != null && log.isStream() ? new Address.Log(name) : null;
    }

    static Address require(Host host, String name) {
        return Visit.found(Stream.ofNullable(find(host, name)), "queue");
    }

    /** Only the queues that will be shown are asked for their figures. */
    static Future<List<Item>> list(Visit visit, Host host, Predicate<String> shown) {
        return Visit.gather(
                addresses(host),
                address -> shown.test(address.name())
                        ? withFigures(visit, host, address).map(List::of)
                        : Future.succeededFuture(List.of(host.item(address.name()))));
    }

    private static Future<Item> describe(Visit visit, Host host) {
        Address address = require(host, visit.get("name"));
        return withFigures(visit, host, address)
                .compose(queue -> ClientRoutes.consumers(host, Stream.of(address))
                        .map(all -> queue.and("consumer_details", all)));
    }

    /** As it was declared. A queue of another protocol has no arguments. */
    static Item definition(Host host, Address address) {
        QueueSpec queue =
                address instanceof Address.Queue ? host.session().queues().find(address.name()) : null;
        LogSpec log = address instanceof Address.Log ? host.session().logs().find(address.name()) : null;
        Declaration declared = Declaration.parse(
                queue != null ? queue.attribute() : log != null ? log.settings().get(LogSettings.DECLARED_AS) : "");
        return host.item(address.name())
                .and("type", queue == null ? "stream" : QueueMethods.typeOf(queue))
                .and(
                        "durable",
                        declared != null
                                ? declared.durable()
                                : queue == null || queue.settings().get(QueueSettings.DURABLE))
                .and("auto_delete", declared != null && declared.autoDelete())
                .and("exclusive", queue != null && queue.kind() == QueueSpec.Kind.TEMPORARY)
                .and("arguments", declared == null ? Map.of() : declared.arguments());
    }

    private static Future<Item> withFigures(Visit visit, Host host, Address address) {
        Cluster cluster = visit.broker.of(host.session()).cluster();
        List<PolicySpec> acting = host.admin().policies().actingOn(address);
        Item item = definition(host, address)
                .and("state", "running")
                .and(
                        "node",
                        NodeRoutes.name(cluster.ownerOf(host.session().queues().shardOf(address.name()))))
                .and("effective_policy_definition", RabbitPolicy.merge(acting));
        acting.forEach(policy -> item.and(policy.operator() ? "operator_policy" : "policy", policy.name()));
        if (address instanceof Address.Log) {
            return host.session().logs().describe(address.name()).map(log -> {
                long records = log.partitions().stream()
                        .mapToLong(part -> part.endOffset() - part.startOffset())
                        .sum();
                long sizeBytes = log.partitions().stream()
                        .mapToLong(LogStatus.Partition::sizeBytes)
                        .sum();
                return depth(item, records, 0).and("message_bytes", sizeBytes).and("consumers", 0);
            });
        }
        return host.session()
                .queues()
                .describe(address.name())
                .map(status -> depth(item, status.ready() + status.delayed(), status.inFlight())
                        .and("message_bytes", status.sizeBytes())
                        .and("consumers", status.consumers())
                        .and(
                                "message_stats",
                                new Item()
                                        .and("publish", status.arrived(), status.arrivalRate())
                                        .and("deliver_get", status.delivered(), status.deliveryRate())));
    }

    private static Item depth(Item item, long ready, long unacknowledged) {
        return item.and("messages", ready + unacknowledged)
                .and("messages_ready", ready)
                .and("messages_unacknowledged", unacknowledged);
    }

    /** What some queues hold together. */
    static Item totals(List<Item> queues) {
        return depth(new Item(), (long) Item.sum(queues, "messages_ready"), (long)
                Item.sum(queues, "messages_unacknowledged"));
    }

    static Item throughput(List<Item> queues) {
        Item stats = new Item();
        for (String name : List.of("publish", "deliver_get")) {
            String path = "message_stats." + name;
            stats.and(name, (long) Item.sum(queues, path), Item.sum(queues, path + "_details.rate"));
        }
        return stats;
    }

    static Future<?> declare(Host host, String name, Document fields) {
        boolean isNew = find(host, checkName(name)) == null;
        Map<String, @Nullable Object> arguments = fields.table("arguments");
        if (!fields.text("type", "classic").equals("classic")) {
            arguments.putIfAbsent("x-queue-type", fields.text("type", ""));
        }
        Method declare = MethodType.QUEUE_DECLARE.with(
                0,
                name,
                false,
                fields.flag("durable", false),
                false,
                fields.flag("auto_delete", false),
                false,
                FieldTable.encode(arguments));
        return host.queueMethods().declare(declare).map(Visit.stored(isNew));
    }

    /** No frame bounds a name that comes over HTTP. */
    static String checkName(String name) {
        if (name.isEmpty()
                || name.getBytes(UTF_8).length > Strings.MAX_SHORT_BYTES
                || name.contains("\n")
                || name.contains("\r")) {
            throw Refusal.invalid("the name " + Text.quote(name) + " must be one line of 1 to 255 bytes");
        }
        return name;
    }

    private static Future<?> delete(Visit visit, Host host) {
        String name = require(host, checkName(visit.get("name"))).name();
        return host.queueMethods()
                .delete(MethodType.QUEUE_DELETE.with(0, name, visit.asks("if-unused"), visit.asks("if-empty"), false))
                .mapEmpty();
    }

    private static Future<?> purge(Host host, String name) {
        return host.queueMethods()
                .purge(MethodType.QUEUE_PURGE.with(0, checkName(name), false))
                .mapEmpty();
    }
}
