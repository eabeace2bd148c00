package io.crossdock.cluster.discovery;

import com.hazelcast.cluster.Address;
import com.hazelcast.instance.impl.Node;
import com.hazelcast.internal.nio.ConnectionListener;
import com.hazelcast.internal.nio.Packet;
import com.hazelcast.internal.server.NetworkStats;
import com.hazelcast.internal.server.Server;
import com.hazelcast.internal.server.ServerConnection;
import com.hazelcast.internal.server.ServerConnectionManager;
import com.hazelcast.internal.server.ServerContext;
import com.hazelcast.internal.server.tcp.TcpServerContext;
import io.crossdock.api.Loop;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.cluster.transport.Transport;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Hazelcast's connections to other members. They are the cluster's, so only a caller
 * that has passed its TLS and its greeting gets a byte through. Any thread may use it.
 */
final class HazelcastConnections implements ServerConnectionManager {
    final ServerContext context;
    final Loop loop;

    /** Hazelcast's code may block, so it is called on this thread, and never on the loop that renews the node's lease. */
    final Executor inbox = Threads.single("hazelcast-inbox");

    private final Server server;
    private final Node node;
    private final Network network;
    private final Set<HazelcastConnection> all = ConcurrentHashMap.newKeySet();
    private final List<ConnectionListener<ServerConnection>> listeners = new CopyOnWriteArrayList<>();

    /** The connection on which to send to each member. It may still be opening, and keeps its packets until then. */
    private final Map<Address, HazelcastConnection> current = new ConcurrentHashMap<>();

    private volatile boolean live;

    HazelcastConnections(Server server, Node node, Network network) {
        this.server = server;
        this.node = node;
        this.network = network;
        context = new TcpServerContext(node, node.nodeEngine);
        loop = network.loop(Transport.Purpose.HAZELCAST);
    }

    void start() {
        live = true;
        network.serve(Transport.Purpose.HAZELCAST, peer -> {
            HazelcastConnection connection = new HazelcastConnection(this, null);
            all.add(connection);
            connection.open(peer);
            if (!live) {
                connection.close("Hazelcast is not running", null);
            }
            return connection;
        });
    }

    void stop() {
        live = false;
        all.forEach(connection -> connection.close("Hazelcast is stopping", null));
        current.clear();
    }

    boolean isLive() {
        return live;
    }

    private HazelcastConnection connectionTo(Address address) {
        return current.computeIfAbsent(address, absent -> {
            HazelcastConnection connection = new HazelcastConnection(this, address);
            all.add(connection);
            loop.execute(() -> network.dial(
                            HazelcastNode.endpointOf(address),
                            Transport.Purpose.HAZELCAST,
                            HazelcastNode.CONNECT_MILLIS,
                            connection)
                    .onSuccess(connection::open)
                    .onFailure(failure -> connection.close("it cannot be reached", failure)));
            return connection;
        });
    }

    /** The other member has said who it is. This runs on the inbox's thread, as does {@link #closed}. */
    void introduced(HazelcastConnection connection, Address address, UUID member) {
        HazelcastConnection earlier = current.putIfAbsent(address, connection);
        if (earlier != null && earlier.isAlive() && !member.equals(earlier.getRemoteUuid())) {
            current.put(address, connection);
            earlier.close("its member has started again", null);
        }
        context.onSuccessfulConnection(address);
        listeners.forEach(listener -> listener.connectionAdded(connection));
    }

    void closed(HazelcastConnection connection) {
        all.remove(connection);
        Address address = connection.getRemoteAddress();
        if (address == null || !current.remove(address, connection) || !live) {
            return;
        }
        if (connection.getRemoteUuid() != null) {
            listeners.forEach(listener -> listener.connectionRemoved(connection));
            context.onDisconnect(address, connection.getCloseCause());
        } else {
            context.onFailedConnection(address);
            // A member that is only silent is left to its heartbeats.
            if (connection.getCloseCause() instanceof Transport.NotThere) {
                context.removeEndpoint(address);
            }
        }
    }

    @Override
    public void accept(Packet packet) {
        node.nodeEngine.getPacketDispatcher().accept(packet);
    }

    @Override
    public boolean transmit(Packet packet, Address address, int stream) {
        return live && connectionTo(address).write(packet);
    }

    @Override
    public @Nullable ServerConnection get(Address address, int stream) {
        HazelcastConnection connection = current.get(address);
        return connection != null && connection.isAlive() ? connection : null;
    }

    @Override
    public @Nullable ServerConnection getOrConnect(Address address, int stream) {
        if (live) {
            connectionTo(address);
        }
        return get(address, stream);
    }

    @Override
    public @Nullable ServerConnection getOrConnect(Address address, boolean silent, int stream) {
        return getOrConnect(address, stream);
    }

    @Override
    public Collection<ServerConnection> getConnections() {
        return all.stream()
                .filter(HazelcastConnection::isAlive)
                .map(ServerConnection.class::cast)
                .toList();
    }

    @Override
    public List<ServerConnection> getAllConnections(Address address) {
        return getConnections().stream()
                .filter(connection -> address.equals(connection.getRemoteAddress()))
                .toList();
    }

    /** Only Hazelcast's clients are registered this way, and none can connect. */
    @Override
    public boolean register(
            Address primary,
            Address target,
            Collection<Address> aliases,
            UUID id,
            ServerConnection connection,
            int stream) {
        return false;
    }

    @Override
    public void addConnectionListener(ConnectionListener<ServerConnection> listener) {
        listeners.add(listener);
    }

    @Override
    public Server getServer() {
        return server;
    }

    /** Only Hazelcast's metrics would ask, and they are off. */
    @Override
    public @Nullable NetworkStats getNetworkStats() {
        return null;
    }
}
