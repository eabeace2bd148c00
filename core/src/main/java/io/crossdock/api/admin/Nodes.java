package io.crossdock.api.admin;

import io.crossdock.api.Loop;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/** The cluster as its operator sees it. Answers come on the loop that asks. */
public interface Nodes {
    /** What the operator wants of a node. */
    enum DesiredState {
        ACTIVE,
        /** It leads nothing, and holds only what has no other place. It still serves clients. */
        DRAINED,
        /** It stops, and is forgotten, once it holds nothing. */
        REMOVED
    }

    /**
     * The whole cluster.
     *
     * @param totals the sum of the nodes' counters, some seconds old
     */
    record Status(
            String name, int self, int steward, List<Member> nodes, List<Shard> shards, Map<String, Long> totals) {}

    /**
     * One node.
     *
     * @param address of its first cluster port; empty on a single node
     * @param serving whether it holds a lease
     * @param reachable whether it has just answered
     */
    record Member(int id, String address, DesiredState desiredState, boolean serving, boolean reachable) {}

    /** A shard, or the definitions. The leader is zero while there is none. */
    record Shard(String name, int leader, boolean moving, List<Copy> replicas) {}

    /** The lag is in batches, and -1 if the node is silent or still copying. */
    record Copy(int node, long lag) {}

    Future<Status> status(Loop from);

    Future<Void> setDesiredState(Loop from, int node, DesiredState desiredState);
}
