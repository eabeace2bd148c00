package io.crossdock.cluster.controller;

import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.core.broker.storage.DataFolder;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A control request from one node to another. Each is safe to repeat. */
public sealed interface Request<T> {
    /** A request that the controller answers. */
    sealed interface ToController<T> extends Request<T> {}

    /** Asks for the state of a node's Raft groups. */
    record Inspect() implements Request<Report> {}

    /** Asks whether the receiver can connect back to the given node. */
    record CallBack(int node) implements Request<Boolean> {}

    /** Asks a member to pass a request on, for a node that does not know the controller. */
    record Relay<T>(ToController<T> request) implements Request<T> {}

    /** Asks for a node id. A member at the same address must have lost its data, and is replaced. */
    record Join(Endpoint address, String token, int oldestFormat, int newestFormat, NodeSettings settings)
            implements ToController<Welcome> {}

    /** The answer to a join. All nodes share the format of the data folder. */
    record Welcome(int node, DataFolder.Format folder, ClusterMetadata metadata) {}

    /** Asks for the cluster metadata and the version of the definitions. */
    record Read() implements ToController<Latest> {}

    record Latest(long version, ClusterMetadata metadata) {}

    /** Begins a new incarnation of a node, and ends its last one. */
    record Admit(
            int node, long lastIncarnation, Endpoint address, int oldestFormat, int newestFormat, NodeSettings settings)
            implements ToController<Latest> {}

    /**
     * Renews a lease. False tells the node to stop serving.
     *
     * @param unreachable the incarnations that the sender has not reached for the whole grace period
     * @param gone those whose process seems to have ended
     */
    record Renew(int node, long incarnation, Set<Long> unreachable, Set<Long> gone) implements ToController<Boolean> {}

    /** Ends an incarnation without waiting for its lease to expire. */
    record Leave(int node, long incarnation) implements ToController<Boolean> {}

    /** A group's leader reports that the wanted nodes are now its voters. */
    record Settled(int group, Set<Integer> voters) implements ToController<Boolean> {}

    record SetDesiredState(int node, Nodes.DesiredState desiredState) implements ToController<Boolean> {}

    /** A change of the definitions. It is dropped if its key has changed since {@code baseVersion}. */
    record Proposal(long id, String key, long baseVersion, byte[] change) {}

    /** The answer is a version of the definitions by which each proposal has been either stored or dropped. */
    record Propose(int node, long incarnation, List<Proposal> proposals) implements ToController<Long> {}

    /**
     * The state of one node.
     *
     * @param applied for each open group, the last index that its replica has applied, or -1 while it has no replica
     * @param voters for each open group, the voters that its Raft log names
     */
    record Report(Map<Integer, Long> applied, Set<Integer> leading, Stage stage, Map<Integer, Set<Integer>> voters) {}

    /** Where a node is in the lifecycle of an incarnation. Only a node that is SERVING can lead a shard. */
    enum Stage {
        WAITING,
        SERVING,
        LEAVING
    }

    /** The answer to any request: a value or a refusal. */
    record Reply(@Nullable Object value, @Nullable Refusal refusal) {}
}
