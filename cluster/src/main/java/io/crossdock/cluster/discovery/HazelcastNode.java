package io.crossdock.cluster.discovery;

import com.hazelcast.cluster.Address;
import com.hazelcast.config.Config;
import com.hazelcast.config.JavaSerializationFilterConfig;
import com.hazelcast.config.JoinConfig;
import com.hazelcast.core.HazelcastInstance;
import com.hazelcast.instance.AddressPicker;
import com.hazelcast.instance.EndpointQualifier;
import com.hazelcast.instance.impl.DefaultNodeContext;
import com.hazelcast.instance.impl.HazelcastInstanceFactory;
import com.hazelcast.instance.impl.Node;
import com.hazelcast.internal.cluster.Joiner;
import com.hazelcast.internal.server.Server;
import com.hazelcast.internal.server.tcp.LocalAddressRegistry;
import com.hazelcast.internal.server.tcp.ServerSocketRegistry;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Network;
import java.io.IOException;
import java.nio.channels.ServerSocketChannel;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Makes a Hazelcast member that opens no socket. The open edition has neither TLS nor authentication, and even a port on
 * loopback would be open to every local user, so a {@link HazelcastServer} carries its packets instead. A member's address
 * is its node's first cluster port.
 */
final class HazelcastNode extends DefaultNodeContext {

    static final int CONNECT_MILLIS = 3_000;

    private final Network network;
    private final List<Endpoint> listed;
    private final Address self;

    private HazelcastNode(Network network, List<Endpoint> listed) throws IOException {
        this.network = network;
        this.listed = listed;
        self = addressOf(network.self().address());
    }

    /** Blocks until the member has joined the others, or has found none. */
    static HazelcastInstance start(Network network, List<Endpoint> listed, Bulletins bulletins) throws IOException {
        Config config = config(network.self().clusterName());
        bulletins.receiveFrom(config);
        return HazelcastInstanceFactory.newHazelcastInstance(
                config, "crossdock-" + UUID.randomUUID(), new HazelcastNode(network, listed));
    }

    /** Hazelcast's defaults would use multicast, ask cloud metadata services, and phone home. */
    private static Config config(String name) {
        Config config = new Config().setClusterName(name);
        Map.ofEntries(
                        Map.entry("phone.home.enabled", "false"),
                        Map.entry("shutdownhook.enabled", "false"),
                        Map.entry("logging.type", "slf4j"),
                        Map.entry("health.monitoring.level", "OFF"),
                        Map.entry("partition.count", "7"),
                        Map.entry("event.thread.count", "1"),
                        Map.entry("merge.first.run.delay.seconds", "5"),
                        Map.entry("merge.next.run.delay.seconds", "5"),
                        // A silent member, or a call that is lost, would otherwise hold up the others for a minute or
                        // two.
                        Map.entry("heartbeat.interval.seconds", "1"),
                        Map.entry("max.no.heartbeat.seconds", "8"),
                        Map.entry("operation.call.timeout.millis", "5000"))
                .forEach((key, value) -> config.setProperty("hazelcast." + key, value));
        config.getMetricsConfig().setEnabled(false);
        config.getJetConfig().setEnabled(false);
        JavaSerializationFilterConfig onlyText = new JavaSerializationFilterConfig().setDefaultsDisabled(true);
        onlyText.getWhitelist().addClasses(String.class.getName());
        config.getSerializationConfig().setJavaSerializationFilterConfig(onlyText);
        JoinConfig join = config.getNetworkConfig().getJoin();
        join.getMulticastConfig().setEnabled(false);
        join.getAutoDetectionConfig().setEnabled(false);
        join.getTcpIpConfig().setEnabled(true);
        return config;
    }

    /** Blocks, since Hazelcast looks the name up. */
    static Address addressOf(Endpoint endpoint) throws IOException {
        return new Address(endpoint.host(), endpoint.port());
    }

    static Endpoint endpointOf(Address address) {
        return new Endpoint(address.getHost(), address.getPort());
    }

    @Override
    public Server createServer(Node node, ServerSocketRegistry sockets, LocalAddressRegistry addresses) {
        return new HazelcastServer(node, network);
    }

    @Override
    public Joiner createJoiner(Node node) {
        return new HazelcastJoiner(node, network, listed);
    }

    @Override
    public AddressPicker createAddressPicker(Node node) {
        return new AddressPicker() {
            @Override
            public void pickAddress() {}

            @Override
            public Address getBindAddress(EndpointQualifier qualifier) {
                return self;
            }

            @Override
            public Address getPublicAddress(EndpointQualifier qualifier) {
                return self;
            }

            @Override
            public Map<EndpointQualifier, Address> getPublicAddressMap() {
                return Map.of(EndpointQualifier.MEMBER, self);
            }

            @Override
            public Map<EndpointQualifier, Address> getBindAddressMap() {
                return getPublicAddressMap();
            }

            @Override
            public @Nullable ServerSocketChannel getServerSocketChannel(EndpointQualifier qualifier) {
                return null;
            }

            @Override
            public Map<EndpointQualifier, ServerSocketChannel> getServerSocketChannels() {
                return Map.of();
            }
        };
    }
}
