package io.crossdock.core.broker.net;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Futures;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.Party;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.SecuritySettings;
import io.crossdock.core.broker.config.StartupFailure;
import io.crossdock.core.broker.loop.Blocking;
import io.crossdock.core.broker.loop.EventLoop;
import io.crossdock.core.broker.security.trust.WatchedFiles;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.memory.ClientMemory;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.core.net.impl.ConnectionBase;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/**
 * Opens the ports that adapters ask for. Adapters register on a
 * loop while they start; opening and closing block, and run on the thread that starts and stops the broker.
 */
public final class Listeners {
    /** The longest that {@link #drain} takes. */
    public static final long DRAIN_MILLIS =
            Departure.ANSWER_MILLIS + Departure.RELEASE_MILLIS + NettyConnection.CLOSE_TIMEOUT_MILLIS;

    /** Blocks, and gives the actual port. */
    @FunctionalInterface
    private interface Opener {
        int open(InetAddress address, int port, @Nullable WatchedFiles<Tls> secure);
    }

    private final Vertx vertx;
    private final List<EventLoop> loops;
    private final Settings settings;
    private final BooleanSupplier loginsRequired;
    private final @Nullable WatchedFiles<Tls> tls;
    private final Map<String, Gate> gates = new ConcurrentHashMap<>();
    private final Transport transport;
    private final HttpPort http;
    private final TcpPorts tcp;
    private final Map<ListenerSettings, Opener> wanted = new LinkedHashMap<>();
    private final Map<String, InetSocketAddress> bound = new LinkedHashMap<>();
    private final List<HttpServer> servers = new CopyOnWriteArrayList<>();

    public Listeners(
            Vertx vertx,
            List<EventLoop> loops,
            Settings settings,
            MemoryBudget memory,
            BooleanSupplier loginsRequired,
            @Nullable WatchedFiles<Tls> tls) {
        this.tls = tls;
        this.vertx = vertx;
        this.loops = loops;
        this.settings = settings;
        this.loginsRequired = loginsRequired;
        transport = new Transport(settings, memory);
        tcp = new TcpPorts(vertx, loops, transport);

        List<String> hosts = new ArrayList<>(settings.get(BrokerSettings.HTTP_HOSTS));
        hosts.add(host(BrokerSettings.HTTP));
        http = new HttpPort(
                transport,
                gate(BrokerSettings.HTTP),
                new OriginCheck(loginsRequired, hosts, settings.get(BrokerSettings.HTTP_ORIGINS)));
    }

    private Gate gate(ListenerSettings listener) {
        return gates.computeIfAbsent(listener.name(), name -> new Gate(listener, settings, transport));
    }

    public Collection<Gate> gates() {
        return List.copyOf(gates.values());
    }

    public void listen(ListenerSettings listener, Function<Connection, ConnectionHandler> protocol) {
        Gate gate = gate(listener);
        wanted.put(
                listener,
                (address, port, secure) -> Blocking.on(
                        loops.get(0), () -> tcp.open(new InetSocketAddress(address, port), gate, secure, protocol)));
    }

    public void serveWebSocket(
            String path, List<String> subprotocols, Function<Connection, ConnectionHandler> protocol) {
        http.serveWebSocket(path, subprotocols, protocol);
    }

    public void serveHttp(Supplier<Handler<HttpServerRequest>> handlers) {
        http.serve(handlers);
    }

    /** Opens the ports. A listener that asks for any free port reuses its earlier one. */
    public void open(Map<String, InetSocketAddress> earlier) {
        if (http.isWanted()) {
            wanted.put(BrokerSettings.HTTP, this::openHttp);
        }
        wanted.keySet().removeIf(listener -> !settings.get(listener.enabled()));
        open(wanted, earlier);
    }

    private void open(Map<ListenerSettings, Opener> openers, Map<String, InetSocketAddress> earlier) {
        Map<ListenerSettings, InetAddress> addresses = new HashMap<>();
        openers.keySet().forEach(listener -> addresses.put(listener, checkedAddress(listener)));
        List<String> tlsOnly = settings.get(SecuritySettings.TLS_ONLY);
        openers.forEach((listener, opener) -> {
            InetAddress address = requireNonNull(addresses.get(listener));
            if (!tlsOnly.contains("all") && !tlsOnly.contains(listener.name())) {
                open(listener.name(), listener.port(), address, earlier, port -> opener.open(address, port, null));
            }
            if (tls != null) {
                String name = listener.name() + ListenerSettings.TLS_SUFFIX;
                open(name, listener.tlsPort(), address, earlier, port -> opener.open(address, port, tls));
            }
        });
    }

    /** One server on each loop. Vert.x shares one free port among those that ask for the same negative one. */
    private int openHttp(InetAddress address, int port, @Nullable WatchedFiles<Tls> secure) {
        long idleMillis = settings.get(BrokerSettings.HTTP_IDLE_TIMEOUT).toMillis();
        int anyPort = secure == null ? -1 : -2;
        int actual = port;
        for (EventLoop loop : loops) {
            actual = Blocking.on(loop, () -> {
                HttpServer server = vertx.createHttpServer(http.options(BrokerSettings.limits(settings)));
                servers.add(server);
                return server.requestHandler(http.handler(loop))
                        .connectionHandler(connection ->
                                http.connected(connection, secure == null ? null : secure.current(), loop, idleMillis))
                        .exceptionHandler(beforeAnyRequest -> {})
                        .invalidRequestHandler(HttpPort::refuseMalformed)
                        .listen(port == 0 ? anyPort : port, address.getHostAddress())
                        .map(HttpServer::actualPort);
            });
        }
        return actual;
    }

    private InetAddress checkedAddress(ListenerSettings listener) {
        String host = host(listener);
        try {
            InetAddress address = InetAddress.getByName(host);
            if (!address.isLoopbackAddress()
                    && !loginsRequired.getAsBoolean()
                    && !settings.get(BrokerSettings.ALLOW_ANONYMOUS)) {
                throw new StartupFailure("Refusing to listen on " + Text.printable(host)
                        + " without logins: set CROSSDOCK_ADMIN_PASSWORD, declare users, or pass --allow-anonymous");
            }
            return address;
        } catch (UnknownHostException e) {
            throw new StartupFailure(
                    "Cannot listen on " + Text.quote(host) + ": it is not an address or a known host", e);
        }
    }

    private String host(ListenerSettings listener) {
        String own = settings.get(listener.bind());
        return own.isEmpty() ? settings.get(BrokerSettings.BIND) : own;
    }

    private void open(
            String name,
            Setting<Integer> setting,
            InetAddress address,
            Map<String, InetSocketAddress> before,
            java.util.function.IntUnaryOperator opener) {
        InetSocketAddress earlier = before.get(name);
        boolean anyPort = settings.get(BrokerSettings.FREE_PORTS) || settings.get(setting) == 0;
        int freePort = earlier == null ? 0 : earlier.getPort();
        int port = anyPort ? freePort : settings.get(setting) + settings.get(BrokerSettings.PORT_OFFSET);
        String host = address.getHostAddress();
        String cannot = "Cannot listen for " + name + " on " + host + ":" + port + ": ";
        String remedy = "; change " + setting.key() + " or --port-offset";
        if (port > 65_535 || (!bound.containsKey(name) && bound.containsValue(new InetSocketAddress(address, port)))) {
            throw new StartupFailure(
                    cannot + (port > 65_535 ? "there is no such port" : "another listener has that port") + remedy);
        }
        try {
            bound.put(name, new InetSocketAddress(address, opener.applyAsInt(port)));
        } catch (Refusal e) {
            boolean taken = e.detail().toLowerCase(Locale.ROOT).contains("already in use");
            throw new StartupFailure(cannot + (taken ? "the port is already in use" + remedy : e.detail()), e);
        }
    }

    public void reportDisconnects(int node, Disconnects to) {
        transport.node = node;
        transport.disconnects = to;
    }

    /** Names the client when its connection ends. */
    public static void identify(Connection connection, Supplier<Party> party, Disconnects to) {
        ((NettyConnection) connection).identify(new Gate.Known(party, to));
    }

    /** The task runs on the connection's loop. */
    public static void whenClosed(Connection connection, Runnable task) {
        ((NettyConnection) connection).whenClosed(task);
    }

    /** Suspends the connection's login timeout while the broker checks its credentials. */
    public static <T> Future<T> whileChecking(Connection connection, Future<T> check) {
        ((NettyConnection) connection).awaitBroker(check);
        return check;
    }

    /** Null on a plain port. */
    public static @Nullable SSLSession tlsSession(Connection connection) {
        return ((NettyConnection) connection).tlsSession();
    }

    /** The account of the connection that a request came by. */
    public static ClientMemory memoryOf(HttpServerRequest request) {
        return HttpGuard.accountOf(((ConnectionBase) request.connection()).channel());
    }

    /** Closes the connection of a user who has lost a right. */
    public static void evict(Connection connection, Refusal why) {
        ((NettyConnection) connection).evict(why);
    }

    public Map<String, InetSocketAddress> addresses() {
        return Collections.unmodifiableMap(bound);
    }

    /** From now on each new client is turned away, with this explanation. */
    public void refuseClients(String why) {
        transport.draining = why;
    }

    public @Nullable String whyDraining() {
        return transport.draining;
    }

    /** Closes the TCP ports, and sends every client away once it has its answers. The HTTP port stays open. */
    public Future<Void> drain(Loop from, String why) {
        refuseClients(why);
        return Futures.on(from, tcp.close())
                .transform(closed -> Calls.forEach(
                        transport.open,
                        connection -> Calls.ask(from, connection.loop(), () -> connection.sendAway(why))));
    }

    /** Closes every connection, before any task that its loop is given later. Any thread may call it. */
    public void dropClients(String why) {
        refuseClients(why);
        transport.open.forEach(connection -> connection.loop().execute(() -> connection.stop(why)));
    }

    /** Undoes {@link #drain}. */
    public void resume() {
        Map<ListenerSettings, Opener> closed = new LinkedHashMap<>(wanted);
        closed.remove(BrokerSettings.HTTP);
        transport.draining = null;
        open(closed, Map.copyOf(bound));
    }

    /** Closes the HTTP port, and each of its connections once its request has been answered. */
    public Future<Void> closeHttp() {
        return Calls.forEach(servers, server -> server.shutdown(Departure.ANSWER_MILLIS, TimeUnit.MILLISECONDS));
    }
}
