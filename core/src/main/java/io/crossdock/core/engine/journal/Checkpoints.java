package io.crossdock.core.engine.journal;

import io.crossdock.core.engine.disk.Corruption;
import io.crossdock.core.engine.disk.FreeSpace;
import io.crossdock.core.engine.disk.SyncFailure;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.loop.TurnLoop;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.vertx.core.Future;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides when to checkpoint, writes the checkpoint off the loop, and then reclaims each sealed region that is less than
 * half live. Owned by the replica's loop.
 */
final class Checkpoints {
    private static final Logger LOG = LoggerFactory.getLogger(Checkpoints.class);
    private static final long LOW_DISK_INTERVAL_MILLIS = 250;

    private final TurnLoop loop;
    private final Journal journal;
    private final StateMachine<?> state;
    private final Executor housekeeper;
    private final FreeSpace space;
    private final Tail tail;
    private final long quietIntervalMillis;
    private Future<Void> running = Future.succeededFuture();
    private long bytesSince;
    private long lastSizeBytes;
    private long lastPagesBytes;
    private long lastMillis;

    /** Whether the last checkpoint left regions for a standby. */
    private volatile boolean keptForStandby;

    private volatile Stamp stamp = Stamp.NONE;

    Checkpoints(Replica<?> replica, FreeSpace space, long quietIntervalMillis) {
        this.loop = replica.loop;
        this.journal = replica.journal;
        this.state = replica.state;
        this.housekeeper = replica.housekeeper;
        this.space = space;
        this.tail = replica.tail;
        this.quietIntervalMillis = quietIntervalMillis;
        lastMillis = loop.steadyMillis();
    }

    void restored(Stamp found) {
        stamp = found;
    }

    Stamp stamp() {
        return stamp;
    }

    void committed(long sizeBytes) {
        bytesSince += sizeBytes;
    }

    boolean isBehind() {
        return bytesSince > 0 || (keptForStandby && space.isTight());
    }

    Future<Void> running() {
        return running;
    }

    /** Both the bytes and the time between checkpoints grow with what the last one wrote, so that they stay a small share of the work. */
    boolean isDue() {
        if (!isBehind() || !running.isComplete()) {
            return false;
        }
        long intervalMillis =
                (space.isLow() ? Math.min(LOW_DISK_INTERVAL_MILLIS, quietIntervalMillis) : quietIntervalMillis)
                        + lastSizeBytes / 500
                        + lastPagesBytes / 2_000;
        return bytesSince >= (2L << journal.regionBits()) + 8 * lastSizeBytes + 2 * lastPagesBytes
                || loop.steadyMillis() - lastMillis >= intervalMillis;
    }

    /** The state must be exactly that of this synced position. The future fails only if a sync did. */
    Future<Void> take(long position, Stamp at) {
        ByteBuf saved = Unpooled.buffer();
        at.write(saved);
        state.save(saved);
        List<StoredTable.Frozen<?>> tables = state.tables().stream()
                .<StoredTable.Frozen<?>>map(StoredTable::freeze)
                .toList();
        LiveRecords live = new LiveRecords(journal.regionBits());
        state.reportLive(live);
        long keptPosition = tail.keptPosition();
        bytesSince = 0;
        lastSizeBytes = saved.readableBytes();
        lastMillis = loop.steadyMillis();
        running = state.syncOwnFiles()
                .compose(synced ->
                        Calls.offLoop(loop, housekeeper, () -> write(position, saved, tables, live, keptPosition)))
                .onSuccess(pagesBytes -> {
                    stamp = at;
                    lastPagesBytes = pagesBytes;
                })
                .<Void>mapEmpty()
                .recover(failure -> {
                    bytesSince++;
                    LOG.warn("A checkpoint failed: {}", failure.toString());
                    return failure instanceof SyncFailure ? Future.failedFuture(failure) : Future.succeededFuture();
                });
        return running;
    }

    /** Returns the size of the pages that it wrote. */
    private long write(
            long position, ByteBuf saved, List<StoredTable.Frozen<?>> tables, LiveRecords live, long keptPosition)
            throws IOException {
        try {
            PageFiles.Written pages = journal.pages().write(tables);
            journal.checkpoint(position, pages.before(saved));
            pages.commit();
            reclaim(live, keptPosition);
            return pages.sizeBytes;
        } catch (IOException e) {
            space.writeFailed(e);
            throw e;
        }
    }

    private void reclaim(LiveRecords live, long keptPosition) throws IOException {
        List<Journal.Span> emptiestFirst = new ArrayList<>(journal.sealedSpans());
        keptForStandby = emptiestFirst.removeIf(span -> span.endRegion() << journal.regionBits() >= keptPosition);
        emptiestFirst.sort(Comparator.comparingLong(live::sizeBytes));
        for (Journal.Span span : emptiestFirst) {
            if (live.sizeBytes(span) < span.sizeBytes() / 2) {
                try {
                    journal.trim(span.region(), live.in(span, journal));
                } catch (Corruption e) {
                    LOG.error("Left a damaged file as it is: {}", e.getMessage());
                }
            }
        }
    }
}
