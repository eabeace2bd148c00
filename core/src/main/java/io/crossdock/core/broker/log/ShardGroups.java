package io.crossdock.core.broker.log;

import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.api.log.PartitionGroups;
import io.crossdock.core.broker.service.ShardServices;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The groups that one shard's owner runs: the shared groups of the shard's logs, and the adapters' own groups that are
 * stored on it. It is used on the first loop. Each result is empty if this node does not own the shard.
 */
public record ShardGroups(Catalog catalog, LogPumps pumps, ShardServices services, Loop loop, int shard) {
    Future<Optional<Boolean>> declare(Owner owner, LogQuery query, List<Long> starts) {
        return withPumps(() -> pumps.declare(loop, owner, catalog.requireLog(query.log()), query, starts));
    }

    Future<Optional<Boolean>> rewindShared(String log, String group, List<Long> nextOffsets) {
        return withPumps(() ->
                pumps.rewind(loop, catalog.requireLog(log), group, nextOffsets).map(true));
    }

    Future<Optional<List<GroupStatus>>> list(LogStatus log) {
        return withAdapters(adapters -> {
            LogDefinition defined = catalog.requireLog(log.spec().name());
            List<Future<List<GroupStatus>>> kinds = new ArrayList<>();
            if (pumps.shardOf(defined.name()) == shard) {
                kinds.add(pumps.list(loop, defined, log.partitions()));
            }
            for (PartitionGroups others : adapters) {
                kinds.add(others.positions(defined.name())
                        .map(found -> found.stream()
                                .map(position -> status(others.kind(), position, log))
                                .toList()));
            }
            return Calls.all(kinds)
                    .map(all -> all.stream().flatMap(List::stream).toList());
        });
    }

    private static GroupStatus status(String kind, PartitionGroups.Position position, LogStatus log) {
        long lag = 0;
        for (LogStatus.Partition partition : log.partitions()) {
            long next = Math.max(partition.startOffset(), position.nextOffsets().getOrDefault(partition.index(), 0L));
            lag += Math.max(0, partition.endOffset() - next);
        }
        return new GroupStatus(position.group(), kind, position.nextOffsets(), 0, lag, position.readers());
    }

    Future<Optional<Boolean>> move(String log, String group, List<Long> nextOffsets) {
        return withAdapters(adapters -> Calls.map(adapters, others -> others.positions(log))
                .compose(kinds -> {
                    for (int kind = 0; kind < kinds.size(); kind++) {
                        if (kinds.get(kind).stream()
                                .anyMatch(found -> found.group().equals(group))) {
                            return adapters.get(kind)
                                    .move(log, group, nextOffsets)
                                    .map(true);
                        }
                    }
                    return Future.succeededFuture(false);
                }));
    }

    private <T> Future<Optional<T>> withPumps(Supplier<Future<T>> request) {
        return ShardServices.ask(services.running(LogPumps.SERVICE, shard), running -> request.get());
    }

    private <T> Future<Optional<T>> withAdapters(Function<List<PartitionGroups>, Future<T>> request) {
        return ShardServices.ask(
                services.running(shard),
                all -> request.apply(all.stream()
                        .filter(PartitionGroups.class::isInstance)
                        .map(PartitionGroups.class::cast)
                        .toList()));
    }
}
