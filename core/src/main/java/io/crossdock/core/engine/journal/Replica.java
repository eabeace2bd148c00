package io.crossdock.core.engine.journal;

import io.crossdock.api.Refusal;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One copy of a state machine, with its journal and checkpoints, owned by one loop. It writes batches in order, one at
 * a time, and applies each once it is written. They come from its own {@link BatchAccumulator}, or in a cluster from the
 * replicated log; the same batches give the same positions everywhere.
 *
 * <p>A refused write is offered again until it fits. An unknown result stops the replica for good.
 */
public final class Replica<R extends JournalRecord> {
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
    private static final long RETRY_MILLIS = 100;
    private static final long TICK_MILLIS = 250;

    /** If {@code records} is null, they are decoded from the bytes. */
    private record Write<R>(
            ByteBuf bytes,
            @Nullable List<R> records,
            @Nullable Stamp stamp,
            boolean sync,
            BatchAccumulator.Waiter waiter) {}

    final String name;
    final TurnLoop loop;
    final Journal journal;
    final StateMachine<R> state;
    final Executor housekeeper;
    public final Tail tail;
    private final Checkpoints checkpoints;
    private final ArrayDeque<Write<R>> writes = new ArrayDeque<>();
    private final List<Promise<Void>> awaitingQuiet = new ArrayList<>();
    private @Nullable BatchAccumulator<R> leader;
    private boolean writing;
    private boolean resting;
    private int holds;
    private long syncedPosition;
    private volatile Stamp stamp = Stamp.NONE;
    private volatile @Nullable Refusal failure;

    public Replica(
            String name,
            TurnLoop loop,
            Journal journal,
            StateMachine<R> state,
            Workers workers,
            FreeSpace space,
            long checkpointMillis) {
        this.name = name;
        this.loop = loop;
        this.journal = journal;
        this.state = state;
        this.housekeeper = workers.housekeeper();
        this.tail = new Tail(this, space);
        this.checkpoints = new Checkpoints(this, space, checkpointMillis);
    }

    /** Blocks, so call it before the loop starts to use the replica. */
    public void recover() throws IOException {
        journal.recover(new Journal.Recovery() {
            @Override
            public void restore(ByteBuf checkpoint) throws IOException {
                journal.pages().restore(checkpoint, state.tables());
                stamp = Stamp.read(checkpoint);
                checkpoints.restored(stamp);
                state.restore(checkpoint);
            }

            @Override
            public void replay(ByteBuf batch, long position) {
                checkpoints.committed(batch.readableBytes());
                decodeAndApply(batch, position);
            }
        });
        tail.reached(journal.endPosition());
    }

    public void start() {
        // Regions that the last run left behind are reclaimed after the first checkpoint.
        checkpoints.committed(journal.sealedSpans().size());
        tick();
    }

    private void tick() {
        if (failure == null) {
            if (writes.isEmpty() && checkpoints.isDue()) {
                sync();
            }
            loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    public TurnLoop loop() {
        return loop;
    }

    /** The stamp of the last batch that was applied. Any thread may ask. */
    public Stamp stamp() {
        return stamp;
    }

    /** The stamp of the last batch that a checkpoint covers. Any thread may ask. */
    public Stamp checkpointed() {
        return checkpoints.stamp();
    }

    /** Why the replica has stopped, or null. Any thread may ask. */
    public @Nullable Refusal failure() {
        return failure;
    }

    /**
     * Gives an accumulator through which to change the state, and stops any earlier one.
     *
     * @param proposals null on a single node
     * @param beforeCut the last moment to add to each batch
     */
    public BatchAccumulator<R> lead(@Nullable Proposals proposals, Runnable beforeCut) {
        resign();
        BatchAccumulator<R> accumulator = new BatchAccumulator<>(this, proposals, beforeCut);
        leader = accumulator;
        Refusal stopped = failure;
        if (stopped != null) {
            accumulator.halt(stopped);
        }
        return accumulator;
    }

    public void resign() {
        haltLeader(Refusal.unavailable("this node no longer leads " + name));
    }

    private void haltLeader(Refusal why) {
        // The first leader may be set before the loop takes over.
        assert leader == null || loop.isCurrent() : "a journal is used off its loop";
        BatchAccumulator<R> last = leader;
        leader = null;
        if (last != null) {
            last.halt(why);
        }
    }

    /**
     * Takes a batch that the cluster has committed, whose first {@link Stamp#SIZE_BYTES} are left free for the stamp.
     * The replicated log holds the batch safely, so it needs a sync here only if it deletes files.
     */
    public void follow(Stamp next, ByteBuf bytes, boolean deletesFiles, BatchAccumulator.Waiter waiter) {
        Records.write(bytes.duplicate().clear(), next);
        enqueue(new Write<>(bytes, null, next, deletesFiles, waiter));
    }

    void store(ByteBuf bytes, List<R> records, boolean sync, BatchAccumulator.Waiter waiter) {
        enqueue(new Write<>(bytes, records, null, sync, waiter));
    }

    /** Takes a batch of another journal, with any stamp in it. */
    Future<Void> copy(ByteBuf batch) {
        boolean deletesFiles = false;
        for (ByteBuf in = batch.duplicate(); in.isReadable(); ) {
            ByteBuf payload = Records.nextPayload(in);
            deletesFiles |= !Stamp.isNext(payload) && state.decode(payload).deletesFiles();
        }
        Promise<Void> applied = Promise.promise();
        enqueue(new Write<>(batch, null, null, deletesFiles, refusal -> applied.complete(null, refusal)));
        return applied.future();
    }

    Future<Void> sync() {
        Promise<Void> synced = Promise.promise();
        store(Unpooled.EMPTY_BUFFER, List.of(), true, refusal -> synced.complete(null, refusal));
        return synced.future();
    }

    private void enqueue(Write<R> write) {
        assert loop.isCurrent() : "a journal is used off its loop";
        if (failure != null) {
            write.waiter().done(failure);
        } else {
            writes.add(write);
            writeNext();
        }
    }

    private void writeNext() {
        Write<R> write = writes.peek();
        if (write != null && !writing && !resting && holds == 0) {
            writing = true;
            boolean sync = write.sync() || checkpoints.isDue();
            journal.append(
                    write.bytes(), sync, result -> loop.execute(() -> tail.unlessPaused(() -> ended(result, sync))));
        }
    }

    private void ended(Journal.Result result, boolean synced) {
        writing = false;
        if (failure == null) {
            if (result instanceof Journal.Committed committed) {
                commit(committed, synced);
            } else if (result instanceof Journal.Unknown unknown) {
                fail(unknown.cause());
            } else {
                resting = true;
                loop.schedule(RETRY_MILLIS, () -> {
                    resting = false;
                    writeNext();
                });
            }
        }
        if (!awaitingQuiet.isEmpty()) {
            List<Promise<Void>> waiting = List.copyOf(awaitingQuiet);
            awaitingQuiet.clear();
            waiting.forEach(Promise::complete);
        }
    }

    private void commit(Journal.Committed committed, boolean synced) {
        Write<R> write = writes.element();
        Stamp next = write.stamp();
        BatchAccumulator<R> proposer = next != null && leader != null && leader.awaits(next) ? leader : null;
        if (next != null && proposer == null) {
            // Another leader wrote this batch, so whatever this node's leader has pending was decided on a stale state.
            resign();
        }
        try {
            apply(write, proposer != null ? proposer.proposed() : write.records(), committed.position());
        } catch (RuntimeException bug) {
            fail(bug);
            return;
        }
        writes.remove();
        tail.reached(committed.endPosition());
        checkpoints.committed(write.bytes().writerIndex());
        if (synced) {
            syncedPosition = committed.endPosition();
            if (checkpoints.isDue() && holds == 0) {
                checkpoints.take(syncedPosition, stamp).onFailure(this::fail);
            }
        }
        writeNext();
        write.waiter().done(null);
        if (proposer != null) {
            proposer.committed(null);
        }
    }

    private void apply(Write<R> write, @Nullable List<R> records, long position) {
        if (records == null) {
            decodeAndApply(write.bytes().duplicate(), position);
            return;
        }
        int offset = write.stamp() == null ? 0 : Stamp.SIZE_BYTES;
        for (R record : records) {
            int sizeBytes = write.bytes().getInt(offset) + Records.HEADER_BYTES;
            state.apply(record, position + offset, sizeBytes);
            tail.count(record);
            offset += sizeBytes;
        }
        if (write.stamp() != null) {
            stamp = write.stamp();
        }
    }

    private void decodeAndApply(ByteBuf batch, long position) {
        Stamp next = stamp;
        while (batch.isReadable()) {
            int start = batch.readerIndex();
            ByteBuf payload = Records.nextPayload(batch);
            if (Stamp.isNext(payload)) {
                next = Stamp.read(payload);
            } else {
                R record = state.decode(payload);
                state.apply(record, position + start, batch.readerIndex() - start);
                tail.count(record);
            }
        }
        stamp = next;
    }

    /** Stops writing until {@link #release}. Completes once its files are at rest. */
    public Future<Void> hold() {
        assert loop.isCurrent() : "a journal is used off its loop";
        return checkpoints.running().otherwiseEmpty().compose(earlier -> {
            holds++;
            Promise<Void> quiet = Promise.promise();
            if (writing) {
                awaitingQuiet.add(quiet);
            } else {
                quiet.complete();
            }
            return quiet.future().compose(done -> checkpoints.running().otherwiseEmpty());
        });
    }

    public void release() {
        holds--;
        writeNext();
    }

    /** Opens the files for copying, between {@link #hold} and {@link #release}. They stay readable after the release. */
    public Future<FrozenFiles> freeze() {
        Refusal stopped = failure;
        if (stopped != null) {
            return Future.failedFuture(stopped);
        }
        Stamp frozen = stamp;
        return state.openOwnFiles()
                .compose(own -> Calls.offLoop(loop, housekeeper, () -> {
                    try {
                        return new FrozenFiles(
                                Stream.concat(own.stream(), journal.freeze().stream())
                                        .toList(),
                                frozen,
                                journal);
                    } catch (IOException e) {
                        OpenFile.closeAll(own);
                        throw e;
                    }
                }));
    }

    /** Holds the replica just long enough to {@link #freeze} it. */
    public Future<FrozenFiles> freezeAlone() {
        return hold().compose(held -> freeze()).andThen(frozen -> release());
    }

    /** Syncs what is pending, leaves a checkpoint if the disk has room, and stops. */
    public Future<Void> close() {
        Refusal stopping = Refusal.unavailable("the broker is stopping");
        return (leader == null ? Future.<Void>succeededFuture() : leader.flush())
                .andThen(flushed -> haltLeader(stopping))
                .compose(flushed -> checkpoints.running())
                .compose(done -> sync())
                .compose(synced ->
                        checkpoints.isBehind() && checkpoints.running().isComplete() && writes.isEmpty()
                                ? checkpoints.take(syncedPosition, stamp)
                                : checkpoints.running())
                .otherwiseEmpty()
                .onComplete(done -> halt(stopping));
    }

    private void fail(Throwable cause) {
        LOG.error("Storage of {} has stopped; restart the broker once the cause is mended", name, cause);
        halt(Refusal.unavailable("storage has stopped: " + cause.getMessage()));
    }

    private void halt(Refusal refusal) {
        if (failure == null) {
            failure = refusal;
            haltLeader(refusal);
            while (!writes.isEmpty()) {
                writes.remove().waiter().done(refusal);
            }
        }
    }
}
