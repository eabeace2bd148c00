package io.crossdock.amqp.v091.management;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.api.Cluster;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.JsonApi;
import io.crossdock.api.admin.Nodes;
import io.vertx.core.Future;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The overview, the nodes, and the health checks. */
final class NodeRoutes {
    private static final Item OK = Item.of("status", "ok");

    private NodeRoutes() {}

    static Stream<Route> all() {
        Stream<Route> ready = Stream.of(
                        "healthchecks/node",
                        "health/checks/virtual-hosts",
                        "health/checks/is-in-service",
                        "health/checks/ready-to-serve-clients")
                .map(path -> Route.of("GET " + path, NodeRoutes::checkReady));
        Stream<Route> alarms = Stream.of("alarms", "local-alarms")
                .map(name -> Route.of(
                        "GET health/checks/" + name,
                        visit -> check(!admin(visit).holdsPublishers(), "a disk is full, and publishers wait")));
        // Tools ask for these while they take stock, and there truly are none.
        Stream<Route> none = Stream.of("parameters", "global-parameters", "shovels", "federation-links", "extensions")
                .map(path -> Route.of("GET " + path, visit -> Future.succeededFuture(List.of())));
        Stream<Route> others = Stream.of(
                Route.of("GET overview", NodeRoutes::overview),
                Route.of("GET cluster-name", visit -> Future.succeededFuture(Item.of("name", clusterName(visit)))),
                Route.of("GET nodes", NodeRoutes::nodes),
                Route.of(
                        "GET nodes/{name}",
                        visit -> nodes(visit)
                                .map(all -> Visit.found(
                                        all.stream()
                                                .filter(node ->
                                                        visit.get("name").equals(node.get("name"))),
                                        "node"))),
                Route.of("GET aliveness-test/{vhost}", visit -> visit.inHost(host -> checkReady(visit))),
                Route.of("GET health/checks/port-listener/{port}", visit -> checkListener(visit, "port")),
                Route.of("GET health/checks/protocol-listener/{protocol}", visit -> checkListener(visit, "protocol")),
                Route.of("GET health/checks/node-is-quorum-critical", NodeRoutes::checkSpare),
                Route.of("PUT parameters/{component}/{vhost}/{name}", visit -> Future.failedFuture(noParameters())));
        return Stream.of(ready, alarms, none, others).flatMap(some -> some);
    }

    static Refusal noParameters() {
        return Refusal.unsupported("there are no shovels, federation links or other parameters; define a bridge");
    }

    static String name(int node) {
        return "crossdock@node-" + node;
    }

    private static BrokerAdmin admin(Visit visit) {
        return BrokerAdmin.of(visit.broker);
    }

    private static String clusterName(Visit visit) {
        String name = admin(visit).recentClusterStatus().name();
        return name.isEmpty() ? "crossdock" : name;
    }

    private static Future<?> check(boolean passes, String otherwise) {
        return Future.succeededFuture(
                passes
                        ? OK
                        : new JsonApi.Answer(503, Item.of("status", "failed").and("reason", otherwise)));
    }

    private static Future<?> checkReady(Visit visit) {
        return check(admin(visit).isReady(), "the node is starting, drained or stopping, or its storage has failed");
    }

    private static Future<?> checkSpare(Visit visit) {
        Nodes.Status status = admin(visit).recentClusterStatus();
        return check(
                status.nodes().size() <= 1 || status.failuresTolerated() > 0,
                "a shard would lose its majority without one more node");
    }

    private static Future<?> checkListener(Visit visit, String field) {
        String wanted = visit.get(field)
                .toLowerCase(Locale.ROOT)
                .replaceFirst("^(amqp|mqtt|stomp|http)s$", "$1/ssl")
                .replaceFirst("^amqp(091|10)$", "amqp");
        return check(
                listeners(visit)
                        .anyMatch(listener -> Values.text(listener.get(field)).equals(wanted)),
                "No active listener");
    }

    private static Stream<Item> listeners(Visit visit) {
        Cluster cluster = visit.broker.cluster();
        return new TreeMap<>(cluster.facts().getOrDefault(cluster.self(), Map.of()))
                .entrySet().stream()
                        .filter(fact -> !fact.getKey().equals(Cluster.HOST)
                                && fact.getKey().matches("[\\w-]+")
                                && fact.getValue().matches(".*:\\d{1,5}"))
                        .map(fact -> Item.of("node", name(cluster.self()))
                                .and("protocol", fact.getKey().replace(ListenerSettings.TLS_SUFFIX, "/ssl"))
                                .and("ip_address", fact.getValue().replaceFirst(":\\d+$", ""))
                                .and("port", Integer.parseInt(fact.getValue().replaceFirst(".*:", ""))));
    }

    private static Future<?> overview(Visit visit) {
        Future<List<Item>> queues = visit.listAll(host -> QueueRoutes.list(visit, host, any -> true));
        Future<List<Item>> exchanges = visit.listAll(
                host -> Future.succeededFuture(ExchangeRoutes.list(host).toList()));
        Future<List<Item>> connections = visit.listAll(host -> host.admin()
                .insight()
                .overview()
                .map(overview -> overview.protocols().stream()
                        .filter(protocol -> !protocol.name().equals("rest"))
                        .map(protocol -> Item.of("count", protocol.connections()))
                        .toList()));
        return Future.join(queues, exchanges, connections)
                .map(all -> Item.of("product_name", "Crossdock")
                        .and("rabbitmq_version", AmqpSettings.RABBITMQ_VERSION)
                        .and("management_version", AmqpSettings.RABBITMQ_VERSION)
                        .and("rates_mode", "basic")
                        .and("cluster_name", clusterName(visit))
                        .and("node", name(visit.broker.cluster().self()))
                        .and(
                                "exchange_types",
                                Stream.of(
                                                "direct",
                                                "fanout",
                                                "headers",
                                                "topic",
                                                "x-consistent-hash",
                                                "x-delayed-message")
                                        .map(type -> Item.of("name", type).and("enabled", true))
                                        .toList())
                        .and("listeners", listeners(visit).toList())
                        .and("contexts", List.of())
                        .and("queue_totals", QueueRoutes.totals(queues.result()))
                        .and("message_stats", QueueRoutes.throughput(queues.result()))
                        .and(
                                "object_totals",
                                Item.of("queues", queues.result().size())
                                        .and("exchanges", exchanges.result().size())
                                        .and("consumers", (long) Item.sum(queues.result(), "consumers"))
                                        .and("connections", (long) Item.sum(connections.result(), "count"))));
    }

    /** Only the node that answers has figures. */
    private static Future<List<Item>> nodes(Visit visit) {
        return AdminSession.of(visit.session)
                .clusterStatus()
                .compose(status -> visit.broker
                        .vertx()
                        .executeBlocking(admin(visit)::freeDiskBytes, false)
                        .map(freeBytes -> status.nodes().stream()
                                .map(node -> Item.of("name", name(node.id()))
                                        .and("type", "disc")
                                        .and("running", node.serving() && node.reachable())
                                        .and("being_drained", node.desiredState() != Nodes.DesiredState.ACTIVE)
                                        .and("partitions", List.of())
                                        .and("mem_alarm", false)
                                        .and("disk_free_alarm", admin(visit).holdsPublishers())
                                        .and(node.id() == status.self() ? figures(freeBytes) : Map.of()))
                                .toList()));
    }

    private static Map<String, ?> figures(long freeDiskBytes) {
        Runtime jvm = Runtime.getRuntime();
        return Item.of("disk_free", freeDiskBytes)
                .and("mem_used", jvm.totalMemory() - jvm.freeMemory())
                .and("mem_limit", jvm.maxMemory())
                .and("processors", jvm.availableProcessors())
                .and("os_pid", String.valueOf(ProcessHandle.current().pid()))
                .and("uptime", ManagementFactory.getRuntimeMXBean().getUptime());
    }
}
