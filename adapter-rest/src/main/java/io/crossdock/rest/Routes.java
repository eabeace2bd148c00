package io.crossdock.rest;

import static io.crossdock.rest.http.Endpoint.route;
import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PATCH;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Text;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.Nodes.DesiredState;
import io.crossdock.rest.admin.ClusterResource;
import io.crossdock.rest.admin.Conditions;
import io.crossdock.rest.admin.DefinitionsResource;
import io.crossdock.rest.admin.ExchangeResource;
import io.crossdock.rest.admin.FormResource;
import io.crossdock.rest.admin.GroupResource;
import io.crossdock.rest.admin.InsightResource;
import io.crossdock.rest.admin.LogResource;
import io.crossdock.rest.admin.NamedResources;
import io.crossdock.rest.admin.NamespaceResource;
import io.crossdock.rest.admin.ObjectStoreResource;
import io.crossdock.rest.admin.OpenApi;
import io.crossdock.rest.admin.Operations;
import io.crossdock.rest.admin.PickedMessages;
import io.crossdock.rest.admin.PolicyResource;
import io.crossdock.rest.admin.QueueResource;
import io.crossdock.rest.admin.QueueSearch;
import io.crossdock.rest.admin.UserResource;
import io.crossdock.rest.codec.Documents;
import io.crossdock.rest.config.RestSettings;
import io.crossdock.rest.console.ConsoleFiles;
import io.crossdock.rest.delivery.LogEvents;
import io.crossdock.rest.delivery.Poll;
import io.crossdock.rest.delivery.Replay;
import io.crossdock.rest.delivery.Settling;
import io.crossdock.rest.delivery.TopicEvents;
import io.crossdock.rest.http.Bodies;
import io.crossdock.rest.http.Call;
import io.crossdock.rest.http.Endpoint;
import io.crossdock.rest.http.JsonApis;
import io.crossdock.rest.http.Problem;
import io.crossdock.rest.publish.Requests;
import io.crossdock.rest.publish.Sending;
import io.vertx.core.Vertx;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Every operation of the API, and the router that serves them. It is shared by all loops. */
final class Routes {
    static final String ENDPOINT = "endpoint";

    private final AdapterHost host;
    private final Bodies bodies;
    private final ConsoleFiles console;
    private final List<Endpoint> endpoints;

    Routes(AdapterHost host) {
        this.host = host;
        this.console = new ConsoleFiles(BrokerAdmin.of(host));
        this.bodies = new Bodies(host.settings());
        this.endpoints = endpoints(
                host.settings().get(RestSettings.LEASE),
                host.settings().get(RestSettings.KEEP_ALIVE).toMillis());
    }

    /** The router tries the endpoints in this order, so those that carry messages come first. */
    static List<Endpoint> endpoints(Duration lease, long keepAliveMillis) {
        String queue = "/v1/queues/{name}";
        String log = "/v1/logs/{name}";
        String group = log + "/groups/{group}";
        String node = "/v1/cluster/nodes/{id}";
        String defaults = "/v1/queue-defaults";
        Stream<Endpoint> fixed = Stream.of(
                route(POST, "/v1/topics/{topic}?atomic&reply", forClients(Sending::toTopic)),
                route(POST, queue + "/messages?atomic&reply", forClients(Sending::toQueue)),
                route(POST, log + "/records?atomic&reply", forClients(Sending::toLog)),
                route(POST, queue + "/receive?wait&lease&ack&max&selector", forClients(call -> Poll.run(call, lease))),
                route(POST, queue + "/receipts/{receipt}/{outcome}?reason", Settling::one),
                route(POST, queue + "/settle", Settling::many),
                route(
                        GET,
                        "/v1/topics/{topic}?selector&retained",
                        forClients(call -> TopicEvents.run(call, keepAliveMillis))),
                route(GET, log + "/records?from&to&cursor&partition&topic&selector&limit", forClients(Replay::run)),
                route(
                        GET,
                        log + "/events?from&cursor&partition&topic&selector",
                        forClients(call -> LogEvents.run(call, keepAliveMillis))),
                route(GET, Requests.PATH + "{id}?wait", forClients(Requests::fetch)),
                route(DELETE, Requests.PATH + "{id}", Requests::delete),
                route(GET, "/v1/queues?after&limit&match", QueueResource::list),
                route(PUT, queue, QueueResource::define),
                route(PATCH, queue, QueueResource::configure),
                route(GET, queue, QueueResource::describe),
                route(DELETE, queue, QueueResource::delete),
                route(GET, queue + "/messages?after&limit&selector", QueueResource::browse),
                route(DELETE, queue + "/messages", QueueResource::purge),
                route(POST, queue + "/messages/delete", PickedMessages::delete),
                route(POST, queue + "/messages/move", PickedMessages::move),
                route(POST, queue + "/messages/resend", PickedMessages::resend),
                route(POST, queue + "/messages/redrive", PickedMessages::redrive),
                route(GET, queue + "/search?text&selector&after&limit&onlyIds", QueueSearch::run),
                route(GET, "/v1/sessions?after&limit&match", QueueResource::listSessions),
                route(POST, queue + "/settings", QueueResource::configure),
                route(POST, queue + "/pause", call -> QueueResource.pause(call, true)),
                route(POST, queue + "/resume", call -> QueueResource.pause(call, false)),
                route(POST, queue + "/redrive?max", QueueResource::redrive),
                route(GET, defaults, QueueResource::listDefaults),
                route(PUT, defaults + "/{pattern}", QueueResource::defineDefaults),
                route(DELETE, defaults + "/{pattern}", QueueResource::deleteDefaults),
                route(GET, "/v1/log-defaults", LogResource::listDefaults),
                route(PUT, "/v1/log-defaults/{pattern}", LogResource::defineDefaults),
                route(DELETE, "/v1/log-defaults/{pattern}", LogResource::deleteDefaults),
                route(GET, "/v1/logs?after&limit&match", LogResource::list),
                route(PUT, log, LogResource::define),
                route(PATCH, log, LogResource::change),
                route(POST, log + "/settings", LogResource::change),
                route(GET, log, LogResource::describe),
                route(DELETE, log, LogResource::delete),
                route(GET, log + "/groups", GroupResource::list),
                route(PUT, group + "?from&partition&topic&selector&order", GroupResource::declare),
                route(GET, group, GroupResource::describe),
                route(DELETE, group, GroupResource::delete),
                route(GET, group + "/partitions", GroupResource::partitions),
                route(POST, group + "/rewind?from&partition", GroupResource::rewind),
                route(POST, group + "/receive?wait&lease&ack&max", forClients(call -> Poll.run(call, lease))),
                route(POST, group + "/receipts/{receipt}/{outcome}?reason", Settling::one),
                route(POST, group + "/settle", Settling::many),
                route(GET, "/v1/self", UserResource::self),
                route(GET, "/v1/rights?address", FormResource::rights),
                route(GET, "/v1/settings", FormResource::settings),
                route(
                        GET,
                        "/v1/standby",
                        call -> call.json(200, Documents.of(call.admin().standby()))),
                route(GET, "/v1/users?after&limit&match", UserResource::list),
                route(PUT, "/v1/users/{name}", UserResource::define),
                route(GET, "/v1/users/{name}", UserResource::describe),
                route(DELETE, "/v1/users/{name}?force", UserResource::delete),
                route(GET, "/v1/roles", UserResource::listRoles),
                route(PUT, "/v1/roles/{name}", UserResource::defineRole),
                route(GET, "/v1/roles/{name}", UserResource::describeRole),
                route(DELETE, "/v1/roles/{name}", UserResource::deleteRole),
                route(GET, "/v1/definitions", DefinitionsResource::export),
                route(POST, "/v1/definitions", DefinitionsResource::load),
                route(GET, "/v1/cluster", ClusterResource::describe),
                route(GET, "/v1/cluster/shards", ClusterResource::describeShards),
                route(POST, "/v1/cluster/shards?count", ClusterResource::setShards),
                route(POST, queue + "/move?shard", ClusterResource::moveQueue),
                route(POST, node + "/drain", call -> ClusterResource.desire(call, DesiredState.DRAINED)),
                route(POST, node + "/resume", call -> ClusterResource.desire(call, DesiredState.ACTIVE)),
                route(DELETE, node, call -> ClusterResource.desire(call, DesiredState.REMOVED)),
                route(GET, "/v1/transactions", Operations::branches),
                route(POST, "/v1/transactions/{branch}/commit", call -> Operations.resolve(call, true)),
                route(POST, "/v1/transactions/{branch}/rollback", call -> Operations.resolve(call, false)),
                route(POST, log + "/promote?force", LogResource::promote),
                route(GET, "/v1/object-store", ObjectStoreResource::describe),
                route(POST, "/v1/object-store/claim", ObjectStoreResource::claim),
                route(POST, "/v1/object-store/backups/{name}", ObjectStoreResource::backUp),
                route(GET, "/v1/backup", Operations::backUp),
                route(GET, Endpoint.METRICS_PATH, Operations::metrics),
                route(GET, "/health/live", call -> call.json(200, Map.of("status", "live"))),
                route(GET, "/health/ready", Operations::ready),
                route(GET, OpenApi.PATH, OpenApi::serve));
        return Stream.of(
                        fixed,
                        NamedResources.endpoints(),
                        InsightResource.endpoints(),
                        NamespaceResource.endpoints(),
                        ExchangeResource.endpoints(),
                        PolicyResource.endpoints())
                .flatMap(some -> some)
                .map(Conditions::addTo)
                .toList();
    }

    /** A drained node serves operators, and takes settlements, but neither takes nor hands out messages. */
    private static Endpoint.Action forClients(Endpoint.Action action) {
        return call -> {
            call.requireTakingClients();
            return action.run(call);
        };
    }

    Router router() {
        Router router =
                router(host.vertx(), endpoints, (endpoint, context) -> new Call(host, bodies, endpoint, context).run());
        router.route().useNormalizedPath(false).handler(JsonApis.handler(host, bodies));
        router.route().handler(console::serve);
        return router;
    }

    /** Paths are matched as they were sent, since a topic may have levels such as "" and "..". */
    static Router router(Vertx vertx, List<Endpoint> endpoints, BiConsumer<Endpoint, RoutingContext> serve) {
        Router router = Router.router(vertx);
        Map<String, List<String>> methodsByRegex = new LinkedHashMap<>();
        for (Endpoint endpoint : endpoints) {
            router.routeWithRegex(endpoint.method(), endpoint.regex())
                    .useNormalizedPath(false)
                    .putMetadata(ENDPOINT, endpoint)
                    .handler(context -> serve.accept(endpoint, context));
            methodsByRegex
                    .computeIfAbsent(endpoint.regex(), regex -> new ArrayList<>())
                    .add(endpoint.method().name());
        }
        methodsByRegex.forEach((regex, methods) -> router.routeWithRegex(regex)
                .useNormalizedPath(false)
                .handler(context -> wrongMethod(context, String.join(", ", methods))));
        router.errorHandler(
                400,
                context -> new Problem(400, "invalid", "the request's URL or Host header is malformed").send(context));
        router.errorHandler(404, Routes::unknownPath);
        router.errorHandler(500, context -> Problem.of(context.failure()).send(context));
        return router;
    }

    private static void wrongMethod(RoutingContext context, String allowed) {
        context.response().putHeader("Allow", allowed);
        new Problem(405, "method-not-allowed", "this path takes " + allowed).send(context);
    }

    private static void unknownPath(RoutingContext context) {
        String path = Text.quote(String.valueOf(context.request().path()));
        new Problem(404, "no-such-route", "nothing is served at " + path + "; the routes are listed at " + OpenApi.PATH)
                .send(context);
    }
}
