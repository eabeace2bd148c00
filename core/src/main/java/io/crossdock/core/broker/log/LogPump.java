package io.crossdock.core.broker.log;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.broker.session.Background;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.shard.ShardCursors;
import io.crossdock.core.engine.transaction.Shards;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Carries a log's records somewhere else, a page at a time, behind a stored cursor for each partition. A page and its
 * cursor commit together, so a crash neither loses nor repeats a stored copy. A page that fails is tried again. Owned by
 * one loop.
 */
public abstract class LogPump {
    /** What every pump needs. */
    public record Context(LogReads reads, Background background) {}

    private static final Logger LOG = LoggerFactory.getLogger(LogPump.class);
    private static final long RETRY_MILLIS = 500;
    private static final int MAX_PAGE_RECORDS = 1_024;

    final Shards shards;
    final Loop loop;

    final LogCursors cursors;
    private final String description;
    private Future<Void> carrying = Future.succeededFuture();
    private int pageRecords = MAX_PAGE_RECORDS;
    private boolean resting;
    private boolean failing;
    private boolean stopped;

    LogPump(
            Context context,
            Loop loop,
            LogDefinition log,
            LogQuery query,
            Map<String, byte[]> stored,
            String description) {
        shards = context.reads().shards();

        this.loop = loop;
        this.description = description;
        List<Long> starts = IntStream.range(0, log.partitions())
                .mapToObj(partition -> ShardCursors.offset(stored, partition))
                .toList();
        this.cursors = new LogCursors(
                context.reads(), loop, context.background().memory(loop), log, query, starts, failure -> pump());
        cursors.setLasting();
    }

    /** Completes once the next page may be read. */
    abstract Future<Void> ready();

    /** Reads a page of the partition, and stores it with its cursor. */
    abstract Future<LogPage> carry(int partition);

    final void pump() {
        if (stopped || resting || !cursors.hasMore()) {
            return;
        }
        resting = true;
        ready().onComplete(ready -> {
            if (stopped) {
                return;
            }
            int partition = cursors.takeTurn();
            carrying = Calls.attempt(() -> ready.succeeded() ? carry(partition) : Future.failedFuture(ready.cause()))
                    .onSuccess(page -> carried(partition, page))
                    .onFailure(failure -> failed(partition, Refusal.from(failure)))
                    .<Void>mapEmpty()
                    .otherwiseEmpty();
        });
    }

    private void carried(int partition, LogPage page) {
        failing = false;
        pageRecords = Math.min(MAX_PAGE_RECORDS, pageRecords * 2);
        cursors.moved(partition, page.nextOffset(), page.endOffset());
        loop.execute(this::resume);
    }

    private void failed(int partition, Refusal why) {
        if (!failing && !stopped && why.reason() != Reason.GONE && why.reason() != Reason.UNAVAILABLE) {
            LOG.warn("{} is held up, and will keep trying: {}", description, why.detail());
        }
        failing = true;
        if (why.reason() == Reason.UNAVAILABLE) {
            // Only this partition's shard may be away, so the others go on meanwhile.
            loop.schedule(RETRY_MILLIS, () -> {
                cursors.lookAgainAt(partition);
                pump();
            });
            loop.execute(this::resume);
            return;
        }
        // A page is all or nothing, and a queue may never have room for a whole one.
        pageRecords = 1;
        cursors.moved(partition, cursors.nextOffset(partition), Long.MAX_VALUE);
        loop.schedule(RETRY_MILLIS, this::resume);
    }

    private void resume() {
        resting = false;
        pump();
    }

    final Future<LogPage> read(int partition) {
        return cursors.read(partition, pageRecords);
    }

    /** Completes once it writes nothing more. */
    Future<Void> stop() {
        stopped = true;
        cursors.close();
        return carrying;
    }
}
