package io.crossdock.core.broker.log;

import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.core.engine.catalog.Owner;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;

/**
 * A request about a log's groups, for the owner of a shard. It carries only data, and may run again if the owner
 * changes. Permissions have been checked.
 */
public sealed interface Duty<T> {
    /** Takes a duty to a shard's owner. Any loop may call it, and gets its answer there. */
    interface Owners {
        <T> Future<T> askOwner(Loop from, int shard, Duty<T> duty);
    }

    /** Runs on the first loop. The result is empty if this node does not own the shard. */
    Future<Optional<T>> run(ShardGroups groups);

    /** Answers whether the shared group is new. */
    record DeclareGroup(Owner owner, LogQuery query, List<Long> starts) implements Duty<Boolean> {
        @Override
        public Future<Optional<Boolean>> run(ShardGroups groups) {
            return groups.declare(owner, query, starts);
        }
    }

    record ListGroups(LogStatus log) implements Duty<List<GroupStatus>> {
        @Override
        public Future<Optional<List<GroupStatus>>> run(ShardGroups groups) {
            return groups.list(log);
        }
    }

    /** Answers whether the shard has the group. Without offsets, a group that owns whole partitions is forgotten. */
    record MoveGroup(String log, String group, List<Long> nextOffsets, boolean shared) implements Duty<Boolean> {
        @Override
        public Future<Optional<Boolean>> run(ShardGroups groups) {
            return shared ? groups.rewindShared(log, group, nextOffsets) : groups.move(log, group, nextOffsets);
        }
    }
}
