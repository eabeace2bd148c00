package io.crossdock.cluster.discovery;

import com.hazelcast.cluster.Address;
import com.hazelcast.instance.impl.Node;
import com.hazelcast.internal.cluster.impl.TcpIpJoiner;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Network;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** Tells Hazelcast whom it may join, at its start and whenever it looks for the other side of a split. */
final class HazelcastJoiner extends TcpIpJoiner {
    private final Network network;
    private final List<Endpoint> listed;

    HazelcastJoiner(Node node, Network network, List<Endpoint> listed) {
        super(node);
        this.network = network;
        this.listed = listed;
    }

    /** Asks each known node for the address that it gives itself, so that Hazelcast knows none by two. It blocks. */
    @Override
    protected Collection<Address> getPossibleAddresses() {
        Set<Endpoint> joined = clusterService.getMembers().stream()
                .map(member -> HazelcastNode.endpointOf(member.getAddress()))
                .collect(Collectors.toCollection(HashSet::new));
        joined.add(network.self().address());
        Set<Endpoint> known = new HashSet<>(listed);
        known.addAll(network.addresses.all().values());
        known.removeAll(joined);
        Set<Address> found = new HashSet<>();
        for (Endpoint address : known) {
            try {
                Endpoint stated =
                        network.probe(address, HazelcastNode.CONNECT_MILLIS).address();
                if (!joined.contains(stated)) {
                    found.add(HazelcastNode.addressOf(stated));
                }
            } catch (IOException e) {
                logger.fine("No answer from " + address + ": " + e.getMessage());
            }
        }
        return found;
    }
}
