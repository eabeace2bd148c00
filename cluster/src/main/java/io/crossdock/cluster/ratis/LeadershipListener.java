package io.crossdock.cluster.ratis;

import io.crossdock.core.engine.journal.Proposals;

/** What decides a group's batches while this node leads it. */
@FunctionalInterface
public interface LeadershipListener<C> {
    /**
     * On the group's loop, once the copy has everything that earlier leaders committed. The spell ends when the copy's
     * accumulator stops.
     *
     * @param epoch is greater for each later spell, on any node
     */
    void lead(C copy, Proposals proposals, long epoch);
}
