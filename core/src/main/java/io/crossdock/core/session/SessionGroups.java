package io.crossdock.core.session;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.GroupStatus;
import io.crossdock.api.LogGroups;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.LogStatus;
import io.crossdock.api.PartitionGroups;
import io.crossdock.api.Reason;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.core.definitions.LogDefinition;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.security.Action;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;

/** Checks a session's permissions on the groups of logs, and passes its requests on. A shared group hides another of its name. */
record SessionGroups(Node node, ClientSession session) implements LogGroups {
    @Override
    public Future<Boolean> declare(LogQuery query) {
        return toRead(query.log(), log -> {
            LogQuery.Group group = query.group();
            if (group == null) {
                throw Refusal.invalid("the query names no group");
            }
            node.checks.address(new Address.Queue(LogGroups.queueName(log.name(), group.name())));
            node.checks.query(log, query, -1);
            return session.logs()
                    .locate(log.name(), query.from())
                    .compose(starts -> node.pumps.declare(session.loop(), session.owner(), log, query, starts));
        });
    }

    Future<Consumer> join(LogQuery query, LogQuery.Group group, Receiver receiver) {
        return declare(query)
                .compose(declared -> session.queues()
                        .consume(
                                LogGroups.queueName(query.log(), group.name()),
                                ConsumerOptions.DEFAULT.withCreate(false),
                                receiver));
    }

    @Override
    public Future<List<GroupStatus>> list(String name) {
        return session.logs()
                .describe(name)
                .compose(log -> Calls.attempt(() -> {
                    List<Future<List<GroupStatus>>> kinds = new ArrayList<>();
                    kinds.add(node.pumps.list(session.loop(), node.catalog.requireLog(name), log.partitions()));
                    for (PartitionGroups others : node.partitionGroups) {
                        kinds.add(others.positions(session.loop(), name)
                                .map(found -> found.stream()
                                        .map(position -> status(others.kind(), position, log))
                                        .toList()));
                    }
                    return Calls.all(kinds)
                            .map(all -> all.stream()
                                    .flatMap(List::stream)
                                    .sorted(Comparator.comparing(GroupStatus::name))
                                    .toList());
                }));
    }

    private static GroupStatus status(String kind, PartitionGroups.Position position, LogStatus log) {
        long lag = 0;
        for (LogStatus.Partition partition : log.partitions()) {
            long next = Math.max(partition.startOffset(), position.nextOffsets().getOrDefault(partition.index(), 0L));
            lag += Math.max(0, partition.endOffset() - next);
        }
        return new GroupStatus(position.group(), kind, position.nextOffsets(), 0, lag, position.readers());
    }

    @Override
    public Future<Void> rewind(String name, String group, LogStart to) {
        return toRead(
                name,
                log -> session.logs()
                        .locate(name, to)
                        .compose(starts -> isShared(name, group)
                                ? node.pumps.rewind(session.loop(), log, group, starts)
                                : move(name, group, starts)));
    }

    @Override
    public Future<Void> delete(String name, String group) {
        return toRead(
                name,
                log -> isShared(name, group)
                        ? session.queues().delete(LogGroups.queueName(name, group))
                        : move(name, group, List.of()));
    }

    private boolean isShared(String log, String group) {
        return node.catalog.queue(LogGroups.queueName(log, group)) != null;
    }

    private Future<Void> move(String log, String group, List<Long> nextOffsets) {
        return list(log)
                .compose(groups -> node.partitionGroups.stream()
                        .filter(others -> groups.stream()
                                .anyMatch(found -> found.name().equals(group)
                                        && found.kind().equals(others.kind())))
                        .findFirst()
                        .orElseThrow(() -> new Refusal(Reason.NOT_FOUND, "the log has no group " + Text.quote(group)))
                        .move(session.loop(), log, group, nextOffsets));
    }

    private <T> Future<T> toRead(String name, Function<LogDefinition, Future<T>> request) {
        return new SessionLogs(node, session).on(name, Action.RECEIVE, request);
    }
}
