package io.crossdock.rest;

import static io.vertx.core.http.HttpMethod.DELETE;
import static io.vertx.core.http.HttpMethod.GET;
import static io.vertx.core.http.HttpMethod.PATCH;
import static io.vertx.core.http.HttpMethod.POST;
import static io.vertx.core.http.HttpMethod.PUT;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.Nodes;
import io.crossdock.rest.admin.ClusterResource;
import io.crossdock.rest.admin.DefinitionsResource;
import io.crossdock.rest.admin.GroupResource;
import io.crossdock.rest.admin.InsightResource;
import io.crossdock.rest.admin.LogResource;
import io.crossdock.rest.admin.NamedResources;
import io.crossdock.rest.admin.OpenApi;
import io.crossdock.rest.admin.Operations;
import io.crossdock.rest.admin.PickedMessages;
import io.crossdock.rest.admin.QueueResource;
import io.crossdock.rest.admin.UserResource;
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
import io.crossdock.rest.http.Problem;
import io.crossdock.rest.publish.Requests;
import io.crossdock.rest.publish.Sending;
import io.vertx.core.Future;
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
    private final ConsoleFiles console = new ConsoleFiles();
    private final List<Endpoint> endpoints;

    Routes(AdapterHost host) {
        this.host = host;
        this.bodies = new Bodies(host.settings());
        this.endpoints = endpoints(
                host.settings().get(RestSettings.LEASE),
                host.settings().get(RestSettings.KEEP_ALIVE).toMillis());
    }

    /** The router tries them in this order, so those that carry messages come first. */
    static List<Endpoint> endpoints(Duration lease, long keepAliveMillis) {
        String queue = "/v1/queues/{name}";
        String log = "/v1/logs/{name}";
        String group = log + "/groups/{group}";
        String defaults = "/v1/queue-defaults";
        Stream<Endpoint> fixed = Stream.of(
                Endpoint.of(POST, "/v1/topics/{topic}", Sending::toTopic, "atomic", Requests.PARAMETER),
                Endpoint.of(POST, queue + "/messages", Sending::toQueue, "atomic", Requests.PARAMETER),
                Endpoint.of(POST, log + "/records", Sending::toLog, "atomic", Requests.PARAMETER),
                Endpoint.of(
                        POST, queue + "/receive", e -> Poll.run(e, lease), "wait", "lease", "ack", "max", "selector"),
                Endpoint.of(POST, queue + "/receipts/{receipt}/{outcome}", Settling::one, "reason"),
                Endpoint.of(POST, queue + "/settle", Settling::many),
                Endpoint.of(
                        GET, "/v1/topics/{topic}", e -> TopicEvents.run(e, keepAliveMillis), "selector", "retained"),
                Endpoint.of(
                        GET,
                        log + "/records",
                        Replay::run,
                        "from",
                        "to",
                        "cursor",
                        "partition",
                        "topic",
                        "selector",
                        "limit"),
                Endpoint.of(
                        GET,
                        log + "/events",
                        e -> LogEvents.run(e, keepAliveMillis),
                        "from",
                        "cursor",
                        "partition",
                        "topic",
                        "selector"),
                Endpoint.of(GET, Requests.PATH + "{id}", Requests::fetch, "wait"),
                Endpoint.of(DELETE, Requests.PATH + "{id}", Requests::delete),
                Endpoint.of(GET, "/v1/queues", QueueResource::list, "after", "limit", "match"),
                Endpoint.of(PUT, queue, QueueResource::define),
                Endpoint.of(PATCH, queue, QueueResource::configure),
                Endpoint.of(GET, queue, QueueResource::describe),
                Endpoint.of(DELETE, queue, QueueResource::delete),
                Endpoint.of(GET, queue + "/messages", QueueResource::browse, "after", "limit", "selector"),
                Endpoint.of(DELETE, queue + "/messages", QueueResource::purge),
                Endpoint.of(POST, queue + "/messages/delete", PickedMessages::delete),
                Endpoint.of(POST, queue + "/messages/move", PickedMessages::move),
                Endpoint.of(POST, queue + "/messages/resend", PickedMessages::resend),
                Endpoint.of(POST, queue + "/settings", QueueResource::configure),
                Endpoint.of(POST, queue + "/pause", e -> QueueResource.pause(e, true)),
                Endpoint.of(POST, queue + "/resume", e -> QueueResource.pause(e, false)),
                Endpoint.of(POST, queue + "/redrive", QueueResource::redrive, "max"),
                Endpoint.of(GET, defaults, QueueResource::listDefaults),
                Endpoint.of(PUT, defaults + "/{pattern}", QueueResource::defineDefaults),
                Endpoint.of(DELETE, defaults + "/{pattern}", QueueResource::deleteDefaults),
                Endpoint.of(GET, "/v1/logs", LogResource::list, "after", "limit", "match"),
                Endpoint.of(PUT, log, LogResource::define),
                Endpoint.of(PATCH, log, LogResource::change),
                Endpoint.of(POST, log + "/settings", LogResource::change),
                Endpoint.of(GET, log, LogResource::describe),
                Endpoint.of(DELETE, log, LogResource::delete),
                Endpoint.of(GET, log + "/groups", GroupResource::list),
                Endpoint.of(PUT, group, GroupResource::declare, "from", "partition", "topic", "selector", "order"),
                Endpoint.of(GET, group, GroupResource::describe),
                Endpoint.of(DELETE, group, GroupResource::delete),
                Endpoint.of(POST, group + "/rewind", GroupResource::rewind, "from"),
                Endpoint.of(POST, group + "/receive", e -> Poll.run(e, lease), "wait", "lease", "ack", "max"),
                Endpoint.of(POST, group + "/receipts/{receipt}/{outcome}", Settling::one, "reason"),
                Endpoint.of(POST, group + "/settle", Settling::many),
                Endpoint.of(GET, "/v1/self", UserResource::self),
                Endpoint.of(GET, "/v1/users", UserResource::list, "after", "limit"),
                Endpoint.of(PUT, "/v1/users/{name}", UserResource::define),
                Endpoint.of(GET, "/v1/users/{name}", UserResource::describe),
                Endpoint.of(DELETE, "/v1/users/{name}", UserResource::delete, "force"),
                Endpoint.of(GET, "/v1/roles", UserResource::listRoles),
                Endpoint.of(PUT, "/v1/roles/{name}", UserResource::defineRole),
                Endpoint.of(GET, "/v1/roles/{name}", UserResource::describeRole),
                Endpoint.of(DELETE, "/v1/roles/{name}", UserResource::deleteRole),
                Endpoint.of(GET, "/v1/definitions", DefinitionsResource::export),
                Endpoint.of(POST, "/v1/definitions", DefinitionsResource::load),
                Endpoint.of(GET, "/v1/cluster", ClusterResource::describe),
                Endpoint.of(
                        POST,
                        "/v1/cluster/nodes/{id}/drain",
                        e -> ClusterResource.desiredState(e, Nodes.DesiredState.DRAINED)),
                Endpoint.of(
                        POST,
                        "/v1/cluster/nodes/{id}/resume",
                        e -> ClusterResource.desiredState(e, Nodes.DesiredState.ACTIVE)),
                Endpoint.of(
                        DELETE,
                        "/v1/cluster/nodes/{id}",
                        e -> ClusterResource.desiredState(e, Nodes.DesiredState.REMOVED)),
                Endpoint.of(GET, "/v1/transactions", Routes::branches),
                Endpoint.of(POST, "/v1/transactions/{branch}/commit", e -> resolve(e, true)),
                Endpoint.of(POST, "/v1/transactions/{branch}/rollback", e -> resolve(e, false)),
                Endpoint.of(GET, "/v1/backup", Operations::backUp),
                Endpoint.of(GET, Endpoint.METRICS_PATH, Operations::metrics),
                Endpoint.of(GET, "/health/live", e -> e.json(200, Map.of("status", "live"))),
                Endpoint.of(GET, "/health/ready", Routes::ready),
                Endpoint.of(GET, OpenApi.PATH, OpenApi::serve));
        return Stream.of(fixed, NamedResources.endpoints(), InsightResource.endpoints())
                .flatMap(some -> some)
                .toList();
    }

    Router router() {
        Router router =
                router(host.vertx(), endpoints, (endpoint, context) -> new Call(host, bodies, endpoint, context).run());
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

    private static Future<?> ready(Call call) {
        if (!BrokerAdmin.of(call.host()).isReady()) {
            throw new Refusal(Reason.UNAVAILABLE, "the broker is starting or stopping, or its storage has failed");
        }
        return call.json(200, Map.of("status", "ready"));
    }

    private static Future<?> branches(Call call) {
        AdminSession.of(call.session()).users().checkMonitor();
        return call.session().preparedBranches().compose(all -> call.json(200, Map.of("prepared", all)));
    }

    private static Future<?> resolve(Call call, boolean commit) {
        AdminSession.of(call.session()).users().checkAdmin();
        Future<Void> resolved = call.session().resolve(call.path("branch"), commit);
        // Core records each rollback. A commit is recorded only here, where it overrules the transaction manager.
        return call.noContentAfter(
                commit
                        ? AdminSession.of(call.session())
                                .users()
                                .audited("transaction-committed", call.path("branch"), resolved)
                        : resolved);
    }
}
