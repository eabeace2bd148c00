package io.crossdock.core.broker.server;

import io.crossdock.api.Client;
import io.crossdock.api.Connection;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Scram;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.core.broker.net.Listeners;
import io.crossdock.core.broker.net.Tls;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.Logins;
import io.crossdock.core.broker.security.Permissions;
import io.crossdock.core.broker.security.Principal;
import io.crossdock.core.broker.security.ldap.Directory;
import io.crossdock.core.broker.security.quota.Usage;
import io.crossdock.core.broker.security.token.Issuer;
import io.crossdock.core.broker.security.token.TokenLogins;
import io.crossdock.core.broker.security.token.Tokens;
import io.crossdock.core.broker.security.trust.Watched;
import io.crossdock.core.broker.security.trust.WatchedFiles;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.OpenSessions;
import io.crossdock.core.engine.catalog.Account;
import io.crossdock.core.engine.catalog.AccountChange;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.ClientMemory;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Promise;
import io.vertx.core.http.HttpServerRequest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Turns a login into a session, and records it. Any loop may call it. */
final class Admission {
    /** Opens sessions, on the loop that calls. */
    interface Sessions {
        ClientSession open(TurnLoop loop, String principal, Client client);
    }

    /** How long another node's figures take to arrive, with some to spare. */
    private static final long NEWS_MILLIS = 500;

    private final Usage usage;
    private final Permissions permissions;
    private final Sessions sessions;
    private final Definitions definitions;
    private final Logins logins;
    private final LongAdder accepted;
    private final LongAdder refused;
    private final @Nullable WatchedFiles<Tls> tls;
    private final List<Runnable> stops;

    Admission(
            Settings settings,
            Secrets secrets,
            Permissions permissions,
            Definitions definitions,
            OpenSessions open,
            Sessions sessions,
            Function<String, LongAdder> counters) {
        this.definitions = definitions;
        this.sessions = sessions;
        this.permissions = permissions;
        usage = open.usage;

        accepted = counters.apply("logins.accepted");
        refused = counters.apply("logins.refused");
        Watched<Tokens> keys = secrets.tokens();
        logins = new Logins(
                settings,
                permissions,
                keys == null ? null : new TokenLogins(keys),
                secrets.directory(),
                this::replacePasswordHash,
                refused);
        tls = secrets.tls();
        stops = List.of(follow(keys, open), follow(tls, open));
        Issuer issuer = secrets.issuer();
        if (issuer != null) {
            issuer.refresh();
        }
        Directory directory = secrets.directory();
        if (directory != null) {
            directory.probe();
        }
    }

    /** Closes the sessions whose token or certificate was signed by a key that has left. Returns what stops that. */
    private static <T> Runnable follow(@Nullable Watched<T> files, OpenSessions open) {
        List<Handler<T>> watchers = files == null ? new ArrayList<>() : files.watchers();
        Handler<T> watcher = changed -> open.review(null);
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
                        logins.check(loop, client, user, password, connection.certifiedUser(), connection::isOpen)
                                .compose(identity -> awaitNews(loop, identity)))
                .map(identity -> admit(loop, identity, connection, client));
    }

    /** A login is audited when its credentials are first checked, and not for each request that repeats them. */
    Future<Session> login(
            TurnLoop loop,
            HttpServerRequest request,
            Client client,
            @Nullable String user,
            byte @Nullable [] password) {
        String certified = Tls.certifiedUser(request.sslSession());
        BooleanSupplier waiting = () -> !request.response().closed();
        return logins.check(loop, client, user, password, certified, waiting)
                .compose(identity -> awaitNews(loop, identity))
                .map(identity -> {
                    ClientSession session = admit(
                            loop, over(request.sslSession(), identity), client, password != null && !identity.cached());
                    session.chargeTo((ClientMemory) Listeners.memoryOf(request));
                    return session;
                });
    }

    /** A client that has just left another node may still be counted there, so it is not refused for that at once. */
    private Future<Identity> awaitNews(Loop loop, Identity identity) {
        String user = Principal.name(identity.principal());
        int elsewhere = usage.connectionsElsewhere(user);
        long limit = elsewhere == 0
                ? 0
                : permissions.of(identity.principal(), "").quota().connections();
        if (limit == 0 || usage.connections(user) + elsewhere < limit) {
            return Future.succeededFuture(identity);
        }
        Promise<Identity> later = Promise.promise();
        loop.schedule(NEWS_MILLIS, () -> later.complete(identity));
        return later.future();
    }

    Future<Void> renew(Connection connection, ClientSession session, byte[] token) {
        Client client = session.client();
        return session.renew(() -> logins.check(session.loop(), client, session.user(), token, null, connection::isOpen)
                        .map(identity -> over(Listeners.tlsSession(connection), identity)))
                .onFailure(failure -> Audit.record(
                        "renewal-failed",
                        session.user(),
                        client,
                        Refusal.from(failure).detail()))
                .compose(renewed -> session.audited("login-renewed", "new credentials", Futures.done()));
    }

    Scram scram(TurnLoop loop, Connection connection, Client client, String mechanism) {
        return logins.scram(loop, client, mechanism, identity -> admit(loop, identity, connection, client));
    }

    /** A certificate counts beside a password too, since it may be what the port requires. */
    private Identity over(@Nullable SSLSession secure, Identity identity) {
        WatchedFiles<Tls> files = tls;
        return secure == null || files == null
                ? identity
                : identity.until(() -> files.current().objection(secure));
    }

    private Session admit(TurnLoop loop, Identity identity, Connection connection, Client client) {
        ClientSession session = admit(loop, over(Listeners.tlsSession(connection), identity), client, true);
        session.onRevoked(why -> Listeners.evict(connection, why));
        try {
            session.setConnection(connection);
            Listeners.identify(connection, session::party);
        } catch (Refusal full) {
            session.close();
            throw full;
        }
        return session;
    }

    private ClientSession admit(TurnLoop loop, Identity identity, Client client, boolean recorded) {
        ClientSession session = sessions.open(loop, identity.principal(), client);
        try {
            session.admit(identity);
        } catch (Refusal refusal) {
            session.close();
            auditRefusal(session, refusal);
            throw refusal;
        }
        if (recorded && !identity.principal().equals(Principal.OPEN)) {
            accepted.increment();
            Audit.record("login", session.user(), client, "credentials: " + identity.method());
        }
        return session;
    }

    /** For credentials that passed their check, which records only its own refusals. */
    private void auditRefusal(ClientSession session, Refusal refusal) {
        if (refusal.reason() == Reason.BAD_LOGIN) {
            refused.increment();
            Audit.record("login-failed", session.user(), session.client(), refusal.detail());
        }
    }

    /** Does nothing if the user's password has changed meanwhile. */
    private void replacePasswordHash(Loop from, String user, PasswordHash old, PasswordHash next) {
        Future<?> replaced = definitions.changeAccounts(
                from,
                () -> Optional.ofNullable(definitions.catalog().accounts().user(user))
                        .filter(account -> old.equals(account.password()))
                        .map(account -> new AccountChange.UserDefined(new Account(account.spec(), next))));
        Futures.logFailure(replaced, "renew the password hash of " + Text.quote(user));
    }
}
