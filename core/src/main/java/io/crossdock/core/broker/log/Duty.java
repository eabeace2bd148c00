package io.crossdock.core.broker.log;

import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.engine.catalog.Owner;
import io.vertx.core.Future;
import java.util.List;

/**
 * A request for the steward: the one node that runs what must run once, such as the pumps of logs. It carries only data,
 * and may run again if the steward changes. Permissions have been checked.
 */
public sealed interface Duty<T> {
    /** On any loop of the steward. */
    Future<T> run(Node node, Loop loop);

    /** Answers whether the shared group is new. */
    record DeclareGroup(Owner owner, LogQuery query, List<Long> starts) implements Duty<Boolean> {
        @Override
        public Future<Boolean> run(Node node, Loop loop) {
            return node.pumps.declare(loop, owner, node.catalog.requireLog(query.log()), query, starts);
        }
    }

    record ListGroups(LogStatus log) implements Duty<List<GroupStatus>> {
        @Override
        public Future<List<GroupStatus>> run(Node node, Loop loop) {
            return new AllGroups(node, loop).list(log);
        }
    }

    /** Without offsets, a group that owns whole partitions is forgotten. */
    record MoveGroup(String log, String group, List<Long> nextOffsets, boolean shared) implements Duty<Void> {
        @Override
        public Future<Void> run(Node node, Loop loop) {
            return new AllGroups(node, loop).move(log, group, shared, nextOffsets);
        }
    }
}
