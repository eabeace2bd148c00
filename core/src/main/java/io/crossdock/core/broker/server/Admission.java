package io.crossdock.core.broker.server;

import io.crossdock.api.Client;
import io.crossdock.api.Connection;
import io.crossdock.api.Futures;
import io.crossdock.api.Login;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Scram;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.JsonApi;
import io.crossdock.api.admin.PasswordHash;
import io.crossdock.api.admin.UserSpec;
import io.crossdock.core.broker.net.Listeners;
import io.crossdock.core.broker.net.Tls;
import io.crossdock.core.broker.security.Audit;
import io.crossdock.core.broker.security.Identity;
import io.crossdock.core.broker.security.LoginName;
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
import io.crossdock.core.engine.catalog.Account;
import io.crossdock.core.engine.catalog.AccountChange;
import io.crossdock.core.engine.catalog.BrokerCatalog;
import io.crossdock.core.engine.catalog.Catalog;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** Turns a login into a session, and records it. Any loop may call it. */
final class Admission {
    /** How long another node's figures take to arrive, with some to spare. */
    private static final long NEWS_MILLIS = 500;

    private static final String NAMESPACE_HEADER = "Crossdock-Namespace";

    /** A namespace's name has no character that needs encoding. */
    private static final Pattern NAMESPACE_PARAMETER = Pattern.compile("(?:^|&)namespace=([^&]*)");

    private record Entry(Identity identity, ServedNamespace namespace) {}

    private final Usage usage;
    private final Permissions permissions;
    private final ServedNamespaces namespaces;
    private final Definitions definitions;
    private final Logins logins;
    private final LongAdder accepted;
    private final LongAdder refused;
    private final @Nullable WatchedFiles<Tls> tls;
    private final List<Runnable> stops;

    Admission(Settings settings, Secrets secrets, ServedNamespaces namespaces, Function<String, LongAdder> counters) {
        this.namespaces = namespaces;
        definitions = namespaces.defaultNamespace.definitions;
        permissions = namespaces.defaultNamespace.permissions;
        usage = namespaces.defaultNamespace.node.sessions.usage;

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
        stops = List.of(follow(keys, namespaces), follow(tls, namespaces));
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
    private static <T> Runnable follow(@Nullable Watched<T> files, ServedNamespaces namespaces) {
        List<Handler<T>> watchers = files == null ? new ArrayList<>() : files.watchers();
        Handler<T> watcher = changed -> namespaces.reviewSessions(null);
        watchers.add(watcher);
        return () -> watchers.remove(watcher);
    }

    /** Stops following the keys, which outlive this node. */
    void close() {
        stops.forEach(Runnable::run);
    }

    Future<Session> login(
            TurnLoop loop, Connection connection, Client client, @Nullable String user, byte @Nullable [] password) {
        LoginName name = permissions.split(user);
        return Listeners.whileChecking(
                        connection,
                        check(loop, connection, client, name, password)
                                .compose(identity -> find(loop, identity, name, null, client)))
                .map(entry -> admit(loop, entry, connection, client));
    }

    private Future<Identity> check(
            Loop loop, Connection connection, Client client, LoginName name, byte @Nullable [] password) {
        return logins.check(loop, client, name.user(), password, connection.certifiedUser(), connection::isOpen)
                .compose(identity -> awaitNews(loop, identity));
    }

    Future<Login> authenticate(
            TurnLoop loop, Connection connection, Client first, @Nullable String user, byte @Nullable [] password) {
        LoginName name = permissions.split(user);
        return Listeners.whileChecking(connection, check(loop, connection, first, name, password))
                .map(identity -> {
                    String who = Principal.name(identity.principal());
                    usage.connect(who, connectionLimit(identity));
                    Promise<Void> counted = Promise.promise();
                    counted.future().onComplete(ended -> usage.disconnect(who));
                    Listeners.whenClosed(connection, counted::tryComplete);
                    return (namespace, client) -> find(loop, identity, name, namespace, client)
                            .andThen(found -> counted.tryComplete())
                            .map(entry -> admit(loop, entry, connection, client));
                });
    }

    /** A login is audited when its credentials are first checked, and not for each request that repeats them. */
    Future<Session> login(
            TurnLoop loop,
            HttpServerRequest request,
            Client client,
            @Nullable String user,
            byte @Nullable [] password) {
        return login(loop, request, client, user, password, identity -> namedBy(request));
    }

    Future<JsonApi.Visitor> loginAnywhere(
            TurnLoop loop,
            String listener,
            HttpServerRequest request,
            Client client,
            @Nullable String user,
            byte @Nullable [] password) {
        return login(loop, request, client, user, password, identity -> anyFor(identity.principal(), listener))
                .map(session -> new JsonApi.Visitor(
                        session, permissions.namespaceFor(Principal.withoutNamespace(session.principal()), listener)));
    }

    /** The usual namespace, or else the first that the user may enter. */
    private String anyFor(String principal, String listener) {
        String usual = permissions.namespaceFor(principal, listener);
        BrokerCatalog broker = definitions.catalog().broker();
        return Stream.concat(Stream.ofNullable(broker.namespace(usual)), broker.namespaces().stream())
                .filter(namespace -> permissions.in(namespace).of(principal, "").isKnown())
                .map(Catalog::name)
                .findFirst()
                .orElse(usual);
    }

    private Future<Session> login(
            TurnLoop loop,
            HttpServerRequest request,
            Client client,
            @Nullable String user,
            byte @Nullable [] password,
            Function<Identity, @Nullable String> namespace) {
        String certified = Tls.certifiedUser(request.sslSession());
        BooleanSupplier waiting = () -> !request.response().closed();
        return logins.check(loop, client, user, password, certified, waiting)
                .compose(identity -> awaitNews(loop, identity))
                .compose(identity -> find(loop, identity, new LoginName(null, user), namespace.apply(identity), client))
                .map(entry -> {
                    Identity identity = over(request.sslSession(), entry.identity());
                    ClientSession session =
                            admit(loop, entry.namespace(), identity, client, password != null && !identity.cached());
                    session.chargeTo((ClientMemory) Listeners.memoryOf(request));
                    return session;
                });
    }

    private static @Nullable String namedBy(HttpServerRequest request) {
        String header = request.getHeader(NAMESPACE_HEADER);
        String query = request.query();
        Matcher parameter = query == null ? null : NAMESPACE_PARAMETER.matcher(query);
        String asked = parameter != null && parameter.find() ? parameter.group(1) : null;
        if (header != null && asked != null && !header.equals(asked)) {
            throw Refusal.invalid("the header " + NAMESPACE_HEADER + " and the query name different namespaces");
        }
        return asked != null ? asked : header;
    }

    /**
     * Finds the namespace that a client names, or else its user's or its listener's, once that is prepared. The refusal is
     * the same whether it does not exist or the user has no role there.
     */
    private Future<Entry> find(Loop loop, Identity identity, LoginName login, @Nullable String named, Client client) {
        String principal = identity.principal();
        String given = named != null ? named : login.namespace();
        String name = given != null ? given : permissions.namespaceFor(principal, client.protocol());
        Catalog catalog = definitions.catalog().broker().namespace(name);
        ServedNamespace namespace = catalog == null ? null : namespaces.find(catalog.id());
        if (namespace != null
                && (namespace.permissions.of(principal, "").isKnown() || !permissions.exists(principal))) {
            return namespace.whenPrepared(loop).map(new Entry(identity, namespace));
        }
        if (permissions.of(principal, "").isBrokerMonitor()) {
            return Future.failedFuture(Refusal.notFound("there is no namespace " + Text.quote(name)));
        }
        String user = Principal.name(principal);
        Refusal refusal = Refusal.forbidden(
                "the user " + Text.quote(user) + " has no role in a namespace called " + Text.quote(name));
        if (!user.equals(UserSpec.ANONYMOUS)) {
            Audit.record("login-failed", user, client, refusal.detail());
        }
        // A login whose first part is no namespace is taken for a user's name, and fails as that.
        return Future.failedFuture(named == null && given != null ? Logins.wrong() : refusal);
    }

    private long connectionLimit(Identity identity) {
        return permissions.of(identity.principal(), "").quota().connections();
    }

    /** A client that has just left another node may still be counted there, so it is not refused for that at once. */
    private Future<Identity> awaitNews(Loop loop, Identity identity) {
        String user = Principal.name(identity.principal());
        int elsewhere = usage.connectionsElsewhere(user);
        long limit = elsewhere == 0 ? 0 : connectionLimit(identity);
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
        return logins.scram(
                loop,
                client,
                mechanism,
                (identity, name) ->
                        find(loop, identity, name, null, client).map(entry -> admit(loop, entry, connection, client)));
    }

    /** A certificate counts beside a password too, since it may be what the port requires. */
    private Identity over(@Nullable SSLSession secure, Identity identity) {
        WatchedFiles<Tls> files = tls;
        return secure == null || files == null
                ? identity
                : identity.until(() -> files.current().objection(secure));
    }

    private Session admit(TurnLoop loop, Entry entry, Connection connection, Client client) {
        ClientSession session =
                admit(loop, entry.namespace(), over(Listeners.tlsSession(connection), entry.identity()), client, true);
        session.onRevoked(why -> Listeners.evict(connection, why));
        try {
            session.setConnection(connection);
            Listeners.identify(connection, session::party, entry.namespace().disconnects);
        } catch (Refusal full) {
            session.close();
            throw full;
        }
        return session;
    }

    private ClientSession admit(
            TurnLoop loop, ServedNamespace namespace, Identity identity, Client client, boolean recorded) {
        ClientSession session = namespace.open(loop, identity.principal(), client);
        try {
            session.admit(identity);
        } catch (Refusal refusal) {
            session.close();
            auditRefusal(session, refusal);
            throw refusal;
        }
        if (recorded && !identity.principal().equals(Principal.OPEN)) {
            accepted.increment();
            session.audit("login", "credentials: " + identity.method());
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
        Future<?> replaced = definitions.changeBroker(
                from,
                () -> Optional.ofNullable(definitions.catalog().accounts().user(user))
                        .filter(account -> old.equals(account.password()))
                        .map(account -> new AccountChange.UserDefined(new Account(account.spec(), next))));
        Futures.logFailure(replaced, "renew the password hash of " + Text.quote(user));
    }
}
