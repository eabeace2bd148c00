package io.crossdock.core.broker.log;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Loop;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.ShardService;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.admin.GroupStatus;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.core.broker.publish.Room;
import io.crossdock.core.broker.session.GroupName;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.shard.QueueCommand;
import io.crossdock.core.engine.shard.ShardCursors;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.shard.StoreCommand;
import io.crossdock.core.engine.transaction.Shards;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs the pumps of the logs whose shards this node owns: one for each home topic, and one for each shared group. A log
 * belongs to the shard of its name. Its pumps, and all changes to them, are on one loop, and those changes take turns. Any
 * loop may call it.
 */
public final class LogPumps {
    private static final Logger LOG = LoggerFactory.getLogger(LogPumps.class);
    public static final String SERVICE = "core/pumps";

    private static final long RETRY_MILLIS = 500;
    private static final String OPTIONS_KEY = "options";

    private static final class OfLog {
        final Map<String, GroupPump> groups = new TreeMap<>();

        /** The queues of the groups whose stored state has not been read yet. */
        final Map<String, QueueDefinition> unread = new TreeMap<>();

        @Nullable
        HomePump home;

        boolean retryDue;
        Future<?> lastChange = Future.succeededFuture();
    }

    private final List<TurnLoop> loops;
    private final Definitions definitions;
    private final Shards shards;
    private final LogPump.Context context;
    private final Room room;
    private final HomePump.Factory homePumps;
    private final Map<Long, OfLog> logs = new ConcurrentHashMap<>();
    private final Set<Integer> owned = ConcurrentHashMap.newKeySet();

    public LogPumps(
            List<TurnLoop> loops,
            Definitions definitions,
            Shards shards,
            LogPump.Context context,
            Room room,
            HomePump.Factory homePumps) {
        this.loops = loops;
        this.definitions = definitions;
        this.shards = shards;
        this.context = context;
        this.room = room;
        this.homePumps = homePumps;
    }

    /** Its start does not wait for the pumps, since a full disk or another shard may delay them. */
    public ShardService newService(int shard) {
        Loop first = loops.get(0);
        return new ShardService() {
            @Override
            public Future<Void> start() {
                owned.add(shard);
                catalog().queues().forEach(queue -> findGroup(first, shard, queue));
                logsOf(shard).forEach(LogPumps.this::logDefined);
                return Futures.done();
            }

            @Override
            public Future<Void> stop() {
                owned.remove(shard);
                return Calls.forEach(logsOf(shard), log -> change(first, log, LogPumps::stop));
            }
        };
    }

    private List<LogDefinition> logsOf(int shard) {
        return catalog()
                .visibleLogs()
                .filter(log -> shardOf(log.name()) == shard)
                .toList();
    }

    int shardOf(String log) {
        return shards.placement().homeOf(log);
    }

    private boolean owns(LogDefinition log) {
        return owned.contains(shardOf(log.name()));
    }

    private void findGroup(Loop from, int shard, QueueDefinition queue) {
        GroupName name = GroupName.of(queue);
        if (name == null || shardOf(name.log()) != shard) {
            return;
        }
        LogDefinition log = catalog().log(name.log());
        watch(
                log == null
                        ? deleteGroup(from, queue)
                        : change(from, log, of -> Future.succeededFuture(of.unread.put(name.group(), queue))));
    }

    /** Starts the log's pumps that do not run yet, and keeps trying while a shard with their cursors cannot be read. */
    public void logDefined(LogDefinition log) {
        if (owns(log)) {
            watch(change(
                    loopOf(log),
                    log,
                    of -> isCurrent(log)
                            ? Future.join(startHome(log, of), readGroups(log, of))
                                    .onFailure(failure -> retryLater(log, of))
                                    .mapEmpty()
                            : Futures.done()));
        }
    }

    /** Every request that fails comes here too, so they share one timer, or an outage would pile them up. */
    private void retryLater(LogDefinition log, OfLog of) {
        if (!of.retryDue) {
            of.retryDue = true;
            loopOf(log).schedule(RETRY_MILLIS, () -> {
                of.retryDue = false;
                logDefined(log);
            });
        }
    }

    private boolean isCurrent(LogDefinition log) {
        LogDefinition now = catalog().log(log.name());
        return owns(log) && now != null && now.id() == log.id();
    }

    private Future<Void> startHome(LogDefinition log, OfLog of) {
        return of.home != null || catalog().loan(new Address.Log(log.name())) != null
                ? Futures.done()
                : homeCursors(log).map(cursors -> {
                    of.home = homePumps.create(loopOf(log), log, cursors);
                    of.home.pump();
                    return null;
                });
    }

    private Future<Void> readGroups(LogDefinition log, OfLog of) {
        return Calls.forEach(List.copyOf(of.unread.keySet()), group -> readGroup(log, of, group));
    }

    private Future<Void> readGroup(LogDefinition log, OfLog of, String group) {
        QueueDefinition queue = of.unread.get(group);
        return queue == null ? Futures.done() : resume(log, of, queue, group);
    }

    /** As {@link #change}, after the group's pump has started if it has one. */
    private <T> Future<T> changeGroup(Loop from, LogDefinition log, String group, Function<OfLog, Future<T>> change) {
        return change(from, log, of -> readGroup(log, of, group).compose(read -> change.apply(of)));
    }

    private Future<Map<String, byte[]>> homeCursors(LogDefinition log) {
        Map<String, byte[]> all = new HashMap<>();
        var read = new StoreCommand.ReadState(ShardCursors.homeGroup(log.id()));
        return Futures.forEach(
                        log.shards().stream().distinct(),
                        shard -> shards.get(shard)
                                .ask(loopOf(log), read)
                                .andThen(got -> all.putAll(got.succeeded() ? got.result() : Map.of())))
                .map(all);
    }

    /** A log that was only borrowed keeps the cursors of its home topic, which are its owner's. */
    public void logDeleted(LogDefinition log, boolean borrowed) {
        if (!owns(log)) {
            return;
        }
        Loop loop = loopOf(log);
        watch(change(
                loop,
                log,
                of -> stop(of).compose(groups -> {
                    logs.remove(log.id());
                    Op forget = new Op.Change(StateChange.clear(ShardCursors.homeGroup(log.id())));
                    log.shards().stream()
                            .filter(shard -> !borrowed)
                            .distinct()
                            .forEach(shard -> shards.get(shard).publish(loop, List.of(forget), outcome -> {}));
                    return Calls.map(groups, queue -> deleteGroup(loop, queue));
                })));
    }

    /** A group's queue can also go by a client's request, or by expiring. */
    public void queueDeleted(QueueDefinition queue) {
        GroupName name = GroupName.of(queue);
        LogDefinition log = name == null ? null : catalog().log(name.log());
        if (name != null && log != null && owns(log)) {
            watch(change(loopOf(log), log, of -> {
                of.unread.remove(name.group(), queue);
                GroupPump pump = of.groups.get(name.group());
                if (pump == null || pump.queue.id() != queue.id()) {
                    return Future.succeededFuture();
                }
                of.groups.remove(name.group());
                return pump.stop().compose(stopped -> forget(loopOf(log), queue));
            }));
        }
    }

    /** Returns whether the group is new. */
    Future<Boolean> declare(Loop from, Owner owner, LogDefinition log, LogQuery query, List<Long> starts) {
        LogQuery.Group group = requireNonNull(query.group());
        String name = LogGroups.queueName(log.name(), group.name());
        Loop loop = loopOf(log);
        return changeGroup(from, log, group.name(), of -> {
                    GroupPump known = of.groups.get(group.name());
                    QueueDefinition queue = catalog().queue(name);
                    if (known != null && queue != null) {
                        GroupOptions.requireAgreement(
                                query, known.query, queue.policy().orderByKey());
                        return Future.succeededFuture(false);
                    }
                    GroupState state = GroupState.ofNew(shards.placement(), name);
                    List<Op> first = new ArrayList<>(List.of(
                            state.clear(),
                            new Op.Change(
                                    StateChange.put(state.name(), OPTIONS_KEY, GroupOptions.encode(log.id(), query)))));
                    first.addAll(state.cursors(starts));
                    QueueSpec spec = QueueSpec.named(name)
                            .withKind(QueueSpec.Kind.SUBSCRIPTION)
                            .withScope(QueueSpec.Scope.LOG_GROUP)
                            .with(QueueSettings.MAX_PRIORITY, 0)
                            .with(QueueSettings.ORDER_BY_KEY, group.orderByKey());
                    return (known == null ? Future.<Void>succeededFuture() : known.stop())
                            .compose(stopped -> state.write(shards, loop, first))
                            .compose(written -> definitions.defineQueue(loop, owner, spec, false))
                            .compose(defined -> resume(log, of, catalog().requireQueue(name), group.name()))
                            .map(true);
                })
                .onFailure(failure -> logDefined(log));
    }

    /** The cursors move first, so that a crash in between repeats records rather than skipping them. */
    Future<Void> rewind(Loop from, LogDefinition log, String group, List<Long> starts) {
        Loop loop = loopOf(log);
        return changeGroup(from, log, group, of -> {
                    GroupPump pump = of.groups.get(group);
                    if (pump == null) {
                        throw Refusal.notFound("the log has no group " + Text.quote(group));
                    }
                    QueueDefinition queue = pump.queue;
                    return pump.stop()
                            .compose(stopped -> pump.state.write(shards, loop, pump.state.cursors(starts)))
                            .compose(written -> new GroupWindow(shards, loop, queue).dropMoved(starts))
                            .eventually(() -> resume(log, of, queue, group))
                            .<Void>mapEmpty();
                })
                .onComplete(ended -> logDefined(log));
    }

    /** Describes the log's shared groups, given the extent of each partition. */
    Future<List<GroupStatus>> list(Loop from, LogDefinition log, List<LogStatus.Partition> partitions) {
        return change(
                from,
                log,
                of -> readGroups(log, of)
                        .compose(read -> Calls.map(
                                of.groups.entrySet(),
                                group -> status(loopOf(log), group.getKey(), group.getValue(), partitions))));
    }

    private Future<GroupStatus> status(Loop loop, String name, GroupPump pump, List<LogStatus.Partition> partitions) {
        ShardHandle shard = shards.get(pump.queue.shard());
        Future<Map<String, byte[]>> cursors = pump.state.read(shards, loop);
        return shard.ask(loop, new QueueCommand.Describe(pump.queue.id()))
                .compose(queue -> cursors.map(stored -> {
                    Map<Integer, Long> next = new TreeMap<>();
                    long lag = queue.messages();
                    for (LogStatus.Partition partition : partitions) {
                        if (pump.query.partition() < 0 || pump.query.partition() == partition.index()) {
                            long offset = ShardCursors.offset(stored, partition.index());
                            next.put(partition.index(), offset);
                            lag += Math.max(0, partition.endOffset() - Math.max(partition.startOffset(), offset));
                        }
                    }
                    return new GroupStatus(name, GroupStatus.SHARED, next, queue.messages(), lag, queue.consumers());
                }));
    }

    /** Stops and forgets the pumps, and returns the queues of their groups. */
    private static Future<List<QueueDefinition>> stop(OfLog of) {
        List<QueueDefinition> queues = new ArrayList<>(of.unread.values());
        of.groups.values().forEach(pump -> queues.add(pump.queue));
        Future<Void> stopped =
                Futures.forEach(Stream.concat(Stream.ofNullable(of.home), of.groups.values().stream()), LogPump::stop);
        of.home = null;
        of.groups.clear();
        of.unread.clear();
        return stopped.map(queues);
    }

    private Future<Void> resume(LogDefinition log, OfLog of, QueueDefinition queue, String group) {
        Loop loop = loopOf(log);
        of.groups.remove(group);
        of.unread.put(group, queue);
        return GroupState.of(shards.placement(), queue).read(shards, loop).compose(state -> {
            of.unread.remove(group);
            LogQuery query = GroupOptions.decode(state.get(OPTIONS_KEY), log);
            if (query == null) {
                // It belonged to an earlier log of this name, whose deletion a crash cut short.
                return deleteGroup(loop, queue);
            }
            GroupPump pump = new GroupPump(context, room, loop, log, queue, query, state);
            of.groups.put(group, pump);
            pump.pump();
            return Future.succeededFuture();
        });
    }

    private Future<Void> deleteGroup(Loop from, QueueDefinition queue) {
        return definitions.deleteQueue(from, queue).compose(deleted -> forget(from, queue));
    }

    private Future<Void> forget(Loop from, QueueDefinition queue) {
        GroupState state = GroupState.of(shards.placement(), queue);
        return state.write(shards, from, List.of(state.clear()));
    }

    private <T> Future<T> change(Loop from, LogDefinition log, Function<OfLog, Future<T>> change) {
        return Calls.ask(from, loopOf(log), () -> {
            OfLog of = logs.computeIfAbsent(log.id(), unused -> new OfLog());
            Future<T> done = of.lastChange.transform(earlier -> Calls.attempt(() -> change.apply(of)));
            of.lastChange = done;
            return done;
        });
    }

    private Loop loopOf(LogDefinition log) {
        return loops.get(log.shards().get(0) % loops.size());
    }

    private static void watch(Future<?> work) {
        work.onFailure(failure -> LOG.debug("A log's pumps did not follow its definition: {}", failure.getMessage()));
    }

    private Catalog catalog() {
        return definitions.catalog();
    }
}
