package io.crossdock.rest;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogRecord;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads one page of a log. Partitions take turns, so that a busy one does not keep the others waiting. */
final class Replay {
    private static final long MAX_ANSWER_BYTES = 4 << 20;
    /** Bounds the work of one request whose filter matches little. */
    private static final int MAX_UNFINISHED_READS = 128;

    private final Exchange exchange;
    private final LogCursor cursor;
    private final int limit;
    private final Deque<Integer> unfinished;
    private final List<Map<String, Object>> records = new ArrayList<>();
    private final Promise<Void> done = Promise.promise();
    private long sizeBytes;
    private int unfinishedReads;

    private Replay(Exchange exchange, LogCursor cursor, int limit) {
        this.exchange = exchange;
        this.cursor = cursor;
        this.limit = limit;
        this.unfinished = new ArrayDeque<>(cursor.partitions());
    }

    static Future<?> run(Exchange exchange) {
        int limit = exchange.query().limit();
        return LogCursor.locate(exchange, "earliest", null).compose(cursor -> {
            Replay replay = new Replay(exchange, cursor, limit);
            replay.readNext();
            return replay.done.future().compose(read -> replay.answer());
        });
    }

    private void readNext() {
        if (unfinished.isEmpty()
                || records.size() >= limit
                || sizeBytes >= MAX_ANSWER_BYTES
                || unfinishedReads >= MAX_UNFINISHED_READS) {
            done.complete();
            return;
        }
        int share = Math.max(1, (limit - records.size()) / unfinished.size());
        int partition = unfinished.remove();
        exchange.session()
                .logs()
                .read(cursor.restOf(partition), share)
                .map(page -> take(partition, page))
                .onSuccess(page -> exchange.session().loop().execute(this::readNext))
                .onFailure(done::fail);
    }

    private LogPage take(int partition, LogPage page) {
        for (LogRecord record : page.records()) {
            records.add(JsonForm.writeRecord(partition, record.offset(), record.message()));
            sizeBytes += record.message().sizeBytes();
        }
        cursor.advance(partition, page.nextOffset());
        if (page.nextOffset() < page.endOffset()) {
            unfinished.add(partition);
            unfinishedReads++;
        }
        return page;
    }

    private Future<Void> answer() {
        Map<String, Object> answer = new LinkedHashMap<>();
        answer.put("records", records);
        answer.put("cursor", cursor.toString());
        answer.put("more", !unfinished.isEmpty());
        return exchange.json(200, answer);
    }
}
