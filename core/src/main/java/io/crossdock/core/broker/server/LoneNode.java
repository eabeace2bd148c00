package io.crossdock.core.broker.server;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Nodes;
import io.crossdock.core.engine.catalog.CatalogReplica;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A single node, shown as a cluster of one. */
record LoneNode(int id, int shards) implements Nodes {
    @Override
    public Future<Status> status(Loop from) {
        List<Nodes.Shard> all = Stream.concat(
                        Stream.of(CatalogReplica.FOLDER),
                        IntStream.range(0, shards).mapToObj(io.crossdock.core.engine.shard.Shard::folder))
                .map(name -> new Nodes.Shard(name, id, false, List.of(new Nodes.Copy(id, 0))))
                .toList();
        return Future.succeededFuture(new Nodes.Status(
                "", id, id, List.of(new Nodes.Member(id, "", Nodes.DesiredState.ACTIVE, true, true)), all, Map.of()));
    }

    @Override
    public Future<Void> setDesiredState(Loop from, int node, Nodes.DesiredState desiredState) {
        return Future.failedFuture(Refusal.conflict("this broker is a single node; it was started without --cluster"));
    }
}
