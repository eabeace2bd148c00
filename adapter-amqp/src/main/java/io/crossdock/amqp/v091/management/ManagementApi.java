package io.crossdock.amqp.v091.management;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v091.codec.AmqpError;
import io.crossdock.amqp.v091.codec.ReplyCode;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Futures;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.JsonApi;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the route of each request below {@code /api/}, and words refusals as RabbitMQ does. */
public final class ManagementApi implements JsonApi {
    private final AdapterHost host;
    private final VirtualHosts virtualHosts;
    private final List<Route> routes = Stream.of(
                    QueueRoutes.all(),
                    ExchangeRoutes.all(),
                    BindingRoutes.all(),
                    MessageRoutes.all(),
                    PolicyRoutes.all(),
                    VirtualHostRoutes.all(),
                    UserRoutes.all(),
                    PermissionRoutes.all(),
                    ClientRoutes.all(),
                    NodeRoutes.all(),
                    DefinitionRoutes.all())
            .flatMap(some -> some)
            .toList();

    public ManagementApi(AdapterHost host, VirtualHosts virtualHosts) {
        this.host = host;
        this.virtualHosts = virtualHosts;
    }

    @Override
    public String prefix() {
        return "/api/";
    }

    @Override
    public String listener() {
        return AmqpSettings.LISTENER.name();
    }

    @Override
    public Future<Answer> answer(Request request) {
        // Clients end some paths with a slash.
        List<String> given = request.path();
        List<String> path = given.get(given.size() - 1).isEmpty() ? given.subList(0, given.size() - 1) : given;
        List<Route> matching =
                routes.stream().filter(route -> route.match(path) != null).toList();
        for (Route route : matching) {
            if (route.method().equals(request.method())) {
                Visit visit = new Visit(host, virtualHosts, request, requireNonNull(route.match(path)));
                return Futures.attempt(() -> route.action().run(visit).map(result -> answerOf(result, visit)))
                        .recover(failure ->
                                Future.failedFuture(failure instanceof AmqpError error ? refusalOf(error) : failure))
                        .eventually(visit::close);
            }
        }
        String allowed = matching.stream().map(Route::method).collect(Collectors.joining(", "));
        return Future.succeededFuture(
                matching.isEmpty()
                        ? error(
                                404,
                                "Object Not Found",
                                "Crossdock does not serve this part of RabbitMQ's management API",
                                Map.of())
                        : error(405, "Method Not Allowed", "this path takes " + allowed, Map.of("Allow", allowed)));
    }

    private static Answer answerOf(@Nullable Object result, Visit visit) {
        return result instanceof Answer answer
                ? answer
                : result == null ? new Answer(204, null) : new Answer(200, new Listing(visit.query()).shape(result));
    }

    private static Refusal refusalOf(AmqpError error) {
        Reason reason = error.code == ReplyCode.NOT_FOUND
                ? Reason.NOT_FOUND
                : error.code == ReplyCode.ACCESS_REFUSED ? Reason.FORBIDDEN : Reason.INVALID;
        return new Refusal(reason, String.valueOf(error.getMessage()).replaceFirst("^\\w+ - ", ""));
    }

    @Override
    public Answer refuse(Refusal refusal) {
        String why = refusal.detail();
        return switch (refusal.reason()) {
            case BAD_LOGIN ->
                error(401, "not_authorized", why, Map.of("WWW-Authenticate", "Basic realm=\"Crossdock\""));
            case FORBIDDEN -> error(401, "not_authorised", why, Map.of());
            case NOT_FOUND, GONE -> error(404, "Object Not Found", why, Map.of());
            case BUSY, UNAVAILABLE -> error(503, "service_unavailable", why, Map.of("Retry-After", "1"));
            default -> error(400, "bad_request", why, Map.of());
        };
    }

    private static Answer error(int status, String error, String reason, Map<String, String> headers) {
        return new Answer(status, new TreeMap<>(Map.of("error", error, "reason", reason)), headers);
    }
}
