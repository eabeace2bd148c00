package io.crossdock.core.net;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.core.BrokerSettings;
import io.crossdock.core.StartupFailure;
import io.crossdock.core.loop.Blocking;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.loop.EventLoop;
import io.vertx.core.Future;
import io.vertx.core.Handler;
import io.vertx.core.Vertx;
import io.vertx.core.http.HttpServer;
import io.vertx.core.http.HttpServerRequest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens the ports that adapters ask for. Adapters register on a
 * loop while they start; opening and closing block, and run on the thread that starts and stops the broker.
 */
public final class Listeners {

    /** Blocks, and gives the actual port. */
    @FunctionalInterface
    private interface Opener {
        int open(InetAddress address, int port);
    }

    private final Vertx vertx;
    private final List<EventLoop> loops;
    private final Settings settings;
    private final BooleanSupplier loginsRequired;
    private final Transport transport;
    private final HttpPort http;
    private final TcpPorts tcp;
    private final Map<ListenerSettings, Opener> wanted = new LinkedHashMap<>();
    private final Map<String, InetSocketAddress> bound = new LinkedHashMap<>();
    private final List<Supplier<Future<Void>>> servers = new CopyOnWriteArrayList<>();

    public Listeners(Vertx vertx, List<EventLoop> loops, Settings settings, BooleanSupplier loginsRequired) {
        this.vertx = vertx;
        this.loops = loops;
        this.settings = settings;
        this.loginsRequired = loginsRequired;
        transport = new Transport(
                BrokerSettings.limits(settings).preLoginBytes(),
                settings.get(BrokerSettings.LOGIN_TIMEOUT).toMillis());
        tcp = new TcpPorts(vertx, loops, transport);
        servers.add(tcp::close);
        List<String> hosts = new ArrayList<>(settings.get(BrokerSettings.HTTP_HOSTS));
        hosts.add(host(BrokerSettings.HTTP));
        http = new HttpPort(
                transport, new OriginCheck(loginsRequired, hosts, settings.get(BrokerSettings.HTTP_ORIGINS)));
    }

    public void listen(ListenerSettings listener, Function<Connection, ConnectionHandler> protocol) {
        wanted.put(
                listener,
                (address, port) ->
                        Blocking.on(loops.get(0), () -> tcp.open(new InetSocketAddress(address, port), protocol)));
    }

    public void serveWebSocket(
            String path, List<String> subprotocols, Function<Connection, ConnectionHandler> protocol) {
        http.serveWebSocket(path, subprotocols, protocol);
    }

    public void serveHttp(Supplier<Handler<HttpServerRequest>> handlers) {
        http.serve(handlers);
    }

    /** Answers only that the node is alive, and why it is not ready. */
    public void serveWaiting(Supplier<String> why) {
        http.serve(() -> request -> HttpPort.answerWhileWaiting(request, why.get()));
    }

    /** A listener that has an earlier address takes that port again. */
    public void open(Map<String, InetSocketAddress> earlier) {
        if (http.isWanted()) {
            wanted.put(BrokerSettings.HTTP, this::openHttp);
        }
        wanted.keySet().removeIf(listener -> !settings.get(listener.enabled()));
        Map<ListenerSettings, InetAddress> addresses = new HashMap<>();
        wanted.keySet().forEach(listener -> addresses.put(listener, checkedAddress(listener)));
        wanted.forEach((listener, opener) ->
                open(listener, requireNonNull(addresses.get(listener)), earlier.get(listener.name()), opener));
    }

    /** One server on each loop. Vert.x shares one free port among those that ask for the same negative one. */
    private int openHttp(InetAddress address, int port) {
        int actual = port;
        for (EventLoop loop : loops) {
            actual = Blocking.on(loop, () -> {
                HttpServer server = vertx.createHttpServer(http.options(BrokerSettings.limits(settings)));
                servers.add(server::close);
                return server.requestHandler(http.handler(loop))
                        .invalidRequestHandler(HttpPort::refuseMalformed)
                        .listen(port == 0 ? -1 : port, address.getHostAddress())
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
                        + " without logins: set CROSSDOCK_ADMIN_PASSWORD, or pass --allow-anonymous");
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
            ListenerSettings listener, InetAddress address, @Nullable InetSocketAddress earlier, Opener opener) {
        boolean anyPort = settings.get(BrokerSettings.FREE_PORTS) || settings.get(listener.port()) == 0;
        int freePort = earlier == null ? 0 : earlier.getPort();
        int port = anyPort ? freePort : settings.get(listener.port()) + settings.get(BrokerSettings.PORT_OFFSET);
        String host = address.getHostAddress();
        String cannot = "Cannot listen for " + listener.name() + " on " + host + ":" + port + ": ";
        String remedy = "; change " + listener.port().key() + " or --port-offset";
        if (port > 65_535 || bound.containsValue(new InetSocketAddress(address, port))) {
            throw new StartupFailure(
                    cannot + (port > 65_535 ? "there is no such port" : "another listener has that port") + remedy);
        }
        try {
            bound.put(listener.name(), new InetSocketAddress(address, opener.open(address, port)));
        } catch (Refusal e) {
            boolean taken = e.detail().toLowerCase(Locale.ROOT).contains("already in use");
            throw new StartupFailure(cannot + (taken ? "the port is already in use" + remedy : e.detail()), e);
        }
    }

    /** Closes the connection of a user who has lost a right. */
    public static void evict(Connection connection, Refusal why) {
        ((NettyConnection) connection).evict(why);
    }

    public Map<String, InetSocketAddress> addresses() {
        return Collections.unmodifiableMap(bound);
    }

    public Future<Void> close(Loop from) {
        return Calls.all(transport.open().stream()
                        .map(connection -> Calls.ask(from, connection.loop(), connection::stop))
                        .toList())
                .eventually(
                        () -> Future.join(servers.stream().map(Supplier::get).toList()))
                .mapEmpty();
    }
}
