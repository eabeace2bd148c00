package io.crossdock.cluster.transport;

import io.crossdock.api.Text;
import org.jspecify.annotations.Nullable;

/**
 * Who a node is, as its {@link Greeting} says.
 *
 * @param clusterId empty until the node belongs to a cluster; {@code node} is zero until then too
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
