package io.crossdock.core.engine.replication;

import io.crossdock.core.engine.journal.Proposals;

/** Is told when this node becomes the leader of a group. */
@FunctionalInterface
public interface LeadershipListener<C> {
    /**
     * Runs on the group's loop, once the replica has everything that earlier leaders committed. The leader epoch ends
     * when the replica's accumulator stops.
     *
     * @param epoch greater than that of every earlier leader of the group, on any node
     */
    void lead(C copy, Proposals proposals, long epoch);
}
