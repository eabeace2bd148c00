package io.crossdock.core.broker.server;

import io.crossdock.api.Client;
import io.crossdock.api.Connection;
import io.crossdock.api.Refusal;
import io.crossdock.api.Scram;
import io.crossdock.api.Session;
import io.crossdock.core.broker.net.Listeners;
import io.crossdock.core.broker.net.Tls;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.Logins;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.security.WatchedFiles;
import io.crossdock.core.engine.loop.TurnLoop;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.http.HttpServerRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Turns a login into a session, and records it. Any loop may call it. */
final class Admission {
    private final Node node;
    private final Logins logins;
    private final LongAdder accepted;
    private final @Nullable WatchedFiles<Tls> tls;
    private final List<Runnable> stops;

    Admission(NodeResources resources, Node node, Function<String, LongAdder> counters) {
        this.node = node;
        accepted = counters.apply("logins.accepted");
        logins = new Logins(
                resources.settings(),
                node.permissions(),
                resources.secrets().tokens(),
                node::replacePasswordHash,
                counters.apply("logins.refused"));
        tls = resources.secrets().tls();
        stops = List.of(follow(resources.secrets().tokens(), node), follow(tls, node));
    }

    /** Returns what stops it. */
    private static <T> Runnable follow(@Nullable WatchedFiles<T> files, Node node) {
        List<Handler<T>> watchers = files == null ? new ArrayList<>() : files.watchers();
        Handler<T> watcher = changed -> node.keysChanged();
        watchers.add(watcher);
        return () -> watchers.remove(watcher);
    }

    /** Stops following the keys, which outlive this node. */
    void close() {
        stops.forEach(Runnable::run);
    }

    Future<Session> login(
            TurnLoop loop, Connection connection, Client client, @Nullable String user, byte @Nullable [] password) {
        return Listeners.whileChecking(
                        connection,
                        logins.check(loop, client, user, password, connection.certifiedUser(), connection::isOpen))
                .map(identity -> admit(loop, identity, connection, client));
    }

    /** A proof is recorded when it is first checked, and not for each request that repeats it. */
    Future<Session> login(
            TurnLoop loop,
            HttpServerRequest request,
            Client client,
            @Nullable String user,
            byte @Nullable [] password) {
        return logins.check(
                        loop,
                        client,
                        user,
                        password,
                        Tls.certifiedUser(request.sslSession()),
                        () -> !request.response().closed())
                .map(identity -> {
                    Session session = admit(
                            loop, over(request.sslSession(), identity), client, password != null && !identity.cached());
                    Node.chargeTo(session, Listeners.memoryOf(request));
                    return session;
                });
    }

    Scram scram(TurnLoop loop, Connection connection, Client client, String mechanism) {
        return logins.scram(loop, client, mechanism, identity -> admit(loop, identity, connection, client));
    }

    /** A certificate counts beside a password too, since it may be what the port requires. */
    private Identity over(@Nullable SSLSession secure, Identity identity) {
        WatchedFiles<Tls> files = tls;
        return secure == null || files == null
                ? identity
                : identity.until(() ->
                        files.current().disowns(secure) ? "tls.clientCa no longer vouches for its certificate" : null);
    }

    private Session admit(TurnLoop loop, Identity identity, Connection connection, Client client) {
        Session session = admit(loop, over(Listeners.tlsSession(connection), identity), client, true);
        session.onRevoked(why -> Listeners.evict(connection, why));
        try {
            Listeners.identify(connection, Node.attach(session, connection));
        } catch (Refusal full) {
            session.close();
            throw full;
        }
        return session;
    }

    private Session admit(TurnLoop loop, Identity identity, Client client, boolean recorded) {
        Session session = node.admit(loop, identity, client);
        if (recorded && !identity.principal().equals(Principal.OPEN)) {
            accepted.increment();
            Audit.record("login", session.user(), client, "credentials: " + identity.method());
        }
        return session;
    }
}
