package io.crossdock.core.shard;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.journal.Journal;
import io.crossdock.core.journal.JournalRecord;
import io.crossdock.core.journal.Ledger;
import io.crossdock.core.journal.Workers;
import io.crossdock.core.log.LogLeader;
import io.crossdock.core.log.SegmentFiles;
import io.crossdock.core.loop.TurnLoop;
import io.crossdock.core.queue.MessageStore;
import io.crossdock.core.queue.QueueHost;
import io.crossdock.core.queue.QueueLeader;
import io.crossdock.core.queue.QueueLeaders;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A single-threaded state machine on one loop. Other threads reach it only through {@link ShardHandle}. */
public final class Shard implements Closeable {
    private static final long TICK_MILLIS = 500;

    final TurnLoop loop;
    final ShardState state;
    final Ledger<JournalRecord> ledger;
    final MessageStore store;
    final QueueLeaders queues;
    final LogLeader logs;
    final Writes writes;
    private final Storage storage;
    private final String folder;
    private final Journal journal;
    private final SegmentFiles files;

    public Shard(int index, TurnLoop loop, Storage storage, QueueHost.Neighbours neighbours) {
        this.loop = loop;
        this.storage = storage;
        folder = "shard-" + index;
        Workers workers = storage.workers().apply(folder);
        journal = storage.journals().apply(folder, workers);
        files = new SegmentFiles(storage.disk(), folder + "/logs", loop, workers, storage.space(), storage.pressure());
        state = new ShardState(journal.regionBits(), files, this::sealBatches);
        ledger = new Ledger<>(folder, loop, journal, state, workers, storage.space());
        store = new MessageStore(loop, journal, workers.reader(), this::decodeMessage, storage.cacheBytes());
        queues = new QueueLeaders(
                new QueueHost(loop, ledger, store, storage.pressure(), storage.queueShareBytes(), neighbours),
                state.queues);
        logs = new LogLeader(
                loop,
                ledger,
                state.logs,
                files,
                storage.codecs(),
                storage.workers().apply(folder + "-logs").housekeeper());
        writes = new Writes(loop, ledger, queues, logs);
    }

    private void sealBatches() {
        logs.sealAll();
    }

    private Message decodeMessage(ByteBuf payload) {
        state.decode(payload);
        return storage.messages().read(payload);
    }

    /** Blocks, so it runs before the loop takes over. */
    public void recover() throws IOException {
        storage.disk().createFolder(folder);
        storage.disk().createFolder(folder + "/logs");
        ledger.recover();
        state.logs.recovered();
    }

    /** Once every queue and log has been defined. Returns the transactions that are prepared here. */
    Set<String> start() {
        queues.dropUndefined();
        logs.dropUndefined();
        for (String transaction : state.prepared.keySet()) {
            List<Op> ops = preparedOps(transaction);
            writes.reserve(ops, 1);
            for (Op op : ops) {
                if (op instanceof Op.Remove remove) {
                    QueueLeader queue = queues.find(remove.removal().queueId());
                    if (queue != null) {
                        queue.restorePrepared(remove.removal());
                    }
                }
            }
        }
        ledger.start();
        ledger.stopped().onSuccess(queues::stop);
        tick();
        return Set.copyOf(state.prepared.keySet());
    }

    private void tick() {
        if (ledger.failure() == null) {
            logs.applyRetention(partition -> ShardCursors.offset(
                    state.stored.view(ShardCursors.homeGroup(partition.logId())), partition.index()));
            state.retained.someExpired(loop.nowMillis()).forEach(ledger::append);
            loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    Future<Void> prepare(String transaction, List<Op> ops) {
        ledger.append(new ShardChange.Prepared(transaction, OpCodec.encode(writes.check(ops))));
        writes.reserve(ops, 1);
        Future<Void> synced = ledger.synced();
        ledger.allowCut();
        return synced;
    }

    /** Returns the messages to announce. Unknown transactions are ignored, since not every shard takes part in each. */
    Future<List<Message>> resolve(String transaction, boolean commit) {
        if (!state.prepared.containsKey(transaction)) {
            return Future.succeededFuture(List.of());
        }
        List<Op> ops = preparedOps(transaction);
        writes.reserve(ops, -1);
        List<Message> announced = new ArrayList<>();
        ledger.append(new ShardChange.Resolved(transaction));
        for (Op op : ops) {
            if (commit && op instanceof Op.Announce announce) {
                announced.add(announce.message());
            } else if (!commit && op instanceof Op.Remove remove) {
                writes.resolve(remove.removal(), false);
            }
        }
        Future<List<Message>> synced = ledger.synced().map(announced);
        if (commit) {
            writes.commit(ops, outcome -> {});
        }
        return synced;
    }

    private List<Op> preparedOps(String transaction) {
        return OpCodec.decode(requireNonNull(state.prepared.get(transaction)), storage.messages());
    }

    Future<Void> stop() {
        queues.stop(new Refusal(Reason.UNAVAILABLE, "the broker is stopping"));
        return ledger.close();
    }

    /** Only once its threads have stopped. */
    @Override
    public void close() throws IOException {
        journal.close();
        files.close();
    }
}
