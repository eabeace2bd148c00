package io.crossdock.core.engine.replication;

import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/**
 * This node's part in the replicated log of one state machine, which is the definitions or a shard. Each batch that a
 * leader proposes and a majority stores is applied to every replica, in one order. Any thread may call it.
 */
public interface ReplicatedLog<C> {
    /** Pass null to stop acting as the leader. */
    void setListener(@Nullable LeadershipListener<C> listener);

    /** The term in which this node believes that it leads, or -1. */
    long leadingTerm();

    /** Whether a majority still followed this node after the call began. It may complete on any thread. */
    Future<Boolean> confirmLead();
}
