package io.crossdock.api;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServerRequest;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The broker, as an adapter sees it from one namespace. {@link Adapter#start} gets the host of {@link Namespace#DEFAULT}.
 * Only {@link #system}, {@link #attached}, and the shards of names in {@link #cluster} differ between namespaces.
 */
public interface AdapterHost {
    String namespace();

    boolean hasNamespace(String name);

    /** The host of a session's namespace. */
    AdapterHost of(Session session);

    /**
     * The namespace's one object of a type, which is made on first use. If it is {@link AutoCloseable}, it is closed when
     * the namespace is deleted or the adapters have stopped. Any loop may call it.
     */
    <T> T attached(Class<T> type, Function<AdapterHost, T> maker);

    /** Has a namespace made, unless it exists, before any client connects. Call it from {@link Adapter#start}. */
    void declareNamespace(String name);

    Settings settings();

    Limits limits();

    Vertx vertx();

    Cluster cluster();

    Conversions conversions();

    List<Loop> loops();

    /** The loop that is calling. */
    Loop currentLoop();

    /** Serves TCP once every adapter has started, unless the listener is turned off. */
    void listen(ListenerSettings listener, Function<Connection, ConnectionHandler> protocol);

    /** Serves binary WebSocket connections at a path of the HTTP port. */
    void serveWebSocket(String path, List<String> subprotocols, Function<Connection, ConnectionHandler> protocol);

    /** Serves the rest of the HTTP port, with one handler for each loop. Host and Origin are checked before it. */
    void serveHttp(Supplier<Handler<HttpServerRequest>> handlers);

    /** Loads the jars of a folder below {@code plugins}, apart from the broker's own. It blocks, and may throw a refusal. */
    ClassLoader library(String folder);

    /**
     * Opens a session on the calling loop, or fails with {@link Reason#BAD_LOGIN}, or with {@link Reason#FULL} at the
     * user's limit. The password may be a token. Without one, the client's certificate counts. Until the session closes,
     * the loss of a right closes the connection. The session is in the namespace that the login names as {@code
     * NAMESPACE:USER}, or else in its user's, or else in its listener's.
     */
    Future<Session> login(Connection connection, Client client, @Nullable String user, byte @Nullable [] password);

    /** The first half of {@link #login(Connection, Client, String, byte[])}. */
    Future<Login> authenticate(Connection connection, Client client, @Nullable String user, byte @Nullable [] password);

    /**
     * Logs one request in, which {@link Session#onRevoked} must end. It may name its namespace by the header {@code
     * Crossdock-Namespace} or the query parameter {@code namespace}.
     */
    Future<Session> login(HttpServerRequest request, Client client, @Nullable String user, byte @Nullable [] password);

    /**
     * Lets the session of a connection last as long as a new token, which must give the same user and roles. Call it on the
     * session's loop. If it fails, close the connection.
     */
    Future<Void> renew(Connection connection, Session session, byte[] token);

    /** Begins a login by one of {@link Scram#MECHANISMS}. */
    Scram scram(Connection connection, Client client, String mechanism);

    boolean loginsRequired();

    /** Why this node sends its clients away and takes no new ones, in words for them. Null unless it is drained or stopping. */
    @Nullable
    String whyDraining();

    /** Opens a session on the calling loop for an earlier session's {@link Session#principal}, in that session's namespace. */
    Session actAs(String principal, Client client);

    /** Opens a session on the calling loop with every permission, for the adapter's own housekeeping. */
    Session system(String protocol);

    /** The counter of this name. Names come from the code, never from a client. */
    LongAdder counter(String name);
}
