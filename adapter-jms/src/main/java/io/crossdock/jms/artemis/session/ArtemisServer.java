package io.crossdock.jms.artemis.session;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.kit.DropCounter;
import io.crossdock.jms.artemis.codec.CoreFormat;
import io.crossdock.jms.codec.Wire;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.artemis.api.core.Pair;
import org.apache.activemq.artemis.api.core.TransportConfiguration;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ClusterTopologyChangeMessage_V3;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.ClusterTopologyChangeMessage_V4;
import org.jspecify.annotations.Nullable;

/** What the connections of Artemis's clients on one node have in common. Any loop may use it. */
public final class ArtemisServer {
    private static final String CONNECTOR =
            "org.apache.activemq.artemis.core.remoting.impl.netty.NettyConnectorFactory";

    final AdapterHost host;
    final CoreFormat format;
    final DropCounter refusedSends;
    private final BitSet identities = new BitSet();

    public ArtemisServer(AdapterHost host, CoreFormat format) {
        this.host = host;
        this.format = format;
        refusedSends = new DropCounter(
                host, "artemis.refusedAsynchronously", "it was refused, and Artemis's client had asked for no answer");
    }

    List<Packet> otherNodes(int version, boolean secure) {
        List<Packet> nodes = new ArrayList<>();
        String listener = Wire.PROTOCOL + (secure ? ListenerSettings.TLS_SUFFIX : "");
        host.cluster().takingClients().forEach((node, facts) -> {
            String address = facts.get(listener);
            if (address != null && node != host.cluster().self()) {
                int colon = address.lastIndexOf(':');
                Map<String, Object> parameters = Map.of(
                        "host",
                        address.substring(0, colon),
                        "port",
                        address.substring(colon + 1),
                        "sslEnabled",
                        String.valueOf(secure));
                nodes.add(node(
                        version,
                        "node-" + node,
                        new TransportConfiguration(CONNECTOR, new HashMap<>(parameters), "node-" + node),
                        false));
            }
        });
        return nodes;
    }

    /** It has no address, which tells the client to keep the one that it used. That may be a proxy's. */
    Packet thisNode(int version) {
        return node(version, "node-" + host.cluster().self(), null, true);
    }

    /**
     * The client's {@code isSameRM} compares the node that each connection was last told it is on. An open branch belongs
     * to one connection, so each that uses XA is told a name that no other has. Names are reused, since the client keeps them.
     */
    synchronized int takeIdentity() {
        int free = identities.nextClearBit(0);
        identities.set(free);
        return free;
    }

    synchronized void returnIdentity(int identity) {
        identities.clear(identity);
    }

    Packet announce(int version, int identity) {
        return node(version, "node-" + host.cluster().self() + "-" + identity, null, true);
    }

    private Packet node(int version, String name, @Nullable TransportConfiguration connector, boolean last) {
        long event = host.currentLoop().nowMillis();
        Pair<TransportConfiguration, TransportConfiguration> connectors = new Pair<>(connector, null);
        return version >= PacketImpl.ARTEMIS_2_18_0_VERSION
                ? new ClusterTopologyChangeMessage_V4(event, name, null, null, connectors, last, version)
                : new ClusterTopologyChangeMessage_V3(event, name, null, null, connectors, last);
    }
}
