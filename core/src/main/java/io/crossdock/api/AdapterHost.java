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

/** The broker, as an adapter sees it. */
public interface AdapterHost {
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
     * the loss of a right closes the connection.
     */
    Future<Session> login(Connection connection, Client client, @Nullable String user, byte @Nullable [] password);

    /** The same for one request, which {@link Session#onRevoked} must end. */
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

    /** Opens a session on the calling loop for an earlier session's {@link Session#principal}, as a will needs. */
    Session actAs(String principal, Client client);

    /** As {@link #actAs}, for a second session of a connection, with which it shares its {@link Memory}. */
    Session actFor(Connection connection, String principal, Client client);

    /** Opens a session on the calling loop with every permission, for the adapter's own housekeeping. */
    Session system(String protocol);

    /** The counter of this name. Names come from the code, never from a client. */
    LongAdder counter(String name);
}
