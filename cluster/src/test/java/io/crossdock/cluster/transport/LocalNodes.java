package io.crossdock.cluster.transport;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;

/** Nodes of one cluster in this process, on loopback. Each knows the addresses of those before it, and they know its. */
public final class LocalNodes implements AutoCloseable {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final List<Network> nodes = new ArrayList<>();

    public Network add() throws IOException {
        return add(null, LinkVersions.CURRENT);
    }

    public Network add(Tls tls, LinkVersions versions) throws IOException {
        Network node = open(tls, versions);
        for (Network other : nodes) {
            other.addresses.heard(node.node(), node.self().address());
            node.addresses.heard(other.node(), other.self().address());
        }
        nodes.add(node);
        return node;
    }

    private Network open(Tls tls, LinkVersions versions) throws IOException {
        for (int attempt = 0; ; attempt++) {
            Endpoint address;
            try (ServerSocket free = new ServerSocket(0, 1, LOOPBACK)) {
                address = new Endpoint(LOOPBACK.getHostAddress(), free.getLocalPort());
            }
            Hello self = Hello.nonMember("test", address, false).asMember("id", nodes.size() + 1);
            Network node = new Network(self, LOOPBACK, tls, versions);
            try {
                node.open(address.port());
                return node;
            } catch (IOException taken) {
                node.close();
                if (attempt == 20) {
                    throw taken;
                }
            }
        }
    }

    @Override
    public void close() {
        nodes.forEach(Network::close);
    }
}
