package io.crossdock.core.broker.log;

import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.api.log.PartitionGroups;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.loop.Calls;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** The shared groups of logs and the adapters' own, on the steward. A shared group hides another of its name. */
public record AllGroups(Catalog catalog, LogPumps pumps, List<PartitionGroups> partitionGroups) {
    Future<List<GroupStatus>> list(Loop loop, LogStatus log) {
        String name = log.spec().name();
        List<Future<List<GroupStatus>>> kinds = new ArrayList<>();
        kinds.add(pumps.list(loop, catalog.requireLog(name), log.partitions()));
        for (PartitionGroups others : partitionGroups) {
            kinds.add(others.positions(loop, name)
                    .map(found -> found.stream()
                            .map(position -> status(others.kind(), position, log))
                            .toList()));
        }
        return Calls.all(kinds)
                .map(all -> all.stream()
                        .flatMap(List::stream)
                        .sorted(Comparator.comparing(GroupStatus::name))
                        .toList());
    }

    private static GroupStatus status(String kind, PartitionGroups.Position position, LogStatus log) {
        long lag = 0;
        for (LogStatus.Partition partition : log.partitions()) {
            long next = Math.max(partition.startOffset(), position.nextOffsets().getOrDefault(partition.index(), 0L));
            lag += Math.max(0, partition.endOffset() - next);
        }
        return new GroupStatus(position.group(), kind, position.nextOffsets(), 0, lag, position.readers());
    }

    Future<Void> move(Loop loop, String log, String group, boolean shared, List<Long> nextOffsets) {
        if (shared) {
            return pumps.rewind(loop, catalog.requireLog(log), group, nextOffsets);
        }
        return Calls.map(partitionGroups, others -> others.positions(loop, log)).compose(kinds -> {
            for (int kind = 0; kind < kinds.size(); kind++) {
                if (kinds.get(kind).stream().anyMatch(found -> found.group().equals(group))) {
                    return partitionGroups.get(kind).move(loop, log, group, nextOffsets);
                }
            }
            throw Refusal.notFound("the log has no group " + Text.quote(group));
        });
    }
}
