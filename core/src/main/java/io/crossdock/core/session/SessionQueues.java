package io.crossdock.core.session;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Queues;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.api.Subscription;
import io.crossdock.core.definitions.QueueDefinition;
import io.crossdock.core.loop.Calls;
import io.crossdock.core.security.Action;
import io.crossdock.core.shard.QueueCommand;
import io.crossdock.core.shard.ShardHandle;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Checks a session's permissions on queues, and passes its requests on. */
record SessionQueues(Node node, ClientSession session) implements Queues {
    @Override
    public Future<Boolean> declare(QueueSpec spec) {
        return Calls.attempt(() -> define(spec, false));
    }

    @Override
    public Future<Boolean> define(QueueSpec spec) {
        return Calls.attempt(() -> define(spec, true));
    }

    private Future<Boolean> define(QueueSpec spec, boolean replace) {
        Address address = new Address.Queue(spec.name());
        node.checks.address(address);
        Settings.parse(spec.settings().values(), QueueSettings.all());
        spec.subscriptions().forEach(session::check);
        if (spec.kind() == QueueSpec.Kind.ORDINARY) {
            node.permissions.check(session.user(), Action.MANAGE, address);
        }
        QueueDefinition old = node.catalog.queue(spec.name());
        if (old != null) {
            authorize(old, Action.MANAGE);
        } else if (spec.kind() == QueueSpec.Kind.ORDINARY && spec.name().startsWith(QueueSpec.RESERVED_PREFIX)) {
            throw Refusal.invalid("queue names that start with " + QueueSpec.RESERVED_PREFIX + " are the broker's own");
        }
        if (spec.kind() != QueueSpec.Kind.TEMPORARY) {
            return node.definitions.defineQueue(session.loop(), session.owner(), spec, replace);
        }
        return session.temporaryQueues().define(spec, replace);
    }

    @Override
    public Future<Void> configure(String name, Settings changes) {
        return on(
                name,
                Action.MANAGE,
                queue -> node.definitions
                        .configureQueue(session.loop(), queue, Settings.parse(changes.values(), QueueSettings.all()))
                        .mapEmpty());
    }

    @Override
    public Future<Void> delete(String name) {
        return on(
                name,
                Action.MANAGE,
                queue -> node.definitions
                        .deleteQueue(session.loop(), queue)
                        .andThen(deleted -> session.temporaryQueues().forget(name))
                        .mapEmpty());
    }

    @Override
    public @Nullable QueueSpec find(String name) {
        QueueDefinition queue = node.catalog.queue(name);
        return queue == null ? null : queue.spec();
    }

    @Override
    public List<QueueSpec> list() {
        return node.catalog.queues().stream()
                .map(QueueDefinition::spec)
                .sorted(Comparator.comparing(QueueSpec::name))
                .toList();
    }

    @Override
    public Runnable watch(Predicate<String> names, Watcher watcher) {
        QueueWatch watch = session.keep(new QueueWatch(node.catalog, session, names, watcher));
        node.catalog.watchers().add(watch);
        return watch::release;
    }

    @Override
    public Future<QueueStatus> describe(String name) {
        return Calls.attempt(() -> {
            QueueDefinition queue = node.catalog.requireQueue(name);
            return shard(queue).ask(session.loop(), new QueueCommand.Describe(queue.id()));
        });
    }

    @Override
    public Future<Boolean> subscribe(String name, Subscription subscription, boolean withRetained) {
        return on(name, Action.MANAGE, queue -> {
            session.check(subscription);
            if (!withRetained) {
                return node.definitions.subscribe(session.loop(), queue, subscription);
            }
            long replayId = node.newId();
            ShardHandle shard = shard(queue);
            return shard.ask(session.loop(), new QueueCommand.BeginReplay(queue.id(), replayId))
                    .compose(begun -> node.definitions.subscribe(session.loop(), queue, subscription))
                    .compose(isNew -> RetainedReplay.run(
                                    node,
                                    session.loop(),
                                    subscription,
                                    page -> shard.ask(
                                                    session.loop(), new QueueCommand.Replay(queue.id(), replayId, page))
                                            .map(true))
                            .map(isNew))
                    .andThen(done -> shard.tell(session.loop(), new QueueCommand.EndReplay(queue.id(), replayId)));
        });
    }

    @Override
    public Future<Boolean> unsubscribe(String name, String subscriptionId) {
        return on(name, Action.MANAGE, queue -> node.definitions.unsubscribe(session.loop(), queue, subscriptionId));
    }

    @Override
    public Future<Consumer> consume(String name, ConsumerOptions options, Receiver receiver) {
        return Calls.attempt(() -> {
            node.checks.selector(options.selector());
            return session.prepareToRead(new Address.Queue(name), options.create())
                    .compose(ready -> on(name, Action.RECEIVE, queue -> {
                        if (options.mode() == ConsumerOptions.Mode.BROWSE) {
                            return Future.succeededFuture(session.keep(
                                    new QueueBrowser(session, shard(queue), queue.id(), options.selector(), receiver)));
                        }
                        return new QueueConsumer(node, session, queue, receiver).attach(options);
                    }));
        });
    }

    @Override
    public Future<Void> settle(String name, String receipt, Settlement settlement) {
        return on(
                name,
                Action.RECEIVE,
                queue -> LeasedDelivery.settle(session, shard(queue), queue, receipt, settlement));
    }

    @Override
    public Future<List<QueuedMessage>> browse(String name, long afterId, int maxMessages, @Nullable String selector) {
        return Calls.attempt(() -> {
            QueueDefinition queue = node.catalog.requireQueue(name);
            node.permissions.check(session.user(), Action.RECEIVE, new Address.Queue(name));
            checkSource(queue);
            node.checks.selector(selector);
            return shard(queue)
                    .ask(session.loop(), new QueueCommand.Browse(queue.id(), afterId, maxMessages, selector));
        });
    }

    @Override
    public Future<Long> purge(String name) {
        return on(name, Action.MANAGE, queue -> shard(queue).ask(session.loop(), new QueueCommand.Purge(queue.id())));
    }

    @Override
    public Future<Long> redrive(String name, long maxMessages) {
        return on(
                name,
                Action.MANAGE,
                queue -> shard(queue)
                        .ask(session.loop(), new QueueCommand.Redrive(queue.id(), maxMessages, session.owner())));
    }

    @Override
    public Future<Void> defineDefaults(String pattern, Settings settings) {
        return Calls.attempt(() -> {
            Address names = new Address.Queue(pattern);
            node.checks.address(names);
            node.permissions.check(session.user(), Action.MANAGE, names);
            return node.definitions.defineDefaults(
                    session.loop(), pattern, Settings.parse(settings.values(), QueueSettings.all()));
        });
    }

    @Override
    public Map<String, Settings> defaults() {
        return node.catalog.defaults();
    }

    private <T> Future<T> on(String name, Action action, Function<QueueDefinition, Future<T>> request) {
        return Calls.attempt(() -> {
            QueueDefinition queue = node.catalog.requireQueue(name);
            authorize(queue, action);
            return request.apply(queue);
        });
    }

    private void authorize(QueueDefinition queue, Action action) {
        switch (queue.spec().kind()) {
            case ORDINARY -> node.permissions.check(session.user(), action, new Address.Queue(queue.name()));
            case TEMPORARY -> session.temporaryQueues().checkOwned(queue.name());
            case SUBSCRIPTION -> {
                if (action == Action.RECEIVE) {
                    checkSource(queue);
                }
            }
        }
    }

    /** A queue that the broker fills for a reader needs the right to what it is filled from. */
    private void checkSource(QueueDefinition queue) {
        if (queue.spec().kind() == QueueSpec.Kind.SUBSCRIPTION) {
            queue.spec()
                    .subscriptions()
                    .forEach(subscription -> node.permissions.checkSubscribe(session.user(), subscription.filter()));
            GroupName group = GroupName.of(queue);
            if (group != null) {
                node.permissions.check(session.user(), Action.RECEIVE, new Address.Log(group.log()));
            }
        }
    }

    private ShardHandle shard(QueueDefinition queue) {
        return node.shard(queue.shard());
    }
}
