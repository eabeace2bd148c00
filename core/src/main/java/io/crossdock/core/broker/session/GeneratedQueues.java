package io.crossdock.core.broker.session;

import io.crossdock.api.GeneratedName;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.routing.Destination;
import org.jspecify.annotations.Nullable;

/**
 * Finds a namespace's generated queues by their names alone, so that no node has to be told of one. This node knows which of its
 * own exist. Those of another are taken to exist while it serves, and their shard has the last word. Any loop may call it.
 */
public record GeneratedQueues(Placement placement, OpenSessions sessions, Peers peers) {

    public boolean mayExist(String name) {
        long incarnation = GeneratedName.runOf(name);
        return incarnation == peers.incarnation()
                ? sessions.temporaryOwners.containsKey(name)
                : incarnation != GeneratedName.NONE && peers.mayServe(incarnation);
    }

    public Destination.@Nullable ToQueue find(String name) {
        return mayExist(name) ? new Destination.ToQueue(idOf(name), placement.of(name)) : null;
    }

    public long idOf(String name) {
        return ResidentIds.ofGenerated(placement.namespace(), name, placement.slotOf(name));
    }
}
