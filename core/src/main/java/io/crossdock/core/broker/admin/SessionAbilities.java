package io.crossdock.core.broker.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import io.crossdock.api.admin.Abilities;
import io.crossdock.core.broker.consume.QueueAccess;
import io.crossdock.core.broker.consume.ResidentQueues;
import io.crossdock.core.broker.log.SessionGroups;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.security.Rights;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers by running the checks that the requests themselves would meet, so that the two cannot disagree. */
public record SessionAbilities(
        Catalog catalog, Shards shards, QueueAccess queues, SessionGroups groups, ClientSession session)
        implements Abilities {
    @Override
    public List<Ability> all() {
        return Stream.of(Ability.values()).filter(this::has).toList();
    }

    private boolean has(Ability ability) {
        Rights rights = session.rights();
        return switch (ability) {
            case MONITOR -> rights.isMonitor();
            case ADMINISTER -> rights.isAdmin();
            case MONITOR_BROKER -> Refusal.passes(rights::checkBrokerMonitor);
            case ADMINISTER_BROKER -> Refusal.passes(rights::checkBrokerAdmin);
            case SEND ->
                Stream.of(Grant.Kind.TOPIC, Grant.Kind.QUEUE, Grant.Kind.LOG)
                        .anyMatch(kind -> rights.grantsAny(Action.SEND, kind));
            case RECEIVE_TOPICS -> rights.grantsAny(Action.RECEIVE, Grant.Kind.TOPIC);
            case CREATE_QUEUES -> rights.grantsAny(Action.MANAGE, Grant.Kind.QUEUE);
            case CREATE_LOGS -> rights.grantsAny(Action.MANAGE, Grant.Kind.LOG);
            case CREATE_EXCHANGES -> rights.grantsAny(Action.MANAGE, Grant.Kind.EXCHANGE);
        };
    }

    @Override
    public Future<List<Right>> rightsTo(Address address) {
        Future<Optional<QueueDefinition>> found = address instanceof Address.Queue
                ? new ResidentQueues(catalog, shards, session.loop()).find(address.name(), true)
                : Future.succeededFuture(Optional.empty());
        return found.map(queue -> Stream.of(Right.values())
                .filter(right -> Refusal.passes(() -> check(right, address, queue.orElse(null))))
                .toList());
    }

    private void check(Right right, Address address, @Nullable QueueDefinition queue) {
        Action action = right == Right.RECEIVE ? Action.RECEIVE : Action.MANAGE;
        if (right == Right.SEND) {
            session.checkPublish(address);
        } else if (right == Right.PURGE) {
            if (queue == null) {
                throw Refusal.invalid("only a queue that exists can be purged");
            }
            queues.authorizePurge(queue);
        } else if (queue == null || (right == Right.RECEIVE && QueueAccess.isBrowsedByName(queue))) {
            session.rights().check(action, address);
        } else {
            queues.authorize(queue, action);
        }
    }

    @Override
    public boolean mayChangeGroup(String log, String group) {
        return session.rights().allows(Action.RECEIVE, new Address.Log(log))
                && Refusal.passes(() -> groups.checkMayChange(log, group));
    }
}
