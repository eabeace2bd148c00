package io.crossdock.core.broker.consume;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.ConsumerOptions;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.MessageId;
import io.crossdock.api.Moved;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.QueueStatus;
import io.crossdock.api.QueuedMessage;
import io.crossdock.api.Queues;
import io.crossdock.api.Reason;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Settlement;
import io.crossdock.api.StateChange;
import io.crossdock.api.Subscription;
import io.crossdock.api.Text;
import io.crossdock.api.TypedNames;
import io.crossdock.core.broker.bridge.Jobs;
import io.crossdock.core.broker.schema.Schemas;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.session.Access;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.broker.session.NewNames;
import io.crossdock.core.broker.session.Peers;
import io.crossdock.core.broker.session.SessionState;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.catalog.Share;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.selector.Selector;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.ResidentCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks a session's permissions on queues, and passes its requests on. */
public record SessionQueues(
        Definitions definitions,
        Shards shards,
        Destinations destinations,
        RetainedReplay retained,
        Schemas schemas,
        Jobs jobs,
        Peers peers,
        QueueAccess access,
        ClientSession session)
        implements Queues {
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
        session.limits().address(address);
        if (!replace
                && spec.kind() == QueueSpec.Kind.ORDINARY
                && catalog().loan(address) != null
                && catalog().exists(address)) {
            // Applications declare what they use, and a borrowed queue is there already.
            return describe(spec.name()).map(false);
        }
        Settings.parse(spec.settings().values(), QueueSettings.all());
        spec.subscriptions().forEach(each -> session.subscriptionChecks().subscription(each));
        spec.subscriptions().forEach(each -> access.checkShareable(spec.scope(), each.filter()));
        session.subscriptionChecks().count(spec.subscriptions().size());
        session.access().checkDeadLetters(spec, spec.settings());
        if (session.access().goesByName(spec)
                || (spec.kind() == QueueSpec.Kind.TEMPORARY && !Access.isGenerated(spec))) {
            session.rights().check(Action.MANAGE, address);
        }
        return residents().find(spec.name(), false).compose(old -> define(spec, replace, old.orElse(null)));
    }

    private Future<Boolean> define(QueueSpec spec, boolean replace, @Nullable QueueDefinition old) {
        if (old != null) {
            // Each member of a shared subscription declares it, which changes nothing.
            access.authorize(old, !replace && Access.isShared(old) ? Action.RECEIVE : Action.MANAGE);
        } else if (spec.kind() == QueueSpec.Kind.ORDINARY && spec.name().startsWith(QueueSpec.RESERVED_PREFIX)) {
            throw Refusal.invalid("queue names that start with " + QueueSpec.RESERVED_PREFIX + " are the broker's own");
        }
        NewNames names = new NewNames(catalog());
        if (old == null) {
            names.checkDefined(spec);
        }
        names.checkDeadLetterQueue(spec.settings());
        if (old == null ? spec.scope().isResident() : old.isResident()) {
            return defineResident(spec, replace, old);
        } else if (spec.kind() != QueueSpec.Kind.TEMPORARY) {
            Future<Boolean> defined = definitions.defineQueue(session.loop(), session.owner(), spec, replace);
            return spec.kind() == QueueSpec.Kind.ORDINARY && (old == null || replace)
                    ? session.audited("queue-defined", spec.name(), defined)
                    : defined;
        }
        return session.temporaryQueues().define(spec, replace);
    }

    @Override
    public Future<Boolean> beginSession(QueueSpec spec, List<StateChange> state) {
        if (spec.scope() != QueueSpec.Scope.SESSION
                || spec.kind() != QueueSpec.Kind.SUBSCRIPTION
                || !spec.name().startsWith(QueueSpec.RESERVED_PREFIX)
                || !spec.subscriptions().isEmpty()
                || !state.stream().allMatch(change -> change.group().equals(spec.name()))) {
            throw new IllegalArgumentException("it is not a new session's queue with its own state");
        }
        if (catalog().queue(spec.name()) != null || definitions.isLimited(session.owner())) {
            return Future.succeededFuture(false);
        }
        List<StateChange> stored = state.stream()
                .map(change -> SessionState.stored(SessionState.scoped(session.client(), change), shards.placement()))
                .toList();
        return Calls.attempt(() -> {
                    checkUnbound(spec);
                    return residents().begin(session.owner(), spec, stored);
                })
                .map(made -> {
                    session.ownQueue = made.orElse(null);
                    return true;
                })
                .recover(failure -> Refusal.from(failure).reason() == Reason.UNAVAILABLE
                        ? Future.failedFuture(failure)
                        : Future.succeededFuture(false));
    }

    /** The checks of a new resident queue that has no subscriptions. */
    private void checkUnbound(QueueSpec spec) {
        session.limits().address(new Address.Queue(spec.name()));
        Settings.parse(spec.settings().values(), QueueSettings.all());
        session.access().checkDeadLetters(spec, spec.settings());
        new NewNames(catalog()).checkDeadLetterQueue(spec.settings());
    }

    @Override
    public Future<String> generate(QueueSpec wanted, UUID random) {
        return Calls.attempt(() -> {
            if (!Access.isGenerated(wanted)
                    || wanted.scope() == QueueSpec.Scope.TEMPORARY_TOPIC
                    || !wanted.subscriptions().isEmpty()) {
                throw new IllegalArgumentException("only a temporary queue without subscriptions is generated");
            }
            session.requireOpen();
            QueueSpec spec = wanted.withName(residents().generateName(wanted.name(), random, peers.incarnation()));
            checkUnbound(spec);
            long id = destinations.generated().idOf(spec.name());
            return session.temporaryQueues()
                    .keep(spec.name(), createResident(spec), () -> residents().delete(shardOf(spec.name()), id));
        });
    }

    private Future<Boolean> createResident(QueueSpec spec) {
        Owner owner = session.owner();
        return definitions.admitResident(
                session.loop(), owner, loop -> new ResidentQueues(catalog(), shards, loop).create(owner, spec));
    }

    private Future<Boolean> defineResident(QueueSpec spec, boolean replace, @Nullable QueueDefinition old) {
        if (old != null && !replace) {
            return Future.succeededFuture(false);
        } else if (!spec.scope().isResident()
                || spec.kind() != QueueSpec.Kind.SUBSCRIPTION
                || !spec.name().startsWith(QueueSpec.RESERVED_PREFIX)) {
            throw Refusal.conflict("the queue " + Text.quote(spec.name()) + " is of another kind");
        }
        return old != null ? residents().redefine(old, session.owner(), spec, Settings.NONE) : createResident(spec);
    }

    @Override
    public Future<Void> configure(String name, Settings changes) {
        return on(name, Action.MANAGE, queue -> {
            Settings checked = Settings.parse(changes.values(), QueueSettings.all());
            session.access().checkDeadLetters(queue.spec(), checked);
            new NewNames(catalog()).checkDeadLetterQueue(checked);
            // Dead letters are sent as the queue's owner, whose rights may be wider than this session's.
            if (checked.has(QueueSettings.DEAD_LETTER_EXCHANGE) || checked.has(QueueSettings.DEAD_LETTER_KEY)) {
                access.checkForwards(queue);
            }
            Future<Boolean> changed = queue.isResident()
                    ? residents().redefine(queue, null, null, checked)
                    : definitions.configureQueue(session.loop(), queue, checked);
            return (checked.values().isEmpty() ? changed : audited("queue-configured", queue, changed)).mapEmpty();
        });
    }

    @Override
    public Future<Void> delete(String name) {
        return with(name, false, queue -> {
            return isAbandoned(queue).compose(abandoned -> {
                access.authorize(queue, abandoned ? Action.RECEIVE : Action.MANAGE);
                jobs.checkDeletable(queue.spec());
                session.ownQueue = null;
                Future<Boolean> deleted = queue.isResident()
                        ? residents().delete(queue.shard(), queue.id()).map(true)
                        : definitions.deleteQueue(session.loop(), queue);
                return (abandoned ? deleted : audited("queue-deleted", queue, deleted))
                        .andThen(done -> session.temporaryQueues().forget(name))
                        .mapEmpty();
            });
        });
    }

    @Override
    public Future<Void> deleteIfOrphaned(String name) {
        QueueDefinition queue = catalog().queue(name);
        if (queue == null || queue.spec().kind() != QueueSpec.Kind.TEMPORARY) {
            return Futures.done();
        }
        return peers.isLive(session.loop(), queue.owner().incarnation())
                .compose(live -> live
                        ? Futures.done()
                        : Futures.unless(
                                Reason.NOT_FOUND,
                                definitions.deleteQueue(session.loop(), queue).mapEmpty(),
                                Futures::done));
    }

    /** A shared subscription that is not durable ends with its last consumer, whoever that is. */
    private Future<Boolean> isAbandoned(QueueDefinition queue) {
        return queue.scope() == QueueSpec.Scope.SHARED_TRANSIENT
                ? ask(queue, new QueueCommand.Describe(queue.id())).map(status -> status.consumers() == 0)
                : Future.succeededFuture(false);
    }

    @Override
    public Future<Void> setAside(String name) {
        return on(name, Action.MANAGE, queue -> {
            session.rights().checkAdmin();
            if (queue.spec().kind() != QueueSpec.Kind.SUBSCRIPTION) {
                throw Refusal.invalid("the queue " + Text.quote(name) + " is no subscription's");
            }
            return destinations.setAside(session.loop(), queue, 0);
        });
    }

    @Override
    public @Nullable QueueSpec find(String name) {
        QueueDefinition queue = catalog().queue(name);
        if (queue == null && destinations.generated().mayExist(name)) {
            return QueueSpec.named(name).withKind(QueueSpec.Kind.TEMPORARY).withScope(QueueSpec.Scope.GENERATED);
        }
        return queue == null ? null : queue.spec();
    }

    @Override
    public Future<Optional<QueueSpec>> lookUp(String name) {
        return residents().find(name, true).map(found -> found.map(QueueDefinition::spec));
    }

    @Override
    public Future<List<String>> search(String after, String part, int limit) {
        String wanted = part.toLowerCase(Locale.ROOT);
        return residents()
                .search(after, wanted, limit, access::sees)
                .map(resident -> Stream.concat(
                                resident.stream(),
                                catalog()
                                        .visibleQueues()
                                        .filter(queue -> queue.name().compareTo(after) > 0
                                                && queue.name()
                                                        .toLowerCase(Locale.ROOT)
                                                        .contains(wanted))
                                        .filter(access::sees)
                                        .map(QueueDefinition::name))
                        .sorted()
                        .distinct()
                        .limit(limit)
                        .toList());
    }

    @Override
    public List<QueueSpec> list() {
        return catalog()
                .visibleQueues()
                .filter(access::sees)
                .map(QueueDefinition::spec)
                .sorted(Comparator.comparing(QueueSpec::name))
                .toList();
    }

    @Override
    public Runnable watch(Predicate<String> names, Watcher watcher) {
        QueueWatch watch = session.keep(new QueueWatch(catalog(), session, names, watcher));
        catalog().watchers().add(watch);
        return watch::release;
    }

    @Override
    public Future<QueueStatus> describe(String name) {
        return with(name, false, queue -> {
            if (!access.sees(queue)) {
                throw session.rights().forbidden("see the queue " + Text.quote(name));
            }
            Future<QueueStatus> status = ask(queue, new QueueCommand.Describe(queue.id()));
            return loan(queue) == null ? status : status.map(found -> found.withSpec(queue.spec()));
        });
    }

    @Override
    public Future<Boolean> subscribe(String name, Subscription subscription, boolean withRetained) {
        return onOwn(name, Action.MANAGE, queue -> {
            if (ResidentIds.isGenerated(queue.id())) {
                throw Refusal.invalid("the queue " + Text.quote(name) + " takes only what is sent to its name");
            }
            session.subscriptionChecks().subscription(subscription);
            access.checkShareable(queue.scope(), subscription.filter());
            long others = queue.spec().subscriptions().stream()
                    .filter(other -> !other.id().equals(subscription.id()))
                    .count();
            session.subscriptionChecks().count(others + 1);
            if (access.needsNewOwner(queue, List.of(subscription))) {
                return adopt(queue).compose(adopted -> subscribe(name, subscription, withRetained));
            }
            if (!withRetained) {
                return store(queue, subscription);
            }
            long replayId = session.newId();
            long laidOut = shards.placement().layout().version();

            Function<List<Message>, Future<Boolean>> enqueue =
                    page -> ask(queue, new QueueCommand.Replay(queue.id(), replayId, page))
                            .map(true);
            Future<?> begun = ask(queue, new QueueCommand.BeginReplay(queue.id(), replayId));
            // A resident queue's subscription goes to the same shard, and so comes second without waiting.
            return (queue.isResident()
                            ? store(queue, subscription).compose(begun::map)
                            : begun.compose(done -> store(queue, subscription)))
                    .compose(isNew -> retained.run(
                                    session.loop(), subscription, List.of(session.owner(), queue.owner()), enqueue)
                            .map(isNew))
                    .andThen(
                            done -> shard(queue).tell(session.loop(), new QueueCommand.EndReplay(queue.id(), replayId)))
                    // A replay does not outlast a move of its queue.
                    .recover(failure -> Refusal.from(failure).reason() == Reason.UNAVAILABLE
                                    && shards.placement().layout().version() != laidOut
                            ? subscribe(name, subscription, true)
                            : Future.failedFuture(failure));
        });
    }

    /** Only its shard knows how many subscriptions a resident queue has. */
    private Future<Boolean> store(QueueDefinition queue, Subscription subscription) {
        if (!queue.isResident()) {
            return definitions.subscribe(session.loop(), queue, subscription);
        }
        long limit = session.subscriptionChecks().limit();
        return residents()
                .change(queue.shard(), new ResidentCommand.Subscribe(queue.id(), subscription, limit))
                .compose(result -> {
                    if (result == ResidentCommand.Result.OVER_LIMIT) {
                        session.subscriptionChecks().count(limit + 1);
                        // The limit has been raised meanwhile.
                        return store(queue, subscription);
                    }
                    return Future.succeededFuture(result == ResidentCommand.Result.ADDED);
                });
    }

    @Override
    public Future<Boolean> unsubscribe(String name, String subscriptionId) {
        return onOwn(name, Action.MANAGE, queue -> {
            Future<Boolean> changed = queue.isResident()
                    ? ask(queue, new ResidentCommand.Unsubscribe(queue.id(), subscriptionId))
                    : definitions.unsubscribe(session.loop(), queue, subscriptionId);
            return queue.spec().kind() == QueueSpec.Kind.ORDINARY
                    ? audited("queue-unsubscribed", queue, changed)
                    : changed;
        });
    }

    @Override
    public Future<Consumer> consume(String name, ConsumerOptions options, Receiver receiver) {
        return Calls.attempt(() -> {
            session.limits().selector(options.selector());
            // A reserved name is never created by use, and may be a resident queue's.
            boolean create = options.create() && !Destinations.isReserved(name);
            return destinations
                    .prepareToRead(session, new Address.Queue(name), create)
                    .compose(ready -> onOwn(name, Action.RECEIVE, queue -> {
                        if (options.mode() != ConsumerOptions.Mode.BROWSE
                                && queue.spec().kind() == QueueSpec.Kind.SUBSCRIPTION
                                && access.needsNewOwner(queue, queue.spec().subscriptions())) {
                            return adopt(queue).compose(adopted -> consume(name, options, receiver));
                        }
                        if (loan(queue) == null) {
                            return attach(queue, options, receiver);
                        }
                        BorrowedReceiver borrower = new BorrowedReceiver(catalog(), queue, receiver);
                        return attach(queue, options, borrower).andThen(done -> borrower.attached(done.result()));
                    }));
        });
    }

    private Future<Consumer> attach(QueueDefinition queue, ConsumerOptions options, Receiver receiver) {
        return options.mode() == ConsumerOptions.Mode.BROWSE
                ? Future.succeededFuture(
                        session.keep(new QueueBrowser(session, shard(queue), queue.id(), options.selector(), receiver)))
                : new QueueConsumer(shards, session, queue, receiver).attach(options);
    }

    private @Nullable Share loan(QueueDefinition queue) {
        return catalog().loan(new Address.Queue(queue.name()));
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
        return with(name, true, queue -> {
            if (QueueAccess.isBrowsedByName(queue)) {
                session.rights().check(Action.RECEIVE, new Address.Queue(name));
            } else {
                access.authorize(queue, Action.RECEIVE);
            }
            session.limits().selector(selector);
            Share loan = loan(queue);
            return page(queue, afterId, maxMessages, selector, QueueBrowser::heapBytes)
                    .map(page -> loan == null
                            ? page
                            : page.stream()
                                    .map(each -> each.withMessage(BorrowedReceiver.seen(each.message(), loan)))
                                    .toList());
        });
    }

    @Override
    public Future<List<QueuedMessage>> browse(
            String name, MessageId after, int maxMessages, @Nullable String selector) {
        return browse(name, after.position(), maxMessages, selector)
                .compose(page -> (page.isEmpty()
                                ? residents().require(name, false).map(QueueDefinition::id)
                                : Future.succeededFuture(page.get(0).queueId()))
                        .map(queueId -> {
                            after.positionIn(queueId);
                            return page;
                        }));
    }

    @Override
    public Predicate<QueuedMessage> selecting(@Nullable String text) {
        session.limits().selector(text);
        Selector selector = Selector.parseStored(text);
        return each -> selector == null || selector.matches(each.message(), each.failures());
    }

    private Future<List<QueuedMessage>> page(
            QueueDefinition queue,
            long afterId,
            int maxMessages,
            @Nullable String selector,
            ToLongFunction<List<QueuedMessage>> keptBytes) {
        IntFunction<Future<List<QueuedMessage>>> read = memoryBytes ->
                ask(queue, new QueueCommand.Browse(queue.id(), afterId, maxMessages, selector, memoryBytes));
        return session.reads().read(QueueBrowser.PAGE_MEMORY_BYTES, keptBytes, read);
    }

    private static Set<Long> positions(Set<MessageId> ids, QueueDefinition queue) {
        return ids.stream().map(id -> id.positionIn(queue.id())).collect(Collectors.toCollection(TreeSet::new));
    }

    @Override
    public Future<Long> purge(String name) {
        return with(name, false, queue -> {
            access.authorizePurge(queue);
            return audited("queue-purged", queue, ask(queue, new QueueCommand.Purge(queue.id())));
        });
    }

    @Override
    public Future<Long> remove(String name, Set<MessageId> ids) {
        return manage(
                name, "messages-deleted", queue -> new QueueCommand.RemoveChosen(queue.id(), positions(ids, queue)));
    }

    @Override
    public Future<Long> move(String name, Set<MessageId> picked, String target) {
        return moveEach(name, picked, target).map(Moved::orThrow);
    }

    @Override
    public Future<Moved> moveEach(String name, Set<MessageId> picked, String target) {
        return on(name, Action.RECEIVE, queue -> {
            access.authorize(queue, Action.MANAGE);
            new NewNames(catalog()).checkOwn(target);
            Route route = Route.toQueue(catalog().requireQueue(target));
            session.checkPublish(new Address.Queue(target));
            Set<Long> ids = positions(picked, queue);
            var move = new QueueCommand.MoveChosen(queue.id(), ids, target, session.owner());
            return checkSchemas(queue, ids.iterator(), route)
                    .compose(passed -> audited("messages-moved", queue, ask(queue, move)));
        });
    }

    /** A move must not carry a message past the target's schema. */
    private Future<Void> checkSchemas(QueueDefinition source, Iterator<Long> ids, Route target) {
        return Calls.repeat(() -> {
            if (!schemas.any() || !ids.hasNext()) {
                return Future.succeededFuture(false);
            }
            long id = ids.next();
            return page(source, id - 1, 1, null, checked -> 0).compose(page -> {
                List<Message> found = page.stream()
                        .filter(each -> each.id() == id)
                        .map(QueuedMessage::message)
                        .toList();
                return schemas.prejudge(session.loop(), found, any -> target).map(judged -> {
                    long nowMillis = session.loop().nowMillis();
                    for (Message message : found) {
                        if (!schemas.screen(message, target, true, nowMillis)
                                .deadLetters()
                                .isEmpty()) {
                            throw Refusal.invalid("the message " + id + " fails a schema, so nothing was moved");
                        }
                    }
                    return true;
                });
            });
        });
    }

    @Override
    public Future<Long> redrive(String name, long maxMessages) {
        return redriveEach(name, null, maxMessages).map(Moved::orThrow);
    }

    @Override
    public Future<Moved> redriveEach(String name, @Nullable Set<MessageId> ids, long maxMessages) {
        return manage(
                name,
                "queue-redriven",
                queue -> new QueueCommand.Redrive(
                        queue.id(), maxMessages, session.owner(), ids == null ? null : positions(ids, queue)));
    }

    @Override
    public Future<Void> defineDefaults(String pattern, Settings settings) {
        return Calls.attempt(() -> {
            Address names = new Address.Queue(pattern);
            session.limits().address(names);
            session.rights().check(Action.MANAGE, names);
            // Defaults reach the queues of other owners, which then dead-letter with no further check.
            session.rights().checkAdmin();
            if (!settings.values().isEmpty()) {
                TypedNames.checkQueue(pattern);
                new NewNames(catalog()).checkDeadLetterQueue(settings);
            }
            Settings checked = Settings.parse(settings.values(), QueueSettings.all());
            Future<Void> defined = definitions.defineDefaults(session.loop(), pattern, checked);
            return session.audited("queue-defaults-defined", pattern, defined);
        });
    }

    @Override
    public Map<String, Settings> defaults() {
        return catalog().defaults();
    }

    @Override
    public Settings inherited(String name) {
        return catalog().inherited(name);
    }

    /** The right to receive depends on a queue's subscriptions. */
    private <T> Future<T> on(String name, Action action, Function<QueueDefinition, Future<T>> request) {
        return with(name, action == Action.RECEIVE, queue -> {
            access.authorize(queue, action);
            return request.apply(queue);
        });
    }

    /** As {@link #on}, but the queue of the client's own session is not looked up each time. */
    private <T> Future<T> onOwn(String name, Action action, Function<QueueDefinition, Future<T>> request) {
        QueueDefinition own = session.ownQueue;
        if (own == null || !own.name().equals(name)) {
            return on(name, action, request);
        }
        return Calls.attempt(() -> {
                    access.authorize(own, action);
                    return request.apply(own);
                })
                .onFailure(maybeGone -> session.ownQueue = null);
    }

    private <T> Future<T> with(String name, boolean withSubscriptions, Function<QueueDefinition, Future<T>> request) {
        return Calls.attempt(() -> residents().require(name, withSubscriptions))
                .compose(queue -> Calls.attempt(() -> request.apply(queue)));
    }

    private ResidentQueues residents() {
        return new ResidentQueues(catalog(), shards, session.loop());
    }

    private Future<Boolean> adopt(QueueDefinition queue) {
        session.ownQueue = null;
        return queue.isResident()
                ? residents().redefine(queue, session.owner(), null, Settings.NONE)
                : definitions.handOver(session.loop(), queue, session.owner());
    }

    private <T> Future<T> audited(String event, QueueDefinition queue, Future<T> change) {
        return queue.spec().kind() != QueueSpec.Kind.TEMPORARY ? session.audited(event, queue.name(), change) : change;
    }

    private <T> Future<T> ask(QueueDefinition queue, Command<T> command) {
        return shard(queue).ask(session.loop(), command);
    }

    private <T> Future<T> manage(String name, String event, Function<QueueDefinition, Command<T>> command) {
        return on(name, Action.MANAGE, queue -> audited(event, queue, ask(queue, command.apply(queue))));
    }

    private ShardHandle shard(QueueDefinition queue) {
        return shards.get(queue.shard());
    }

    @Override
    public int shardOf(String name) {
        QueueDefinition queue = catalog().queue(name);
        return queue == null ? shards.placement().of(name) : queue.shard();
    }

    private Catalog catalog() {
        return definitions.catalog();
    }
}
