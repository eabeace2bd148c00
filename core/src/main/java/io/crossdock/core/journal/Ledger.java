package io.crossdock.core.journal;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.disk.FreeSpace;
import io.crossdock.core.loop.TurnLoop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Group commit for one state machine, owned by one loop. Records gather in an open batch. One batch is with the journal
 * at a time, and whatever arrives meanwhile forms the next, with no timer. A committed batch is applied, and then its
 * waiters are told. All that one task appends lands in one batch unless it calls {@link #allowCut}, and so is atomic.
 *
 * <p>A refused batch is offered again until it fits. An unknown result stops the ledger for good.
 */
public final class Ledger<R extends JournalRecord> {
    private static final Logger LOG = LoggerFactory.getLogger(Ledger.class);
    private static final int MAX_BATCH_BYTES = 1 << 20;
    private static final long RETRY_MILLIS = 100;
    private static final long TICK_MILLIS = 250;

    /** Hears that all earlier records are applied, or why they never will be. */
    @FunctionalInterface
    public interface Waiter {
        void done(@Nullable Refusal failure);
    }

    private final class Batch {
        final ByteBuf bytes = spareBuffers.isEmpty() ? Unpooled.buffer(4_096) : spareBuffers.pop();
        final List<R> records = new ArrayList<>();
        final List<Waiter> waiters = new ArrayList<>();
        int promisedBytes;
        boolean sync;
    }

    private final String name;
    private final TurnLoop loop;
    private final Journal journal;
    private final StateMachine<R> state;
    private final Checkpoints checkpoints;
    private final int maxBatchBytes;
    private final ArrayDeque<Batch> cut = new ArrayDeque<>();
    private final ArrayDeque<ByteBuf> spareBuffers = new ArrayDeque<>();
    private final Promise<Refusal> stopped = Promise.promise();
    private @Nullable Batch open;
    private boolean submitScheduled;
    private boolean writing;
    private long syncedPosition;
    private volatile @Nullable Refusal failure;

    public Ledger(
            String name, TurnLoop loop, Journal journal, StateMachine<R> state, Workers workers, FreeSpace space) {
        this.name = name;
        this.loop = loop;
        this.journal = journal;
        this.state = state;
        this.checkpoints = new Checkpoints(loop, journal, state, workers.housekeeper(), space);
        this.maxBatchBytes = Math.min(MAX_BATCH_BYTES, 1 << (journal.regionBits() - 2));
    }

    /** Blocks, so it runs before the loop takes over. */
    public void recover() throws IOException {
        journal.recover(new Journal.Recovery() {
            @Override
            public void restore(ByteBuf checkpoint) {
                state.restore(checkpoint);
            }

            @Override
            public void replay(ByteBuf batch, long position) {
                checkpoints.committed(batch.readableBytes());
                while (batch.isReadable()) {
                    int start = batch.readerIndex();
                    R record = state.decode(Records.nextPayload(batch));
                    state.apply(record, position + start, batch.readerIndex() - start);
                }
            }
        });
    }

    public void start() {
        // Regions that the last run left behind are reclaimed after the first checkpoint.
        checkpoints.committed(journal.sealedSpans().size());
        tick();
    }

    private void tick() {
        if (failure == null) {
            if (checkpoints.isDue()) {
                requireSync();
            }
            loop.schedule(TICK_MILLIS, this::tick);
        }
    }

    public void append(R record) {
        if (failure == null) {
            Batch batch = open();
            Records.write(batch.bytes, record);
            batch.records.add(record);
        }
    }

    /** Counts bytes that {@link StateMachine#beforeCut} will append. */
    public void promise(int sizeBytes) {
        open().promisedBytes += sizeBytes;
    }

    public void requireSync() {
        open().sync = true;
    }

    /** Marks a place where a full batch may end. */
    public void allowCut() {
        if (open != null && open.bytes.writerIndex() + open.promisedBytes >= maxBatchBytes) {
            cutOpen();
        }
    }

    /** Tells the waiter at once if nothing is pending. */
    public void whenApplied(Waiter waiter) {
        Batch last = open != null ? open : cut.peekLast();
        if (last == null || failure != null) {
            waiter.done(failure);
        } else {
            last.waiters.add(waiter);
        }
    }

    public Future<Void> applied() {
        Promise<Void> promise = Promise.promise();
        whenApplied(refusal -> promise.complete(null, refusal));
        return promise.future();
    }

    public Future<Void> synced() {
        requireSync();
        return applied();
    }

    /** From any thread. */
    public @Nullable Refusal failure() {
        return failure;
    }

    /** Completes with the refusal that everything gets from then on. */
    public Future<Refusal> stopped() {
        return stopped.future();
    }

    /** Syncs what is pending, leaves a checkpoint if the disk has room, and stops. */
    public Future<Void> close() {
        return synced().compose(done -> checkpoints.running())
                .compose(done -> synced().compose(again -> finalCheckpoint()))
                .otherwiseEmpty()
                .onComplete(done -> halt(new Refusal(Reason.UNAVAILABLE, "the broker is stopping")));
    }

    private Future<Void> finalCheckpoint() {
        boolean wanted = checkpoints.isBehind() && checkpoints.running().isComplete();
        return wanted ? checkpoints.take(syncedPosition) : checkpoints.running();
    }

    private Batch open() {
        Batch batch = open;
        if (batch == null) {
            batch = new Batch();
            open = batch;
            scheduleSubmit();
        }
        return batch;
    }

    private void scheduleSubmit() {
        if (!writing && !submitScheduled) {
            submitScheduled = true;
            loop.afterTurn(() -> {
                submitScheduled = false;
                submit();
            });
        }
    }

    private void cutOpen() {
        state.beforeCut();
        cut.add(requireNonNull(open));
        open = null;
    }

    private void submit() {
        if (writing || failure != null) {
            return;
        }
        if (cut.isEmpty() && open != null) {
            cutOpen();
        }
        Batch batch = cut.peek();
        if (batch != null) {
            writing = true;
            batch.sync |= checkpoints.isDue();
            journal.append(batch.bytes, batch.sync, result -> loop.execute(() -> ended(result)));
        }
    }

    private void ended(Journal.Result result) {
        if (failure != null) {
            return;
        }
        if (result instanceof Journal.Committed committed) {
            commit(committed);
        } else if (result instanceof Journal.Unknown unknown) {
            fail(unknown.cause());
        } else {
            loop.schedule(RETRY_MILLIS, () -> {
                writing = false;
                submit();
            });
        }
    }

    private void commit(Journal.Committed committed) {
        Batch batch = cut.element();
        try {
            int offset = 0;
            for (R record : batch.records) {
                int sizeBytes = batch.bytes.getInt(offset) + Records.HEADER_BYTES;
                state.apply(record, committed.position() + offset, sizeBytes);
                offset += sizeBytes;
            }
        } catch (RuntimeException bug) {
            fail(bug);
            return;
        }
        cut.remove();
        checkpoints.committed(batch.bytes.writerIndex());
        if (batch.bytes.capacity() <= 4 * MAX_BATCH_BYTES && spareBuffers.size() < 2) {
            spareBuffers.push(batch.bytes.clear());
        }
        writing = false;
        submit();
        if (batch.sync) {
            syncedPosition = committed.endPosition();
            if (checkpoints.isDue()) {
                checkpoints.take(syncedPosition).onFailure(this::fail);
            }
        }
        tell(batch, null);
    }

    private void fail(Throwable cause) {
        LOG.error("Storage of {} has stopped; restart the broker once the cause is mended", name, cause);
        halt(new Refusal(Reason.UNAVAILABLE, "storage has stopped: " + cause.getMessage()));
    }

    private void halt(Refusal refusal) {
        if (failure != null) {
            return;
        }
        failure = refusal;
        if (open != null) {
            cut.add(open);
            open = null;
        }
        while (!cut.isEmpty()) {
            tell(cut.remove(), refusal);
        }
        stopped.complete(refusal);
    }

    private void tell(Batch batch, @Nullable Refusal refusal) {
        for (Waiter waiter : batch.waiters) {
            try {
                waiter.done(refusal);
            } catch (RuntimeException bug) {
                LOG.error("A waiter on {} failed", name, bug);
            }
        }
    }
}
