package io.crossdock.core.session;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.GroupStatus;
import io.crossdock.api.LogGroups;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.core.definitions.LogDefinition;
import io.crossdock.core.security.Action;
import io.vertx.core.Future;
import java.util.List;
import java.util.function.Function;

/** Checks a session's permissions on the groups of logs, and passes its requests to the steward. */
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
                    .compose(starts -> ask(new Duty.DeclareGroup(session.owner(), query, starts)));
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
        return session.logs().describe(name).compose(log -> ask(new Duty.ListGroups(log)));
    }

    @Override
    public Future<Void> rewind(String name, String group, LogStart to) {
        return toRead(
                name,
                log -> session.logs().locate(name, to).compose(starts -> ask(new Duty.MoveGroup(name, group, starts))));
    }

    @Override
    public Future<Void> delete(String name, String group) {
        String queue = LogGroups.queueName(name, group);
        return toRead(
                name,
                log -> node.catalog.queue(queue) != null
                        ? session.queues().delete(queue)
                        : ask(new Duty.MoveGroup(name, group, List.of())));
    }

    private <T> Future<T> ask(Duty<T> duty) {
        return node.peers.askSteward(session.loop(), duty);
    }

    private <T> Future<T> toRead(String name, Function<LogDefinition, Future<T>> request) {
        return new SessionLogs(node, session).on(name, Action.RECEIVE, request);
    }
}
