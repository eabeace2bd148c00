package io.crossdock.core.broker.server;

import io.crossdock.api.admin.Nodes;
import io.crossdock.core.broker.diagnostics.NodeQuery;
import io.crossdock.core.broker.log.Duty;
import io.crossdock.core.broker.session.Peers;
import io.crossdock.core.engine.catalog.DefinitionLog;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.ShardHost;

/** All that a {@link Node} needs from the cluster around it, which for a {@link SingleNode} is itself. */
public interface NodeLinks extends Peers, Duty.Owners, NodeQuery.Broadcast {
    Nodes nodes();

    /** The way to the leader of the shard that this host can lead. */
    ShardHandle handle(ShardHost host);

    DefinitionLog definitions();
}
