package io.crossdock.core.engine.shard;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.Proposals;
import io.crossdock.core.engine.log.LogLeader;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.queue.MessageStore;
import io.crossdock.core.engine.queue.Outlet;
import io.crossdock.core.engine.queue.QueueHost;
import io.crossdock.core.engine.queue.QueueLeaders;
import io.crossdock.core.engine.queue.QueueMemory;
import io.crossdock.core.engine.replication.CommandDeduplication;
import io.crossdock.core.engine.state.ShardCursors;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Serves a shard for one spell of leading, on its loop. It holds all that only a leader has, and goes with its accumulator. */
public final class ShardLeader {
    private static final long TICK_MILLIS = 500;

    final TurnLoop loop;
    final ShardState state;
    final BatchAccumulator<JournalRecord> accumulator;
    final MessageStore store;
    final QueueLeaders queues;
    final LogLeader logs;
    final Writes writes;
    final CommandDeduplication admissions;
    private final MessageCodec messages;
    private final LongSupplier catalogVersion;
    private final Set<String> resolving = new HashSet<>();

    ShardLeader(
            Shard shard, @Nullable Proposals proposals, QueueHost.Neighbours neighbours, LongSupplier catalogVersion) {
        Storage storage = shard.storage;
        this.catalogVersion = catalogVersion;
        loop = shard.replica().loop();
        state = shard.state;
        messages = storage.messages();
        accumulator = shard.replica().lead(proposals, this::beforeCut);
        long epoch = shard.replica().stamp().index();
        store = new MessageStore(
                loop, shard.journal, shard.workers.reader(), this::decodeMessage, storage.cacheBytes(), shard::damaged);
        QueueMemory memory = new QueueMemory(storage.memory(), loop);
        accumulator.stopped().onSuccess(why -> memory.close());
        queues = new QueueLeaders(
                new QueueHost(
                        loop,
                        accumulator,
                        store,
                        memory,
                        storage.pressure(),
                        storage.queueShareBytes(),
                        epoch,
                        neighbours),
                state.queues);
        logs = new LogLeader(
                loop,
                accumulator,
                state.logs,
                shard.files,
                storage.codecs(),
                storage.workers().apply(shard.folder + "-logs").housekeeper());
        writes = new Writes(
                loop,
                accumulator,
                epoch,
                queues,
                logs,
                neighbours.watch(),
                new StateLimits(state, queues, storage.memory().definitions));
        admissions = new CommandDeduplication(state.callers, accumulator);
    }

    private void beforeCut() {
        logs.sealAll();
        if (accumulator.isReplicated()) {
            admissions.write(catalogVersion.getAsLong());
        }
    }

    private Message decodeMessage(ByteBuf payload) {
        state.decode(payload);
        return messages.read(payload);
    }

    /** Once every queue and log up to this id has been defined. */
    void start(long lastId) {
        queues.dropUndefined(lastId);
        logs.dropUndefined(lastId);
        state.prepared.keySet().forEach(transaction -> writes.hold(preparedOps(transaction)));
        accumulator.stopped().onSuccess(queues::stop);
        tick();
    }

    private void tick() {
        if (accumulator.failure() == null) {
            logs.applyRetention(partition -> ShardCursors.needed(state.stored, partition));
            state.retained.someExpired(loop.nowMillis()).forEach(accumulator::append);
            loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    /** Why it has stopped, or null. From any thread. */
    public @Nullable Refusal failure() {
        return accumulator.failure();
    }

    public Future<Refusal> stopped() {
        return accumulator.stopped();
    }

    /** Ends its consumers, so that the last batch can say that no queue is in use. */
    public void prepareToStop() {
        queues.stop(new Refusal(Reason.UNAVAILABLE, "the broker is stopping"));
    }

    /** Fails only with a refusal. */
    public <T> Future<T> run(Command<T> command, LongFunction<Outlet> outlets) {
        Refusal failure = accumulator.failure();
        if (failure != null) {
            return Future.failedFuture(failure);
        }
        Future<T> result = Calls.attempt(() -> command.run(this, outlets));
        return result.succeeded() ? result : result.recover(cause -> Future.failedFuture(Refusal.from(cause)));
    }

    /**
     * For a caller in a cluster, which sends its unanswered commands again to each new leader.
     *
     * @param answered the caller has every answer up to this number
     */
    public <T> Future<T> run(
            long caller, long sequence, long answered, Command<T> command, LongFunction<Outlet> outlets) {
        if (admissions.isRetired(caller)) {
            return Future.failedFuture(new Refusal(Reason.UNAVAILABLE, "the cluster has given up on this node"));
        }
        return command instanceof Command.Once<T> once && !once.isRepeatable()
                ? admissions.once(caller, sequence, answered, () -> run(command, outlets), once.repeated())
                : run(command, outlets);
    }

    Future<Void> prepare(String transaction, List<Op> ops) {
        List<Op> checked = writes.check(ops);
        byte[] encoded = OpCodec.encode(checked);
        accumulator.expect(encoded.length);
        accumulator.append(new ShardChange.Prepared(transaction, encoded));
        writes.hold(checked);
        Future<Void> synced = accumulator.synced();
        accumulator.allowCut();
        return synced;
    }

    /** Returns the messages to announce. Unknown transactions are ignored, since not every shard takes part in each. */
    Future<List<Message>> resolve(String transaction, boolean commit) {
        if (!state.prepared.containsKey(transaction)) {
            return Future.succeededFuture(List.of());
        }
        if (!resolving.add(transaction)) {
            return accumulator.applied().map(List.of());
        }
        List<Op> ops = preparedOps(transaction);
        writes.reserve(ops, -1);
        List<Message> announced = new ArrayList<>();
        accumulator.append(new ShardChange.Resolved(transaction));
        for (Op op : ops) {
            if (commit && op instanceof Op.Announce announce) {
                announced.add(announce.message());
            } else if (!commit && op instanceof Op.Remove remove) {
                writes.resolve(remove.removal(), false);
            }
        }
        Future<List<Message>> synced = accumulator
                .synced()
                .andThen(done -> resolving.remove(transaction))
                .map(announced);
        if (commit) {
            writes.commit(ops, outcome -> {});
        }
        return synced;
    }

    private List<Op> preparedOps(String transaction) {
        return OpCodec.decode(requireNonNull(state.prepared.get(transaction)), messages);
    }
}
