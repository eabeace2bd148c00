package io.crossdock.core.broker.log;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.LogStart;
import io.crossdock.api.LogStatus;
import io.crossdock.api.Logs;
import io.crossdock.api.Loop;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.Definitions;
import io.crossdock.core.engine.catalog.LogDefaults;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.LogCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.vertx.core.Future;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Checks a session's permissions on logs, and passes its requests on. */
public record SessionLogs(
        Definitions definitions,
        LogReads reads,
        Destinations destinations,
        SessionGroups groups,
        boolean hasObjectStore,
        ClientSession session)
        implements Logs {
    @Override
    public Future<Boolean> declare(LogSpec spec) {
        return define(spec, false);
    }

    @Override
    public Future<Boolean> define(LogSpec spec) {
        return define(spec, true);
    }

    private Future<Boolean> define(LogSpec spec, boolean replace) {
        return Calls.attempt(() -> {
            Address address = new Address.Log(spec.name());
            if (!replace && definitions.catalog().loan(address) != null && find(spec.name()) != null) {
                // Applications declare what they use, and a borrowed log is there already.
                return describe(spec.name()).map(false);
            }
            session.rights().check(Action.MANAGE, address);
            Settings.parse(spec.settings().values(), LogSettings.all());
            LogDefinition old = definitions.catalog().log(spec.name());
            if (old == null || replace) {
                checkRemote(
                        old == null ? Settings.NONE : old.spec().settings(),
                        spec.settings().over(spec.isStream() ? Settings.NONE : inherited(spec.name())));
            }
            session.access().checkHomeTopic(spec);
            spec.subscriptions().forEach(each -> session.subscriptionChecks().subscription(each));
            session.subscriptionChecks().count(spec.subscriptions().size());
            boolean changes = replace || old == null;
            Future<Boolean> defined = definitions.defineLog(session.loop(), session.owner(), spec, replace);
            return changes ? session.audited("log-defined", spec.name(), defined) : defined;
        });
    }

    private void checkRemote(Settings before, Settings after) {
        if (!hasObjectStore && LogSettings.usesObjectStore(after) && !LogSettings.usesObjectStore(before)) {
            throw Refusal.invalid(
                    "localRetention, localRetentionBytes and remoteStorage need an object store; set objectStore.url");
        } else if (after.get(LogSettings.COMPACTED) && LogSettings.usesObjectStore(before)) {
            throw Refusal.conflict("compacted: segments in the object store cannot be compacted");
        }
    }

    @Override
    public Future<Void> delete(String name) {
        return on(
                name,
                Action.MANAGE,
                log -> session.audited("log-deleted", name, definitions.deleteLog(session.loop(), name))
                        .mapEmpty());
    }

    @Override
    public @Nullable LogSpec find(String name) {
        LogDefinition log = definitions.catalog().log(name);
        return log == null ? null : log.stated();
    }

    @Override
    public List<LogSpec> list() {
        return definitions
                .catalog()
                .visibleLogs()
                .map(LogDefinition::stated)
                .filter(log -> session.rights().sees(new Address.Log(log.name())))
                .sorted(Comparator.comparing(LogSpec::name))
                .toList();
    }

    @Override
    public Future<Void> defineDefaults(String pattern, Settings settings) {
        return Calls.attempt(() -> {
            session.rights().checkAdmin();
            Settings checked = LogSettings.checkDefaults(pattern, settings);
            checkRemote(defaults().getOrDefault(pattern, Settings.NONE), checked);
            Future<Boolean> defined = definitions.defineResource(
                    session.loop(), LogDefaults.KIND, pattern, checked.values().isEmpty() ? null : checked, true);
            return session.audited("log-defaults-defined", pattern, defined).mapEmpty();
        });
    }

    @Override
    public Map<String, Settings> defaults() {
        return definitions.catalog().logDefaults().all();
    }

    @Override
    public Settings inherited(String name) {
        return definitions.catalog().logDefaults().inherited(name);
    }

    @Override
    public Future<LogStatus> describe(String name) {
        return Calls.attempt(() -> {
            Address address = new Address.Log(name);
            if (!session.rights().sees(address)) {
                throw session.rights().forbidden("see " + address);
            }
            LogDefinition log = definitions.catalog().requireLog(name);
            return eachPartition(
                            log, (shard, partition) -> shard.ask(session.loop(), new LogCommand.Measure(partition)))
                    .map(partitions -> new LogStatus(log.spec(), partitions));
        });
    }

    @Override
    public Future<List<Long>> locate(String name, LogStart from) {
        return on(name, Action.RECEIVE, log -> locate(log, from));
    }

    private Future<List<Long>> locate(LogDefinition log, LogStart from) {
        return eachPartition(
                log, (shard, partition) -> shard.ask(session.loop(), new LogCommand.Locate(partition, from)));
    }

    @Override
    public Future<LogPage> read(LogQuery query, int maxRecords) {
        return on(query.log(), Action.RECEIVE, log -> {
            session.limits().query(log, query, 0);
            Loop loop = session.loop();
            var locate = new LogCommand.Locate(new PartitionId(log.id(), query.partition()), query.from());
            return reads.shard(log, query.partition()).ask(loop, locate).compose(offset -> {
                IntFunction<Future<LogPage>> read =
                        memoryBytes -> reads.read(loop, log, query, offset, maxRecords, memoryBytes);
                return LogReads.whenLoaded(
                                loop,
                                offset,
                                () -> !session.isClosed(),
                                () -> session.reads().read(LogCursors.PAGE_MEMORY_BYTES, LogCursors::heapBytes, read))
                        .onSuccess(page -> noteRead(query.log(), page));
            });
        });
    }

    private void noteRead(String log, LogPage page) {
        if (session.spans().isOn()) {
            page.records()
                    .forEach(record -> session.spans()
                            .deliveredRecord(
                                    session::party, log, record.partition(), record.offset(), record.message()));
        }
    }

    @Override
    public Future<Consumer> follow(LogQuery query, boolean create, Receiver receiver) {
        return Calls.attempt(() -> destinations.prepareToRead(session, new Address.Log(query.log()), create))
                .compose(ready -> on(query.log(), Action.RECEIVE, log -> {
                    session.limits().query(log, query, -1);
                    LogQuery.Group group = query.group();
                    if (group != null) {
                        return groups.join(query, group, receiver);
                    }
                    return locate(log, query.from())
                            .map(starts -> session.keep(new LogFollower(reads, session, log, query, starts, receiver)));
                }));
    }

    private <T> Future<List<T>> eachPartition(
            LogDefinition log, BiFunction<ShardHandle, PartitionId, Future<T>> question) {
        return Calls.all(IntStream.range(0, log.partitions())
                .mapToObj(index -> question.apply(reads.shard(log, index), new PartitionId(log.id(), index)))
                .toList());
    }

    private <T> Future<T> on(String name, Action action, Function<LogDefinition, Future<T>> request) {
        return on(session, definitions.catalog(), name, action, request);
    }

    static <T> Future<T> on(
            ClientSession session,
            Catalog catalog,
            String name,
            Action action,
            Function<LogDefinition, Future<T>> request) {
        return Calls.attempt(() -> {
            session.rights().check(action, new Address.Log(name));
            return request.apply(catalog.requireLog(name));
        });
    }
}
