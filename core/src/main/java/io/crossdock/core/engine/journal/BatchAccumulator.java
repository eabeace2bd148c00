package io.crossdock.core.engine.journal;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.codec.SharingBuffer;
import io.crossdock.core.engine.memory.Heap;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Group commit for the leader of a state machine, owned by one loop. Records gather in an open batch, which is then
 * cut: closed, and queued for writing. On a single node one batch is written at a time, and whatever arrives meanwhile
 * forms the next, with no timer. In a cluster a commit takes a round trip, so several batches are on their way, spaced
 * out so that they stay few. A committed batch is applied, and then its waiters are told. All that one task appends lands in one
 * batch unless it calls {@link #allowCut}, and so is atomic.
 *
 * <p>An accumulator lasts for one leader epoch. Once stopped it takes nothing more, so a former leader's timers do no
 * harm.
 */
public final class BatchAccumulator<R extends JournalRecord> {
    private static final Logger LOG = LoggerFactory.getLogger(BatchAccumulator.class);
    private static final int MAX_BATCH_BYTES = 1 << 20;
    private static final int MAX_PROPOSED = 8;

    private static final long LINGER_MILLIS = 50;
    private static final long MAX_SPARE_BYTES = Heap.idleBufferBytes();

    /** Is told that all earlier records are applied, or why they never will be. */
    @FunctionalInterface
    public interface Waiter {
        void done(@Nullable Refusal failure);
    }

    private final class Batch {
        ByteBuf bytes = spareBuffers.isEmpty() ? Unpooled.buffer(4_096) : spareBuffers.pop();
        final List<R> records = new ArrayList<>();
        final List<Waiter> waiters = new ArrayList<>();
        int promisedBytes;
        long sequence;
        long proposedAtMillis;
        int proposedBytes;
        Loop.@Nullable Timer lingering;
        boolean urgent;
        boolean sync;
        boolean deletesFiles;
    }

    private final Replica<R> replica;
    private final @Nullable Proposals proposals;
    private final Runnable beforeCut;
    private final int maxBatchBytes;
    private final ArrayDeque<Batch> submitted = new ArrayDeque<>();
    private final ArrayDeque<Batch> cut = new ArrayDeque<>();
    private final ArrayDeque<ByteBuf> spareBuffers = new ArrayDeque<>();
    private final Promise<Refusal> stopped = Promise.promise();
    private final Pacing pacing = new Pacing();
    private @Nullable Batch open;
    private boolean submitScheduled;
    private boolean spacingScheduled;

    private boolean uncuttable;
    private boolean unhurried;

    private volatile @Nullable Refusal failure;

    BatchAccumulator(Replica<R> replica, @Nullable Proposals proposals, Runnable beforeCut) {
        this.replica = replica;
        this.proposals = proposals;
        this.beforeCut = beforeCut;
        this.maxBatchBytes = Math.min(MAX_BATCH_BYTES, 1 << (replica.journal.regionBits() - 2));
    }

    /** Whether other nodes apply its records too. */
    public boolean isReplicated() {
        return proposals != null;
    }

    /** Whether other nodes or a standby do, so that no record may rely on a file that only this node has. */
    public boolean isCopied() {
        return isReplicated() || replica.tail.isFollowed();
    }

    public void append(R record) {
        if (failure == null) {
            Batch batch = open();
            Records.write(batch.bytes, record);
            batch.records.add(record);
            batch.deletesFiles |= record.deletesFiles();
        }
    }

    /** Says how large the body of the next record is, so that a large one is not copied. */
    public void expect(int bodyBytes) {
        if (bodyBytes >= SharingBuffer.LARGE_BYTES && failure == null) {
            Batch batch = open();
            batch.bytes = SharingBuffer.after(batch.bytes);
        }
    }

    /** Counts bytes that will be appended just before the cut. */
    public void promise(int sizeBytes) {
        open().promisedBytes += sizeBytes;
    }

    public void requireSync() {
        open().sync = true;
    }

    /** Marks a place where a full batch may end. */
    public void allowCut() {
        if (open != null && !uncuttable && isFull(open.bytes.writerIndex() + open.promisedBytes)) {
            cutOpen();
            scheduleSubmit();
        }
    }

    /** Batches are cut early only while they can leave at once, so that the limit on their number costs no throughput. */
    private boolean isFull(int sizeBytes) {
        return sizeBytes >= maxBatchBytes
                || (pacing.shouldCutEarly(sizeBytes) && submitted.size() + cut.size() < MAX_PROPOSED);
    }

    /** Keeps all that the action appends in one batch, even if it calls {@link #allowCut}. */
    public <T> T inOneBatch(Supplier<T> action) {
        uncuttable = true;
        try {
            return action.get();
        } finally {
            uncuttable = false;
            allowCut();
        }
    }

    /**
     * What the action appends or waits for goes with the next batch that anything else needs, and gets a batch of its own
     * only after a moment. That saves a commit for work that no client waits for.
     */
    public <T> T withoutHurry(Supplier<T> action) {
        unhurried = true;
        try {
            return action.get();
        } finally {
            unhurried = false;
        }
    }

    /** Tells the waiter at once if nothing is pending. */
    public void whenApplied(Waiter waiter) {
        assert replica.loop.isCurrent() : "a journal is used off its loop";
        Batch last = open != null ? open() : cut.isEmpty() ? submitted.peekLast() : cut.peekLast();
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

    /** Why the accumulator has stopped, or null. Any thread may ask. */
    public @Nullable Refusal failure() {
        return failure;
    }

    /** Completes with the refusal that everything gets from then on. */
    public Future<Refusal> stopped() {
        return stopped.future();
    }

    /** In a cluster what is pending is left to the next leader, since a majority may be gone. */
    Future<Void> flush() {
        return isReplicated() ? Future.succeededFuture() : synced();
    }

    private Batch open() {
        assert replica.loop.isCurrent() : "a journal is used off its loop";
        Batch batch = open;
        if (batch == null) {
            batch = new Batch();
            open = batch;
        }
        if (!batch.urgent && !unhurried) {
            hurry(batch);
        } else if (!batch.urgent && batch.lingering == null) {
            Batch waiting = batch;
            batch.lingering = replica.loop.schedule(LINGER_MILLIS, () -> hurry(waiting));
        }
        return batch;
    }

    private void hurry(Batch batch) {
        batch.urgent = true;
        if (batch.lingering != null) {
            batch.lingering.cancel();
        }
        scheduleSubmit();
    }

    private void scheduleSubmit() {
        if (hasRoom() && !submitScheduled) {
            submitScheduled = true;
            replica.loop.afterTurn(() -> {
                submitScheduled = false;
                submit();
            });
        }
    }

    private void cutOpen() {
        beforeCut.run();
        cut.add(requireNonNull(open));
        open = null;
    }

    private boolean hasRoom() {
        return submitted.size() < (proposals == null ? 1 : MAX_PROPOSED);
    }

    private void submit() {
        while (hasRoom() && failure == null && (!cut.isEmpty() || (open != null && open.urgent && isOpenDue()))) {
            if (cut.isEmpty()) {
                cutOpen();
            }
            Batch batch = cut.remove();
            submitted.add(batch);
            if (proposals == null) {
                replica.store(batch.bytes, batch.records, batch.sync || batch.deletesFiles, this::committed);
            } else {
                batch.proposedAtMillis = replica.loop.steadyMillis();
                batch.proposedBytes = batch.bytes.writerIndex();
                batch.sequence = proposals.propose(batch.bytes, batch.deletesFiles);
                recycle(batch);
            }
        }
    }

    /** If the open batch must gather a little longer, this also arranges to ask again. */
    private boolean isOpenDue() {
        Batch last = submitted.peekLast();
        long earlyMillis =
                last == null ? 0 : last.proposedAtMillis + pacing.spacingMillis() - replica.loop.steadyMillis();
        if (earlyMillis > 0 && !spacingScheduled) {
            spacingScheduled = true;
            replica.loop.schedule(earlyMillis, () -> {
                spacingScheduled = false;
                submit();
            });
        }
        return earlyMillis <= 0;
    }

    boolean awaits(Stamp stamp) {
        Batch next = submitted.peek();
        return next != null
                && proposals != null
                && stamp.term() == proposals.term()
                && stamp.sequence() == next.sequence;
    }

    List<R> proposed() {
        return submitted.element().records;
    }

    void committed(@Nullable Refusal refusal) {
        if (refusal != null || failure != null) {
            return;
        }
        Batch batch = submitted.remove();
        if (proposals != null) {
            pacing.committed(replica.loop.steadyMillis() - batch.proposedAtMillis, batch.proposedBytes);
        } else {
            recycle(batch);
        }
        submit();
        tell(batch, null);
    }

    private void recycle(Batch batch) {
        if (!(batch.bytes instanceof SharingBuffer)
                && batch.bytes.capacity() <= MAX_SPARE_BYTES
                && spareBuffers.size() < 2) {
            spareBuffers.push(batch.bytes.clear());
        }
        batch.bytes = Unpooled.EMPTY_BUFFER;
    }

    void halt(Refusal refusal) {
        if (failure != null) {
            return;
        }
        failure = refusal;
        if (open != null) {
            cut.add(open);
            open = null;
        }
        submitted.addAll(cut);
        cut.clear();
        while (!submitted.isEmpty()) {
            tell(submitted.remove(), refusal);
        }
        stopped.complete(refusal);
    }

    private void tell(Batch batch, @Nullable Refusal refusal) {
        for (Waiter waiter : batch.waiters) {
            try {
                waiter.done(refusal);
            } catch (RuntimeException bug) {
                LOG.error("A waiter on {} failed", replica.name, bug);
            }
        }
    }
}
