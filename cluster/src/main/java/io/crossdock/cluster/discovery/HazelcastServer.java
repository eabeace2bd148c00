package io.crossdock.cluster.discovery;

import com.hazelcast.instance.EndpointQualifier;
import com.hazelcast.instance.impl.Node;
import com.hazelcast.internal.nio.ConnectionListener;
import com.hazelcast.internal.server.NetworkStats;
import com.hazelcast.internal.server.Server;
import com.hazelcast.internal.server.ServerConnection;
import com.hazelcast.internal.server.ServerConnectionManager;
import com.hazelcast.internal.server.ServerContext;
import io.crossdock.cluster.transport.Network;
import java.util.Collection;
import java.util.Map;

/** Takes the place of Hazelcast's TCP server. Hazelcast stops it and starts it again when it merges after a split. */
final class HazelcastServer implements Server {
    private final HazelcastConnections connections;

    HazelcastServer(Node node, Network network) {
        connections = new HazelcastConnections(this, node, network);
    }

    @Override
    public ServerContext getContext() {
        return connections.context;
    }

    @Override
    public ServerConnectionManager getConnectionManager(EndpointQualifier qualifier) {
        return connections;
    }

    @Override
    public Collection<ServerConnection> getConnections() {
        return connections.getConnections();
    }

    @Override
    public void addConnectionListener(ConnectionListener<ServerConnection> listener) {
        connections.addConnectionListener(listener);
    }

    @Override
    public Map<EndpointQualifier, NetworkStats> getNetworkStats() {
        return Map.of();
    }

    @Override
    public boolean isLive() {
        return connections.isLive();
    }

    @Override
    public void start() {
        connections.start();
    }

    @Override
    public void stop() {
        connections.stop();
    }

    @Override
    public void shutdown() {
        connections.stop();
    }
}
