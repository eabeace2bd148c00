package io.crossdock.core.broker.log;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.LogRecord;
import io.crossdock.api.LogSettings;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.admin.TraceEvent;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.api.log.Partitions.Appended;
import io.crossdock.api.log.Partitions.Bounds;
import io.crossdock.api.log.Partitions.Demand;
import io.crossdock.api.log.Partitions.Marker;
import io.crossdock.api.log.Partitions.Position;
import io.crossdock.api.log.Partitions.Slice;
import io.crossdock.api.log.Partitions.TimedOffset;
import io.crossdock.api.log.Partitions.Verdict;
import io.crossdock.core.broker.publish.Publisher;
import io.crossdock.core.broker.publish.Step;
import io.crossdock.core.broker.schema.SchemaRule;
import io.crossdock.core.broker.security.Action;
import io.crossdock.core.broker.session.ClientSession;
import io.crossdock.core.broker.session.Destinations;
import io.crossdock.core.broker.session.Peers;
import io.crossdock.core.broker.session.SessionState;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.log.BatchCheck;
import io.crossdock.core.engine.log.batch.BatchBuilder;
import io.crossdock.core.engine.log.store.PartitionId;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.Command;
import io.crossdock.core.engine.shard.LogCommand;
import io.crossdock.core.engine.shard.ShardHandle;
import io.crossdock.core.engine.trace.Spot;
import io.crossdock.core.engine.trace.Watch;
import io.crossdock.core.engine.transaction.Shards;
import io.crossdock.core.engine.transaction.Work;
import io.crossdock.core.engine.write.Op;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Checks a session's permissions on stored batches, and passes its requests to the shards. */
public final class SessionPartitions implements Partitions {
    private final Catalog catalog;
    private final Shards shards;
    private final Destinations destinations;
    private final BatchChecks checks;
    private final Peers peers;
    private final Watch watch;
    private final ClientSession session;
    private final Publisher publisher;
    private @Nullable Settings checkedSettings;
    private @Nullable BatchCheck check;

    public SessionPartitions(
            Catalog catalog,
            Shards shards,
            Destinations destinations,
            BatchChecks checks,
            Peers peers,
            Watch watch,
            ClientSession session,
            Publisher publisher) {
        this.catalog = catalog;
        this.shards = shards;
        this.destinations = destinations;
        this.checks = checks;
        this.peers = peers;
        this.watch = watch;
        this.session = session;
        this.publisher = publisher;
    }

    @Override
    public @Nullable LogRef find(String name) {
        LogDefinition log = catalog.log(name);
        return log == null ? null : ref(log);
    }

    @Override
    public @Nullable LogRef find(long id) {
        return catalog.visibleLogs()
                .filter(log -> log.id() == id)
                .findAny()
                .map(SessionPartitions::ref)
                .orElse(null);
    }

    private static LogRef ref(LogDefinition log) {
        return new LogRef(log.id(), log.spec(), log.partitions());
    }

    @Override
    public Future<LogRef> ensure(String name) {
        return Calls.attempt(() -> {
                    Address.Log address = new Address.Log(name);
                    if (!session.rights().allows(Action.SEND, address)) {
                        session.rights().check(Action.RECEIVE, address);
                    }
                    return destinations.ensure(session, address);
                })
                .map(ready -> ref(catalog.requireLog(name)));
    }

    @Override
    public int leader(LogRef ref, int partition) {
        return peers.leaderOf(shard(ref, partition));
    }

    @Override
    public int shard(LogRef ref, int partition) {
        LogDefinition log = catalog.log(ref.name());
        return log == null ? 0 : log.shards().get(partition % log.partitions());
    }

    @Override
    public void checkRead(LogRef log) {
        permit(Action.RECEIVE, log);
    }

    @Override
    public void checkSee(String name) {
        if (Address.Log.isLegal(name) && !session.rights().sees(new Address.Log(name))) {
            throw session.rights().forbidden("see " + new Address.Log(name));
        }
    }

    private void permit(Action action, LogRef log) {
        session.rights().check(action, new Address.Log(log.name()));
    }

    /** Throws unless the partition exists and the user may do this there. */
    int shardOf(Action action, LogRef ref, int partition) {
        permit(action, ref);
        LogDefinition log = catalog.log(ref.name());
        if (log == null || log.id() != ref.id() || partition < 0 || partition >= log.partitions()) {
            throw Refusal.notFound("the log " + Text.quote(ref.name()) + " has no partition " + partition);
        }
        return log.shards().get(partition);
    }

    private <T> Future<T> on(
            Action action, LogRef log, int partition, BiFunction<ShardHandle, PartitionId, Future<T>> request) {
        return Calls.attempt(
                () -> request.apply(shards.get(shardOf(action, log, partition)), new PartitionId(log.id(), partition)));
    }

    private <T> Future<T> read(LogRef log, int partition, Function<PartitionId, Command<T>> command) {
        return on(Action.RECEIVE, log, partition, (shard, id) -> shard.ask(session.loop(), command.apply(id)));
    }

    @Override
    public Future<Appended> append(LogRef log, int partition, byte[] batch) {
        return submit(log, partition, batch, id -> {
            checkFor(log).policy().checkWritable();
            return new LogCommand.Append(id, batch);
        });
    }

    @Override
    public Future<Appended> copy(LogRef log, int partition, Stretch stretch, byte[] batch) {
        return submit(log, partition, batch, id -> {
            session.rights().checkAdmin();
            return new LogCommand.Copy(id, stretch, batch);
        });
    }

    private Future<Appended> submit(
            LogRef log, int partition, byte[] batch, Function<PartitionId, Command<Appended>> storing) {
        return on(Action.SEND, log, partition, (shard, id) -> {
            Command<Appended> command = storing.apply(id);
            BatchCheck rules = checkFor(log);
            // A mirror's copy is no new publish.
            boolean inSpans = watch.spans().isOn() && command instanceof LogCommand.Append;
            long startMicros = inSpans ? watch.spans().nowMicros() : 0;
            Promise<Appended> done = Promise.promise();
            publisher.submit(new Step(publisher, outcome -> failIfRefused(done, outcome), batch.length) {
                @Override
                protected List<Message> messages() {
                    return List.of();
                }

                @Override
                protected Address batchLog() {
                    return new Address.Log(log.name());
                }

                @Override
                protected int count() {
                    return BatchCheck.claimedRecords(ByteBuffer.wrap(batch));
                }

                @Override
                protected void start() {
                    checkAndStore(shard, command, batch, rules, new Address.Log(log.name()))
                            .onComplete(result -> {
                                if (result.succeeded() && watch.isOn() && batch.length > 0) {
                                    noteAppended(log, partition, batch, rules, result.result());
                                }
                                done.handle(result);
                                finish(Outcome.Accepted.ROUTED);
                                if (inSpans
                                        && result.succeeded()
                                        && result.result().verdict() == Verdict.STORED) {
                                    spansOf(log, partition)
                                            .stored(batch, result.result().offset(), startMicros);
                                }
                            });
                }
            });
            return done.future();
        });
    }

    private BatchSpans spansOf(LogRef log, int partition) {
        return new BatchSpans(watch.spans(), checks.codecs(), session.party(), log.name(), partition);
    }

    private void noteAppended(LogRef log, int partition, byte[] batch, BatchCheck rules, Appended appended) {
        if (appended.verdict() == Verdict.STORED) {
            watch.appended(
                    session.loop(),
                    session.party(),
                    Spot.inLog(log.name(), partition, appended.offset()),
                    BatchCheck.claimedRecords(ByteBuffer.wrap(batch)),
                    () -> BatchCheck.isSlow(batch) ? List.of() : rules.messages(batch, new Address.Log(log.name())));
        } else if (appended.verdict() != Verdict.DUPLICATE) {
            Message whole = Message.to(new Address.Log(log.name()), Content.of(BodyKind.NONE, null))
                    .build();
            watch.tell(TraceEvent.Step.REFUSED, whole, null, session.party(), "a batch: " + appended.detail());
        }
    }

    @Override
    public Future<Appended> reply(String token, byte[] batch) {
        return Calls.attempt(() -> {
            Address.Log address = new Address.Log(token);
            session.checkPublish(address);
            Loop loop = session.loop();
            long nowMillis = loop.nowMillis();
            BatchCheck rules = checks.rulesFor(Settings.NONE);
            List<Message> replies = new ArrayList<>();
            Future<Optional<Appended>> checked = checks.offLoop(loop, rules, batch, nowMillis, passed -> {
                replies.addAll(passed.messages(batch, address));
                return Optional.empty();
            });
            return checked.compose(refusal -> refusal.isPresent()
                    ? Future.succeededFuture(refusal.get())
                    : Calls.map(
                                    replies,
                                    reply -> session.publish(
                                            reply.toBuilder().address(address).build()))
                            .map(new Appended(Verdict.STORED, 0, -1, "")));
        });
    }

    private static void failIfRefused(Promise<?> promise, Outcome outcome) {
        if (outcome instanceof Refusal refusal) {
            promise.tryFail(refusal);
        }
    }

    private BatchCheck checkFor(LogRef log) {
        Settings settings = log.spec().settings();
        if (check == null || !settings.equals(checkedSettings)) {
            checkedSettings = settings;
            check = checks.rulesFor(settings);
        }
        return check;
    }

    private Future<Appended> checkAndStore(
            ShardHandle shard, Command<Appended> command, byte[] batch, BatchCheck rules, Address.Log log) {
        Loop loop = session.loop();
        long nowMillis = loop.nowMillis();
        Function<Optional<Appended>, Future<Appended>> store =
                refusal -> refusal.isPresent() ? Future.succeededFuture(refusal.get()) : shard.ask(loop, command);
        boolean copied = command instanceof LogCommand.Copy;
        if (copied && batch.length == 0) {
            return shard.ask(loop, command);
        }
        List<SchemaRule> schemas = copied ? List.of() : checks.schemas().ofLog(log);
        if (!BatchCheck.isSlow(batch) && schemas.isEmpty()) {
            return store.apply(rules.check(batch, nowMillis));
        }
        Function<BatchCheck, Optional<Appended>> schemaFault = passed ->
                schemas.isEmpty() ? Optional.empty() : BatchChecks.fault(passed.messages(batch, log), schemas);
        // Later batches start only once this one is on its way to the shard.
        Future<Future<Appended>> sent =
                checks.offLoop(loop, rules, batch, nowMillis, schemaFault).map(store);
        publisher.holdUntil(sent);
        return sent.compose(stored -> stored);
    }

    @Override
    public Future<List<Slice>> fetch(List<Position> positions, Demand demand) {
        return Calls.attempt(() -> session.keep(new LongPoll(shards, watch, session, this, positions, demand))
                        .start())
                .onSuccess(slices -> noteFetched(positions, slices));
    }

    private void noteFetched(List<Position> positions, List<Slice> slices) {
        for (int i = 0; i < slices.size(); i++) {
            List<ByteBuffer> batches = slices.get(i).batches();
            batches.forEach(batch -> session.traffic.delivered += BatchCheck.claimedRecords(batch));
            if (watch.spans().isOn() && !batches.isEmpty()) {
                Position from = positions.get(i);
                BatchSpans spans = spansOf(from.log(), from.partition());
                batches.forEach(batch -> spans.fetched(batch, from.offset()));
            }
        }
    }

    @Override
    public List<ByteBuffer> asBatches(LogRef log, List<LogRecord> copies) {
        return BatchBuilder.ofCopies(copies, log.spec().settings().get(LogSettings.APPEND_TIME));
    }

    @Override
    public Changes changes(Changes.Listener listener) {
        return session.keep(new ChangeFeed(shards, session, this, listener));
    }

    @Override
    public Future<List<ProducerState>> producers(LogRef log, int partition) {
        return read(log, partition, LogCommand.ListProducers::new);
    }

    @Override
    public Future<Bounds> bounds(LogRef log, int partition) {
        return read(log, partition, LogCommand.ReadBounds::new);
    }

    @Override
    public Future<Optional<TimedOffset>> offsetAt(LogRef log, int partition, long timeMillis) {
        return read(log, partition, id -> new LogCommand.FindTime(id, timeMillis));
    }

    @Override
    public Future<Long> deleteBefore(LogRef log, int partition, long offset) {
        String what = log.name() + ", partition " + partition + ", before " + (offset < 0 ? "its end" : offset);
        return on(
                Action.MANAGE,
                log,
                partition,
                (shard, id) -> session.audited(
                        "records-deleted", what, shard.ask(session.loop(), new LogCommand.DeleteBefore(id, offset))));
    }

    @Override
    public Future<Void> mark(List<Marker> markers, List<StateChange> changes) {
        return Calls.attempt(() -> {
            Work work = new Work();
            changes.forEach(change ->
                    SessionState.add(work, SessionState.scoped(session.client(), change), shards.placement()));
            for (Marker marker : markers) {
                LogDefinition log = catalog.log(marker.log().name());
                if (marker.kind() == Marker.Kind.BEGIN
                        && catalog.loan(new Address.Log(marker.log().name())) != null) {
                    // If the share ended meanwhile, nothing could end the transaction, and the log's readers would
                    // wait.
                    throw Refusal.forbidden("a borrowed log takes no Kafka transactions");
                }
                if (log != null && log.id() == marker.log().id()) {
                    if (marker.kind() == Marker.Kind.BEGIN) {
                        checkFor(marker.log()).policy().checkWritable();
                    }
                    PartitionId id = new PartitionId(log.id(), marker.partition());
                    work.add(
                            shardOf(Action.SEND, marker.log(), marker.partition()),
                            new Op.Mark(id, marker.producerId(), marker.epoch(), marker.kind()));
                }
            }
            return shards.commit(session.loop(), work).mapEmpty();
        });
    }
}
