package io.crossdock.cluster.transport;

import io.crossdock.api.Text;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Who a node is, as its {@link Greeting} says.
 *
 * @param clusterId empty until the node belongs to a cluster; {@code node} is zero until then too. A node with
 *     recovered data already names the cluster that it will found.
 * @param seed whether the node has a single node's data, from which a cluster can begin
 * @param wanted the node that the caller means to reach, or zero for whichever is there
 */
public record Hello(
        String clusterName,
        String clusterId,
        int node,
        Endpoint address,
        int oldestFormat,
        int newestFormat,
        boolean seed,
        int wanted,
        String purpose) {
    /** The versions of what nodes store and send that this release can use. */
    public static final int OLDEST_FORMAT = 1;

    public static final int NEWEST_FORMAT = 1;

    public static Hello nonMember(String clusterName, Endpoint address, boolean seed) {
        return new Hello(clusterName, "", 0, address, OLDEST_FORMAT, NEWEST_FORMAT, seed, 0, "");
    }

    public Hello asMember(String id, int nodeId) {
        return new Hello(clusterName, id, nodeId, address, oldestFormat, newestFormat, false, 0, "");
    }

    Hello calling(int nodeId, String why) {
        return new Hello(clusterName, clusterId, node, address, oldestFormat, newestFormat, seed, nodeId, why);
    }

    /** This seed, as the founder of a cluster whose id is fixed already. */
    public Hello founding(String id) {
        return new Hello(clusterName, id, 0, address, oldestFormat, newestFormat, seed, 0, "");
    }

    /** The id of a cluster that is recovered from another. It begins with the other's, so that all its nodes know whom to fence. */
    public static String successorOf(String clusterId) {
        return clusterId + "+" + UUID.randomUUID().toString().substring(0, 8);
    }

    /** Why this node must never serve again, or null unless the other's cluster was recovered from this one's. */
    @Nullable
    String supersededBy(Hello other) {
        return isMember() && other.clusterId.startsWith(clusterId + "+")
                ? "%s has the data of a cluster that 'crossdock cluster recover' has replaced with the one at %s"
                        .formatted(address, other.address)
                : null;
    }

    public boolean isMember() {
        return node != 0;
    }

    /** Why this node refuses the caller, or null if it does not. */
    @Nullable
    String objection(Hello caller) {
        if (!clusterName.equals(caller.clusterName)) {
            return "%s belongs to the cluster %s, and %s to %s"
                    .formatted(caller.address, Text.quote(caller.clusterName), address, Text.quote(clusterName));
        }
        String superseded = Optional.ofNullable(supersededBy(caller)).orElse(caller.supersededBy(this));
        if (superseded != null) {
            return superseded;
        }
        if (isMember() && caller.isMember() && !clusterId.equals(caller.clusterId)) {
            return "%s and %s hold the data of different clusters, though both are named %s"
                    .formatted(caller.address, address, Text.quote(clusterName));
        }
        if (caller.oldestFormat > newestFormat || caller.newestFormat < oldestFormat) {
            return "%s uses the formats %d to %d, and %s uses %d to %d; upgrade one release at a time"
                    .formatted(
                            caller.address,
                            caller.oldestFormat,
                            caller.newestFormat,
                            address,
                            oldestFormat,
                            newestFormat);
        }
        return null;
    }
}
