package io.crossdock.core.broker.log;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Grant;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.api.log.PartitionGroups;
import io.crossdock.core.broker.consume.QueueAccess;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Placement;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;

/** Checks a session's permissions on the groups of logs, and passes its requests to the owners of shards. */
public record SessionGroups(
        Catalog catalog, Shards shards, Duty.Owners owners, QueueAccess queues, ClientSession session)
        implements LogGroups {
    @Override
    public Future<Boolean> declare(LogQuery query) {
        return toRead(query.log(), log -> {
            LogQuery.Group group = query.group();
            if (group == null) {
                throw Refusal.invalid("the query names no group");
            }
            session.limits().address(new Address.Queue(LogGroups.queueName(log.name(), group.name())));
            session.limits().query(log, query, -1);
            session.access().checkNotABridges(group.name());
            return session.logs()
                    .locate(log.name(), query.from())
                    .compose(starts -> askForShared(
                            log.name(), group.name(), new Duty.DeclareGroup(session.owner(), query, starts)));
        });
    }

    Future<Consumer> join(LogQuery query, LogQuery.Group group, Receiver receiver) {
        String queue = LogGroups.queueName(query.log(), group.name());
        ConsumerOptions options = ConsumerOptions.DEFAULT.withCreate(false);
        return declare(query).compose(declared -> session.queues().consume(queue, options, receiver));
    }

    @Override
    public Future<List<GroupStatus>> list(String name) {
        return session.logs()
                .describe(name)
                .compose(log -> askEveryOwner(new Duty.ListGroups(log)))
                .map(all -> all.stream()
                        .flatMap(List::stream)
                        .filter(this::sees)
                        .sorted(Comparator.comparing(GroupStatus::name))
                        .toList());
    }

    @Override
    public Future<Map<Integer, Long>> unsettled(String name, String group) {
        return session.logs().describe(name).compose(seen -> {
            QueueDefinition queue = catalog.queue(LogGroups.queueName(name, group));
            return queue == null
                    ? Future.succeededFuture(Map.of())
                    : new GroupWindow(shards, session.loop(), queue).count(session);
        });
    }

    /** A Kafka group needs its own grant, as on Kafka's listener. Shared groups are open to the log's readers. */
    private boolean sees(GroupStatus group) {
        return group.kind().equals(GroupStatus.SHARED)
                || session.rights().isMonitor()
                || session.rights().grants(Action.RECEIVE, Grant.Kind.GROUP, group.name());
    }

    @Override
    public Future<Void> rewind(String name, String group, LogStart to) {
        return rewind(name, group, -1, to);
    }

    @Override
    public Future<Void> rewind(String name, String group, int partition, LogStart to) {
        return toRead(name, log -> {
            boolean shared = checkMayChange(name, group);
            if (partition >= log.partitions()) {
                throw Refusal.notFound(
                        "the log has no partition " + partition + "; its last is " + (log.partitions() - 1));
            }
            var moved = session.logs()
                    .locate(name, to)
                    .map(starts -> IntStream.range(0, starts.size())
                            .mapToObj(index ->
                                    partition < 0 || index == partition ? starts.get(index) : PartitionGroups.UNMOVED)
                            .toList())
                    .compose(starts -> move(name, group, starts, shared));
            return session.audited("group-rewound", group + " of " + name, moved);
        });
    }

    @Override
    public Future<Void> delete(String name, String group) {
        return toRead(name, log -> {
            Future<Void> deleted = checkMayChange(name, group)
                    ? session.queues().delete(LogGroups.queueName(name, group))
                    : move(name, group, List.of(), false);
            return session.audited("group-deleted", group + " of " + name, deleted);
        });
    }

    /** Returns whether it is a shared group. */
    public boolean checkMayChange(String log, String group) {
        QueueDefinition queue = catalog.queue(LogGroups.queueName(log, group));
        if (queue != null) {
            queues.authorize(queue, Action.MANAGE);
        } else {
            session.checkUse(Grant.Kind.GROUP, group);
        }
        return queue != null;
    }

    /** Only its adapter knows on which shard a group that owns whole partitions is stored, so every owner is asked. */
    private Future<Void> move(String log, String group, List<Long> nextOffsets, boolean shared) {
        Duty<Boolean> duty = new Duty.MoveGroup(log, group, nextOffsets, shared);
        return shared
                ? askForShared(log, group, duty).mapEmpty()
                : askEveryOwner(duty)
                        .compose(found -> found.contains(true)
                                ? Future.succeededFuture()
                                : Future.failedFuture(Refusal.notFound("the log has no group " + Text.quote(group))));
    }

    /** The log's owner runs a shared group, and stores its cursors on the shard of the group's queue. */
    private <T> Future<T> askForShared(String log, String group, Duty<T> duty) {
        Placement placement = shards.placement();
        return shards.get(placement.homeOf(LogGroups.queueName(log, group)))
                .unlessAway(session.loop(), owners.askOwner(session.loop(), placement.homeOf(log), duty));
    }

    private <T> Future<List<T>> askEveryOwner(Duty<T> duty) {
        return Calls.map(shards.indexes(), shard -> owners.askOwner(session.loop(), shard, duty));
    }

    private <T> Future<T> toRead(String name, Function<LogDefinition, Future<T>> request) {
        return SessionLogs.on(session, catalog, name, Action.RECEIVE, request);
    }
}
