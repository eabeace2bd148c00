package io.crossdock.stream.request;

import io.crossdock.api.Cluster;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.Nodes;
import io.crossdock.api.log.LogRef;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Where partitions are, for the length of one request. The copies are as the cluster's status showed them a second or so ago. */
final class Replicas {
    /** The nodes that hold one shard. The leader comes first in each list that has it, since Kafka's tools take the first as preferred. */
    record Placement(int leader, int epoch, List<Integer> all, List<Integer> inSync, List<Integer> offline) {
        static Placement only(int node, int epoch) {
            return new Placement(node, epoch, List.of(node), List.of(node), List.of());
        }
    }

    private final Call call;
    private final Cluster cluster;
    private final Nodes.Status status;
    private final Map<Integer, Placement> byShard = new HashMap<>();
    private @Nullable Set<Integer> brokers;

    Replicas(Call call) {
        this.call = call;
        this.cluster = call.server().host().cluster();
        this.status = BrokerAdmin.of(call.server().host()).recentClusterStatus();
    }

    Placement of(LogRef log, int partition) {
        return byShard.computeIfAbsent(
                call.partitions().shard(log, partition),
                shard -> ofShard(shard, call.partitions().leader(log, partition)));
    }

    /** How many replicas a new partition gets. A node that has just started has no status yet, and assumes the most. */
    int factor() {
        return status.replicas() == 0 ? cluster.members() : Math.min(status.replicas(), cluster.members());
    }

    /** This node stands in for an owner that is unknown or takes no clients, since it passes requests on. */
    private Placement ofShard(int shard, int owner) {
        if (brokers == null) {
            brokers = call.brokers().keySet();
        }

        int leader = brokers.contains(owner) ? owner : call.self();
        int epoch = (int) Math.min(Integer.MAX_VALUE, cluster.leaderEpochOf(shard));
        // The first entry is that of the definitions.
        if (status.shards().size() <= shard + 1) {
            return Placement.only(leader, epoch);
        }
        List<Nodes.Copy> copies = status.shards().get(shard + 1).replicas().stream()
                .filter(Nodes.Copy::votes)
                .sorted(Comparator.comparing(copy -> copy.node() != leader))
                .toList();
        return new Placement(
                leader,
                epoch,
                nodes(copies, copy -> true),
                nodes(copies, copy -> copy.node() == owner || copy.state() == Nodes.CopyState.CAUGHT_UP),
                nodes(copies, copy -> copy.node() != owner && copy.state() == Nodes.CopyState.UNREACHABLE));
    }

    private static List<Integer> nodes(List<Nodes.Copy> copies, Predicate<Nodes.Copy> wanted) {
        return copies.stream().filter(wanted).map(Nodes.Copy::node).toList();
    }

    /** Raft itself demands a majority, so only a higher minimum is checked here. As in Kafka, it counts for no more than all. */
    static void checkInSync(Call call, LogRef log, int partition) {
        int wanted = KeptConfigs.minInSyncReplicas(log.spec().settings());
        if (wanted > 2 && partition >= 0) {
            Placement placement = new Replicas(call).of(log, partition);
            int needed = Math.min(wanted, placement.all.size());
            if (needed > placement.all.size() / 2 + 1 && placement.inSync.size() < needed) {
                throw Errors.NOT_ENOUGH_REPLICAS.exception(
                        "min.insync.replicas is " + wanted + ", and only " + placement.inSync + " are in sync");
            }
        }
    }
}
