package io.crossdock.core.engine.shard;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.catalog.Layout;
import io.crossdock.core.engine.codec.MessageCodec;
import io.crossdock.core.engine.disk.DiskUse;
import io.crossdock.core.engine.journal.BatchAccumulator;
import io.crossdock.core.engine.journal.JournalRecord;
import io.crossdock.core.engine.journal.Proposals;
import io.crossdock.core.engine.log.LogLeader;
import io.crossdock.core.engine.log.remote.Archiver;
import io.crossdock.core.engine.log.remote.SegmentReads;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.queue.QueueHost;
import io.crossdock.core.engine.queue.QueueLeader;
import io.crossdock.core.engine.queue.QueueLeaders;
import io.crossdock.core.engine.queue.QueueMemory;
import io.crossdock.core.engine.queue.consumer.Outlet;
import io.crossdock.core.engine.queue.store.MessageStore;
import io.crossdock.core.engine.replication.CommandDeduplication;
import io.crossdock.core.engine.retained.RetainedLeader;
import io.crossdock.core.engine.state.StateLeader;
import io.crossdock.core.engine.state.StoredState;
import io.crossdock.core.engine.transaction.participant.Participant;
import io.crossdock.core.engine.write.Writes;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.LongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** This node's leadership of one shard during one leader epoch, on the shard's loop. It stops with its accumulator. */
public final class ShardLeader {
    private static final long TICK_MILLIS = 500;

    final ShardHost host;
    final TurnLoop loop;
    final ShardState state;
    final BatchAccumulator<JournalRecord> accumulator;

    final MessageStore store;
    private final long allCachesBytes;
    final Executor reader;
    final QueueLeaders queues;
    final ResidentDefinitions residents;
    final LogLeader logs;
    final RetainedLeader retained;
    final StateLeader stored;
    final MoveSide moves = new MoveSide(this);
    final Writes writes;
    final Participant transactions;
    final CommandDeduplication deduplication;
    private final DiskUse disk = new DiskUse();
    private final MessageCodec messages;

    ShardLeader(Shard shard, @Nullable Proposals proposals, ShardHost host) {
        Storage storage = shard.storage;
        this.host = host;
        loop = shard.replica().loop();
        state = shard.state;
        messages = storage.messages();
        accumulator = shard.replica().lead(proposals, this::beforeCut);
        long epoch = shard.replica().stamp().index();
        reader = shard.workers.reader();
        store = new MessageStore(
                loop, shard.journal, shard.workers.reader(), this::decodeMessage, storage.cacheBytes(), shard::damaged);
        allCachesBytes = storage.cacheBytes() * host.layout().founding();
        store.setBudget(allCachesBytes / host.layout().shards());
        QueueMemory memory = new QueueMemory(storage.memory(), loop);
        accumulator.stopped().onSuccess(why -> {
            memory.close();
            disk.close();
        });
        QueueHost ofQueues = new QueueHost(
                loop,
                accumulator,
                store,
                memory,
                storage.pressure(),
                storage.queueShareBytes(),
                epoch,
                host.index,
                host::layout);
        queues = new QueueLeaders(ofQueues, state.queues, state.residents, host::namespace);
        residents = new ResidentDefinitions(this, host, storage.memory());
        Executor cleaner = storage.workers().apply(shard.folder + "-logs").housekeeper();
        logs = new LogLeader(
                loop,
                accumulator,
                state.logs,
                new SegmentReads(loop, shard.files, storage.remote()),
                new Archiver(loop, accumulator, state.logs, state.stored, shard.files, storage.remote(), shard.folder),
                storage.codecs(),
                cleaner,
                disk);
        retained = new RetainedLeader(loop, accumulator, state.retained, store, storage.memory());
        stored = new StateLeader(accumulator, state.stored, storage.memory());
        writes = new Writes(loop, accumulator, queues, logs, retained, stored);
        deduplication = new CommandDeduplication(state.sessions, accumulator);
        transactions = new Participant(writes, state.prepared, messages, epoch, deduplication::hasEnded);
    }

    private void beforeCut() {
        logs.sealAll();
        if (accumulator.isReplicated()) {
            deduplication.write(host.catalogVersion());
        }
    }

    void layoutChanged(Layout before, Layout now) {
        store.setBudget(allCachesBytes / now.shards());
        queues.layoutChanged(before, now);
    }

    /** False for the copy of a group whose slot is moving. */
    boolean ownsGroup(String group) {
        int slot = host.layout().version() == 0 ? -1 : StoredState.slotOf(group, host.layout());
        return slot < 0 || host.layout().owns(host.index, slot);
    }

    private Message decodeMessage(ByteBuf payload) {
        state.decode(payload);
        return messages.read(payload);
    }

    /** Call it once every queue and log up to this id has been defined. */
    void start(long lastId) {
        queues.dropUndefined(lastId);
        logs.dropUndefined(lastId);
        queues.residents.storeReleases();
        queues.residents.start();
        transactions.start();
        accumulator.stopped().onSuccess(queues::stop);
        tick();
    }

    private void tick() {
        if (accumulator.failure() == null) {
            logs.applyRetention(partition -> ShardCursors.needed(state.stored, partition));
            retained.clearSomeExpired();
            residents.deleteOrphans();
            host.namespaces().forEach(queues.residents::keepInterests);
            queues.residents.tick();
            chargeIdle(0);
            state.namespaces().forEach(this::chargeIdle);
            loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    /**
     * Charges what has no leader of its own. A deleted namespace's last writes may come late, so what it has left is looked for again
     * and again.
     */
    private void chargeIdle(long id) {
        QueueHost.Neighbours namespace = host.namespace(id);
        if (namespace != null) {
            disk.set(id, namespace.disk(), state.retained.storedBytes(id) + state.residents.totals(id).sizeBytes);
        } else if (host.isDeleted(id)) {
            queues.residents.dropNamespace(id);
            disk.release(id);
            accumulator.append(new NamespaceDropped(id));
        }
    }

    /** Why this leader has stopped, or null. Any thread may ask. */
    public @Nullable Refusal failure() {
        return accumulator.failure();
    }

    /** Completes on the shard's loop when this leader stops. */
    public Future<?> stopped() {
        return accumulator.stopped();
    }

    /** Ends the consumers, so that the last batch can record that no queue is in use. */
    public void prepareToStop() {
        queues.stop(Refusal.unavailable("the broker is stopping"));
    }

    /** Fails only with a refusal. */
    public <T> Future<T> run(Command<T> command, LongFunction<Outlet> outlets) {
        assert loop.isCurrent() : "a shard is used off its loop";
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
        assert loop.isCurrent() : "a shard is used off its loop";
        if (deduplication.isRetired(caller)) {
            return Future.failedFuture(Refusal.unavailable("the cluster has given up on this node"));
        }
        return command instanceof Command.Once<T> once && !once.isRepeatable()
                ? deduplication.once(caller, sequence, answered, () -> run(command, outlets), once.repeated())
                : run(command, outlets);
    }

    /** Use it only on the shard's loop, as the next. */
    public Collection<QueueLeader> queueLeaders() {
        return queues.all();
    }

    /** The messages of the resident queues that have no leader, by namespace. */
    public Map<Long, Long> idleMessages() {
        return state.residents.namespaces().stream()
                .collect(Collectors.toMap(
                        namespace -> namespace, namespace -> state.residents.totals(namespace).messages));
    }
}
