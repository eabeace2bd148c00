package io.crossdock.core.broker.log;

import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.core.engine.catalog.Owner;
import io.vertx.core.Future;
import java.util.List;

/**
 * A request for the steward: the one node that runs what must run once, such as the pumps of logs. It carries only data,
 * and may run again if the steward changes. Permissions have been checked.
 */
public sealed interface Duty<T> {
    /** Takes a duty to the steward. Any loop may call it, and gets its answer there. */
    interface Steward {
        <T> Future<T> askSteward(Loop from, Duty<T> duty);
    }

    /** On any loop of the steward. */
    Future<T> run(AllGroups groups, Loop loop);

    /** Answers whether the shared group is new. */
    record DeclareGroup(Owner owner, LogQuery query, List<Long> starts) implements Duty<Boolean> {
        @Override
        public Future<Boolean> run(AllGroups groups, Loop loop) {
            return groups.pumps().declare(loop, owner, groups.catalog().requireLog(query.log()), query, starts);
        }
    }

    record ListGroups(LogStatus log) implements Duty<List<GroupStatus>> {
        @Override
        public Future<List<GroupStatus>> run(AllGroups groups, Loop loop) {
            return groups.list(loop, log);
        }
    }

    /** Without offsets, a group that owns whole partitions is forgotten. */
    record MoveGroup(String log, String group, List<Long> nextOffsets, boolean shared) implements Duty<Void> {
        @Override
        public Future<Void> run(AllGroups groups, Loop loop) {
            return groups.move(loop, log, group, shared, nextOffsets);
        }
    }
}
