package io.crossdock.core.broker.log;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogQuery;
import io.crossdock.api.Loop;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.core.broker.server.Node;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.loop.Calls;
import io.crossdock.core.engine.routing.Route;
import io.crossdock.core.engine.shard.ShardCursors;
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
abstract class LogPump {
    private static final Logger LOG = LoggerFactory.getLogger(LogPump.class);
    private static final long RETRY_MILLIS = 500;
    private static final int MAX_PAGE_RECORDS = 1_024;

    final Node node;
    final Loop loop;
    final LogCursors places;
    private final String description;
    private Future<Void> carrying = Future.succeededFuture();
    private int pageRecords = MAX_PAGE_RECORDS;
    private boolean resting;
    private boolean failing;
    private boolean stopped;

    LogPump(Node node, Loop loop, LogDefinition log, LogQuery query, Map<String, byte[]> cursors, String description) {
        this.node = node;
        this.loop = loop;
        this.description = description;
        List<Long> starts = IntStream.range(0, log.partitions())
                .mapToObj(partition -> ShardCursors.offset(cursors, partition))
                .toList();
        this.places = new LogCursors(node, loop, node.ownMemory(loop).output(), log, query, starts, failure -> pump());
    }

    /** Completes once the next page may be read. */
    abstract Future<Void> ready();

    /** Reads a page of the partition, and stores it with its cursor. */
    abstract Future<LogPage> carry(int partition);

    final void pump() {
        if (stopped || resting || !places.hasMore()) {
            return;
        }
        resting = true;
        ready().onComplete(ready -> {
            if (stopped) {
                return;
            }
            int partition = places.takeTurn();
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
        places.moved(partition, page.nextOffset(), page.endOffset());
        loop.execute(this::resume);
    }

    private void failed(int partition, Refusal why) {
        if (!failing && !stopped && why.reason() != Reason.GONE && node.isWorking()) {
            LOG.warn("{} is held up, and will keep trying: {}", description, why.detail());
        }
        failing = true;
        // A page is all or nothing, and a queue may never have room for a whole one.
        pageRecords = 1;
        places.moved(partition, places.nextOffset(partition), Long.MAX_VALUE);
        loop.schedule(RETRY_MILLIS, this::resume);
    }

    private void resume() {
        resting = false;
        pump();
    }

    /** Throws while the route's targets have no room. */
    final void requireRoom(Route route) {
        if (route.lacksRoom(node.pressure)) {
            throw node.room.refusal(route.queueIds());
        }
    }

    final Future<LogPage> read(int partition) {
        return places.read(partition, pageRecords);
    }

    /** Completes once it writes nothing more. */
    Future<Void> stop() {
        stopped = true;
        places.close();
        return carrying;
    }
}
