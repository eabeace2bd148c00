package io.crossdock.cluster.lifecycle;

import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.cluster.controller.Formation;
import io.crossdock.cluster.controller.Membership;
import io.crossdock.cluster.ratis.Replication;
import io.crossdock.cluster.recovery.Fence;
import io.crossdock.cluster.recovery.Seed;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Hello;
import io.crossdock.cluster.transport.Network;
import io.crossdock.cluster.transport.OwnAddress;
import io.crossdock.cluster.transport.Tls;
import io.crossdock.core.broker.config.ClusterSettings;
import io.crossdock.core.broker.config.StartupFailure;
import io.crossdock.core.broker.server.Clustering;
import io.crossdock.core.broker.server.NodeResources;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Checks the settings of a cluster, opens its ports, and starts the node. */
public final class RaftClustering implements Clustering {
    @Override
    public Closeable join(NodeResources resources) throws IOException {
        Fence.check(resources.folder());
        Settings settings = resources.settings();
        List<Endpoint> listed = settings.get(ClusterSettings.NODES).stream()
                .map(Endpoint::parse)
                .distinct()
                .toList();
        OwnAddress own = OwnAddress.find(settings, listed);
        if (settings.get(ClusterSettings.ROLE) == ClusterSettings.Role.GATEWAY && listed.contains(own.address())) {
            throw new StartupFailure(
                    "Cannot start: a gateway founds no cluster, so list only the nodes that store in cluster.nodes, and give it a cluster.address");
        }
        Network network = new Network(
                Hello.nonMember(
                        settings.get(ClusterSettings.NAME), own.address(), Formation.isSeed(resources.folder())),
                own.bind(),
                tls(settings, own.bind()));
        if (network.self().seed()) {
            try {
                Replication.checkSeed(resources);
            } catch (IOException e) {
                throw new IOException(e.getMessage() + "; run 'crossdock data check' before it seeds a cluster", e);
            }
            Seed.detach(resources);
            network.setSelf(network.self().founding(Seed.clusterId(resources.folder())));
        }
        Membership membership = Membership.read(resources.folder());
        if (membership != null) {
            network.setSelf(network.self().asMember(membership.clusterId(), membership.node()));
        }
        ClusterNode node = new ClusterNode(resources, network, listed);
        try {
            network.open(own.port());
            node.start(membership, own.port());
            return node;
        } catch (IOException e) {
            network.close();
            throw new StartupFailure(
                    "Cannot listen for the cluster on %s, ports %d and %d: %s"
                            .formatted(own.bind().getHostAddress(), own.port(), own.port() + 1, e.getMessage()),
                    e);
        } catch (RuntimeException e) {
            network.close();
            throw e;
        }
    }

    private static @Nullable Tls tls(Settings settings, InetAddress bind) {
        String folder = settings.get(ClusterSettings.CERTIFICATES);
        if (folder.isEmpty() && !bind.isLoopbackAddress()) {
            throw new StartupFailure(
                    "Refusing to open cluster ports on " + bind.getHostAddress()
                            + " without TLS: run 'crossdock cluster certificates DIR', and set cluster.certificates on each node");
        }
        try {
            return folder.isEmpty() ? null : new Tls(Path.of(folder));
        } catch (IOException e) {
            throw new StartupFailure(
                    "Cannot use the certificates in " + Text.quote(folder) + ": " + Text.printable(e.toString()), e);
        }
    }
}
