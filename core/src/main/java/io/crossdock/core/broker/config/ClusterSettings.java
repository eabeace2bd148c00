package io.crossdock.core.broker.config;

import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The settings of a cluster. They are declared here so that a single node can check them without loading any of it. */
public final class ClusterSettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<List<String>> NODES = GROUP.list(
            "cluster.nodes",
            "HOST:PORT of each node's first cluster port, this node's included. Empty for a single node.");
    public static final Setting<String> NAME =
            GROUP.text("cluster.name", "crossdock", "Nodes with another name are refused.");
    public static final Setting<String> ADDRESS = GROUP.text(
            "cluster.address",
            "",
            "HOST:PORT at which the others reach this node, if it cannot find itself in the list.");
    public static final Setting<String> BIND = GROUP.text(
            "cluster.bind", "", "The address that the cluster ports bind, if not this node's own in the list.");
    public static final Setting<Integer> PORT = GROUP.integer(
            "cluster.port",
            7800,
            1,
            65_533,
            "The link's port, before the offset. Raft has the next, and Hazelcast the third.");
    public static final Setting<String> CERTIFICATES = GROUP.text(
            "cluster.certificates", "", "The folder with ca.pem, node.pem and node.key. Required beyond loopback.");
    public static final Setting<Integer> REPLICAS = GROUP.integer(
            "cluster.replicas",
            3,
            3,
            9,
            "Replicas of each shard: 3 survive one failure, and 5 two. It changes once every node has the new value.");
    public static final Setting<Role> ROLE = GROUP.choice(
            "cluster.role",
            Role.STORAGE,
            "A gateway serves every protocol, but stores no message and has no vote. It is fixed when the node joins.");
    public static final Setting<String> ZONE = GROUP.text(
            "cluster.zone", "", "This node's rack or availability zone. Each shard's replicas spread over the zones.");
    public static final Setting<Duration> ELECTION_TIMEOUT = GROUP.duration(
            "cluster.electionTimeout", "800ms", "A silent leader is replaced after one to two times this.");
    public static final Setting<Duration> LEASE = GROUP.duration(
            "cluster.lease",
            "5s",
            "How long a silent node keeps its sessions, client ids and unsettled messages, and how long a request waits for a shard without a leader.");
    public static final Setting<Long> CATCH_UP_LOG = GROUP.size(
            "cluster.catchUpLog",
            "128MiB",
            "Raft log that each shard keeps. A replica that is further behind copies the shard.");
    public static final Setting<Boolean> HAZELCAST = GROUP.flag(
            "cluster.hazelcast",
            true,
            "Run Hazelcast, through which limits hold across nodes. Without it they count on each node.");

    /** What a node is for. */
    public enum Role {
        STORAGE,
        GATEWAY
    }

    private ClusterSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
