package io.crossdock.core.broker.server;

import io.crossdock.api.Loop;
import io.crossdock.api.admin.Nodes;
import io.crossdock.core.broker.diagnostics.NodeQuery;
import io.crossdock.core.broker.log.Duty;
import io.crossdock.core.broker.session.Peers;
import io.crossdock.core.engine.catalog.DefinitionLog;
import io.crossdock.core.engine.move.Mover;
import io.crossdock.core.engine.routing.Router;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.ShardHost;
import io.vertx.core.Future;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that a {@link Node} needs from the cluster around it, which for a {@link SingleNode} is itself. */
public interface NodeLinks extends Peers, Mover.Surroundings {
    /** The fact under which the node in charge of moves tells the id of the current one, and the bytes that it has copied. */
    String MOVE_FACT = "move";

    Nodes nodes();

    /** As {@link io.crossdock.api.Cluster#leaderEpochOf}. */
    default long leaderEpochOf(int shard) {
        return 0;
    }

    @Override
    default void moveProgressed(long moveId, long copiedBytes) {
        announce(MOVE_FACT, moveId + " " + copiedBytes);
    }

    /** The way to the leader of the shard that this host can lead. It is asked once for each shard, in order, on the first loop. */
    ShardHandle handle(ShardHost host);

    DefinitionLog definitions();

    /** This and the next two take a request to the same namespace on other nodes, and answer on the calling loop. */
    <T> Future<T> askOwner(Loop from, long namespace, int shard, Duty<T> duty);

    Future<byte[]> callService(Loop from, long namespace, String adapter, int shard, byte[] request);

    <T> Future<Map<Integer, T>> askEveryNode(Loop from, long namespace, NodeQuery<T> query);

    /** This node has begun to serve a namespace with this router, or with null has stopped. */
    default void serves(long namespace, @Nullable Router router) {}
}
