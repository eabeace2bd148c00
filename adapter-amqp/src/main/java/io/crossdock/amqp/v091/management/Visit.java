package io.crossdock.amqp.v091.management;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v091.admin.Document;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Futures;
import io.crossdock.api.Namespace;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.JsonApi;
import io.crossdock.api.admin.Namespaces;
import io.crossdock.api.admin.Users;
import io.vertx.core.Future;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/** One request. It opens a session in each virtual host that it needs, and closes them at its end. Owned by the login's loop. */
final class Visit {
    private static final String ROOT = "/";

    final AdapterHost broker;
    final Session session;
    final Document body;
    private final VirtualHosts virtualHosts;
    private final JsonApi.Request request;
    private final Map<String, String> variables;
    private final Map<String, Future<Session>> opened = new HashMap<>();

    Visit(AdapterHost broker, VirtualHosts virtualHosts, JsonApi.Request request, Map<String, String> variables) {
        this.broker = broker;
        this.virtualHosts = virtualHosts;
        this.request = request;
        this.variables = variables;
        session = request.visitor().session();
        body = new Document(request.body());
    }

    static JsonApi.Answer stored(boolean isNew) {
        return new JsonApi.Answer(isNew ? 201 : 204, null);
    }

    static <T> T found(Stream<T> matching, String what) {
        return matching.findFirst().orElseThrow(() -> Refusal.notFound("there is no such " + what));
    }

    /** Starts all calls at once, and joins their lists. What was deleted meanwhile, or is hidden, gives nothing. */
    static <T> Future<List<Item>> gather(Stream<T> all, Function<T, Future<List<Item>>> call) {
        List<Future<List<Item>>> parts = all.map(each -> Futures.attempt(() -> call.apply(each))
                        .recover(failure -> failure instanceof Refusal refusal
                                        && EnumSet.of(Reason.NOT_FOUND, Reason.GONE, Reason.FORBIDDEN)
                                                .contains(refusal.reason())
                                ? Future.succeededFuture(List.of())
                                : Future.failedFuture(failure)))
                .toList();
        return Future.join(parts)
                .map(done ->
                        parts.stream().flatMap(part -> part.result().stream()).toList());
    }

    boolean has(String variable) {
        return variables.containsKey(variable);
    }

    String get(String variable) {
        return requireNonNull(variables.get(variable));
    }

    Map<String, String> query() {
        return request.query();
    }

    boolean asks(String flag) {
        return "true".equals(query().get(flag));
    }

    Namespaces namespaces() {
        return AdminSession.of(session).namespaces();
    }

    /** As for the user's AMQP clients, {@code /} is its usual namespace. */
    String namespaceOf(String virtualHost) {
        return Objects.requireNonNullElse(
                VirtualHosts.namespaceOf(virtualHost), request.visitor().usualNamespace());
    }

    Future<Host> enter(String virtualHost) {
        String namespace = namespaceOf(virtualHost);
        Future<Session> entered = namespace.equals(session.namespace())
                ? Future.succeededFuture(session)
                : opened.computeIfAbsent(namespace, namespaces()::enter);
        // A tool finds its own spelling in the answer, be that shop or /shop.
        return entered.map(within -> new Host(virtualHost, within, virtualHosts.of(namespace)));
    }

    /** Runs in the virtual host of the path. */
    Future<?> inHost(Function<Host, Future<?>> action) {
        return enter(get("vhost")).compose(host -> action.apply(host).map(result -> result));
    }

    /** Lists what is in the virtual host of the path, or if that names none, in all that the user may enter. */
    Future<List<Item>> list(Function<Host, Future<List<Item>>> lister) {
        return has("vhost") ? enter(get("vhost")).compose(lister) : listAll(lister);
    }

    Future<List<Item>> listAll(Function<Host, Future<List<Item>>> lister) {
        Stream<String> all = namespaces().own().stream().map(name -> name.equals(namespaceOf(ROOT)) ? ROOT : name);
        return gather(all, name -> enter(name).compose(lister));
    }

    /** The users that it manages: all for the broker's administrator, and else those of its own namespace. */
    Future<Users> users() {
        return (namespaces().administersBroker()
                        ? enter(Namespace.DEFAULT).map(Host::session)
                        : Future.succeededFuture(session))
                .map(within -> {
                    Users users = AdminSession.of(within).users();
                    users.checkAdmin();
                    return users;
                });
    }

    Future<Void> close() {
        return Futures.settled(opened.values().stream()
                .map(each -> each.compose(Session::close))
                .toList());
    }
}
