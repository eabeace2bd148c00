package io.crossdock.cluster.transport;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.cluster.codec.Codec;
import io.crossdock.cluster.codec.Types;
import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This node's two ports, and its calls to those of others. Every connection begins with a {@link Hello} from each end. */
public final class Network implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Network.class);
    private static final Codec CODEC = Codec.of(new Types()
            .add(
                    20,
                    Hello.class,
                    in -> new Hello(
                            in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get(), in.get()),
                    Hello::clusterName,
                    Hello::clusterId,
                    Hello::node,
                    Hello::address,
                    Hello::oldestFormat,
                    Hello::newestFormat,
                    Hello::seed,
                    Hello::wanted,
                    Hello::purpose)
            .add(21, Endpoint.class, in -> new Endpoint(in.get(), in.get()), Endpoint::host, Endpoint::port)
            .add(22, Greeting.class, in -> new Greeting(in.get(), in.get()), Greeting::hello, Greeting::refusal));
    private static final int MAX_HELLO_BYTES = 4_096;
    private static final int MAX_STRANGERS = 64;
    private static final int MAX_COMPLAINTS = 100;
    private static final int HELLO_MILLIS = 5_000;
    private static final int IDLE_MILLIS = 60_000;

    /** Many threads call a node that is away, and each handshake is dear. */
    private static final long REDIAL_MILLIS = 300;

    /** What a connection is for. */
    public enum Purpose {
        PROBE,
        CONTROL,
        CHANNEL,
        COPY,
        RAFT;

        int portOffset() {
            return this == RAFT ? 1 : 0;
        }
    }

    /** Serves one connection, on a thread of its own, until it ends. */
    @FunctionalInterface
    public interface Service {
        void serve(PeerConnection connection) throws IOException;
    }

    /** The answer to a hello. */
    public record Greeting(Hello hello, @Nullable Refusal refusal) {}

    private record Failed(long atMillis, String why) {}

    private record Greeted(PeerConnection connection, Hello hello) {}

    public final Addresses addresses = new Addresses();
    private final InetAddress bind;
    private final @Nullable Tls tls;
    private final Map<String, Service> services = new ConcurrentHashMap<>();
    private final List<ServerSocketChannel> ports = new ArrayList<>();
    private final Set<PeerConnection> connections = ConcurrentHashMap.newKeySet();
    private final Set<String> complaints = ConcurrentHashMap.newKeySet();
    private final Map<Integer, Failed> failures = new ConcurrentHashMap<>();
    private final Semaphore strangers = new Semaphore(MAX_STRANGERS);
    private final CompletableFuture<String> removed = new CompletableFuture<>();
    private volatile Hello self;
    private volatile boolean closed;

    public Network(Hello self, InetAddress bind, @Nullable Tls tls) {
        this.self = self;
        this.bind = bind;
        this.tls = tls;
        serve(Purpose.PROBE, connection -> {});
    }

    public Hello self() {
        return self;
    }

    public void setSelf(Hello next) {
        self = next;
    }

    /** Completes if a member says that this node is one no longer. */
    public CompletableFuture<String> removed() {
        return removed;
    }

    public void serve(Purpose purpose, Service service) {
        services.put(purpose.name(), service);
    }

    public void open(int firstPort) throws IOException {
        for (int port = firstPort; port <= firstPort + 1; port++) {
            ServerSocketChannel server = ServerSocketChannel.open();
            ports.add(server);
            server.setOption(StandardSocketOptions.SO_REUSEADDR, true).bind(new InetSocketAddress(bind, port));
            Threads.start("cluster-port", () -> accept(server));
        }
        Threads.start("cluster-watchdog", () -> {
            while (!closed) {
                connections.forEach(PeerConnection::closeIfStuck);
                Threads.pause(250);
            }
        });
    }

    private void accept(ServerSocketChannel server) {
        while (server.isOpen()) {
            try {
                Socket socket = server.accept().socket();
                if (strangers.tryAcquire()) {
                    Threads.start("cluster-line", () -> answer(socket));
                } else {
                    socket.close();
                }
            } catch (IOException e) {
                LOG.debug("Cannot accept a node's connection", e);
                Threads.pause(100);
            }
        }
    }

    private void answer(Socket socket) {
        try (socket;
                PeerConnection connection = newConnection(socket, false, HELLO_MILLIS)) {
            Service service = greet(connection, socket.getInetAddress());
            if (service != null) {
                connection.setTimeout(IDLE_MILLIS);
                service.serve(connection);
            }
        } catch (IOException | Refusal e) {
            LOG.debug("A connection has ended: {}", e.toString());
        }
    }

    private @Nullable Service greet(PeerConnection connection, InetAddress from) throws IOException {
        Hello caller;
        try {
            caller = CODEC.decode(connection.receive(MAX_HELLO_BYTES), Hello.class);
        } catch (EOFException | SocketException | java.net.SocketTimeoutException gone) {
            return null;
        } catch (IOException | RuntimeException e) {
            // With such a cause, the caller has only hung up.
            if (!(e.getCause() instanceof IOException)) {
                complain("Refused a cluster connection from " + from.getHostAddress() + ": " + e.getMessage());
            }
            return null;
        } finally {
            strangers.release();
        }
        Hello me = self;
        Refusal refusal = judge(me, caller);
        if (refusal == null && caller.isMember()) {
            addresses.heard(caller.node(), caller.address());
            failures.remove(caller.node());
        }
        connection.send(CODEC.encode(new Greeting(me, refusal)));
        return refusal == null ? services.get(caller.purpose()) : null;
    }

    private @Nullable Refusal judge(Hello me, Hello caller) {
        String objection = me.objection(caller);
        if (objection != null) {
            complain("Refused a node: " + objection);
            return Refusal.forbidden(objection);
        }
        if (addresses.wasRemoved(caller.node())) {
            return Refusal.gone("Node " + caller.node()
                    + " was removed from its cluster. To join again, start it with an empty data folder.");
        }
        return caller.wanted() == 0 || caller.wanted() == me.node()
                ? null
                : Refusal.notFound("node " + caller.wanted() + " is no longer at " + me.address());
    }

    /** Each text once, since callers try again and again. */
    private void complain(String text) {
        if (complaints.size() < MAX_COMPLAINTS && complaints.add(text)) {
            LOG.warn("{}", Text.printable(text));
        }
    }

    /** Who is there. */
    public Hello probe(Endpoint address, int timeoutMillis) throws IOException {
        Greeted greeted = dial(address, 0, Purpose.PROBE, timeoutMillis);
        greeted.connection().close();
        return greeted.hello();
    }

    public PeerConnection dial(int node, Purpose purpose, int timeoutMillis) throws IOException {
        Failed last = failures.get(node);
        if (last != null && Threads.nowMillis() - last.atMillis() < REDIAL_MILLIS) {
            throw new IOException(last.why());
        }
        try {
            return dial(addresses.of(node), node, purpose, timeoutMillis).connection();
        } catch (IOException e) {
            if (!Thread.currentThread().isInterrupted()) {
                failures.put(
                        node, new Failed(Threads.nowMillis(), "cannot reach node " + node + ": " + e.getMessage()));
            }
            throw e;
        }
    }

    private Greeted dial(Endpoint address, int node, Purpose purpose, int timeoutMillis) throws IOException {
        Socket socket = SocketChannel.open().socket();
        PeerConnection connection = null;
        try {
            if (!bind.isAnyLocalAddress()) {
                socket.bind(new InetSocketAddress(bind, 0));
            }
            socket.connect(new InetSocketAddress(address.host(), address.port() + purpose.portOffset()), timeoutMillis);
            connection = newConnection(socket, true, timeoutMillis);
            connection.send(CODEC.encode(self.calling(node, purpose.name())));
            return new Greeted(connection, accepted(CODEC.decode(connection.receive(MAX_HELLO_BYTES), Greeting.class)));
        } catch (IOException | RuntimeException e) {
            closeQuietly(connection == null ? socket : connection);
            throw new IOException(e instanceof EOFException ? "it closed the connection" : e.getMessage(), e);
        }
    }

    private Hello accepted(Greeting greeting) throws IOException {
        Refusal refusal = greeting.refusal();
        if (refusal != null) {
            if (refusal.reason() == Reason.GONE) {
                removed.complete(refusal.detail());
            }
            throw new IOException(refusal.detail());
        }
        if (greeting.hello().isMember()) {
            addresses.heard(greeting.hello().node(), greeting.hello().address());
        }
        return greeting.hello();
    }

    private PeerConnection newConnection(Socket socket, boolean calling, int timeoutMillis) throws IOException {
        socket.setTcpNoDelay(true);
        PeerConnection connection =
                new PeerConnection(socket, tls == null ? socket : tls.secure(socket, calling), connections);
        connection.setTimeout(timeoutMillis);
        if (closed) {
            connection.close();
        }
        return connection;
    }

    static void closeQuietly(Closeable closeable) {
        try {
            closeable.close();
        } catch (IOException e) {
            LOG.debug("Cannot close a connection", e);
        }
    }

    @Override
    public void close() {
        closed = true;
        ports.forEach(Network::closeQuietly);
        connections.forEach(PeerConnection::close);
    }
}
