package io.crossdock.core.broker.server;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.crossdock.core.engine.journal.Replica;
import io.crossdock.core.engine.shard.Shard;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A single node, shown as a cluster of one.
 *
 * @param replicas the definitions, and then each shard
 */
record LoneNode(int id, List<Replica<?>> replicas) implements Nodes {
    @Override
    public Future<Status> status(Loop from) {
        return Future.succeededFuture(recentStatus());
    }

    @Override
    public Status recentStatus() {
        Member self = new Member(id, "", "", 1, DesiredState.ACTIVE, true, true, true, false);
        List<Shard> shards =
                IntStream.range(0, replicas.size()).mapToObj(this::describe).toList();
        return new Status("", id, 1, List.of(self), shards, Map.of());
    }

    private Shard describe(int number) {
        String name = number == 0 ? CatalogReplica.FOLDER : io.crossdock.core.engine.shard.Shard.folder(number - 1);
        return replicas.get(number).failure() == null
                ? new Shard(name, id, true, false, List.of(new Copy(id, CopyState.CAUGHT_UP, 0, true)))
                : new Shard(name, 0, false, false, List.of(new Copy(id, CopyState.UNREACHABLE, -1, true)));
    }

    @Override
    public Future<Void> setDesiredState(Loop from, int node, Nodes.DesiredState desiredState) {
        return Future.failedFuture(Refusal.conflict("this broker is a single node; it was started without --cluster"));
    }
}
