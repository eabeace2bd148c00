package io.crossdock.rest;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogRecord;
import io.crossdock.api.LogStart;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Reads one page of a log. Partitions take turns, so that a busy one does not keep the others waiting. */
final class Replay {
    private static final long MAX_ANSWER_BYTES = 4 << 20;
    /** Bounds the work of one request whose filter matches little. */
    private static final int MAX_UNFINISHED_READS = 128;

    private final Exchange exchange;
    private final LogCursor cursor;
    private final List<Long> endOffsets;
    private final int limit;
    private final Deque<Integer> unfinished;
    private final List<Map<String, Object>> records = new ArrayList<>();
    private final Promise<Void> done = Promise.promise();
    private long sizeBytes;
    private int unfinishedReads;

    private Replay(Exchange exchange, LogCursor cursor, List<Long> endOffsets, int limit) {
        this.endOffsets = endOffsets;
        this.exchange = exchange;
        this.cursor = cursor;
        this.limit = limit;
        this.unfinished = new ArrayDeque<>(cursor.partitions());
    }

    static Future<?> run(Exchange exchange) {
        int limit = exchange.query().limit();
        String to = Objects.requireNonNullElse(exchange.query().text("to"), "latest");
        LogStart end = LogCursor.query(exchange, Map.of("from", to), to).from();
        return LogCursor.locate(exchange, "earliest", null)
                .compose(cursor -> exchange.session()
                        .logs()
                        .locate(cursor.rest().log(), end)
                        .compose(endOffsets -> {
                            Replay replay = new Replay(exchange, cursor, endOffsets, limit);
                            replay.readNext();
                            return replay.done.future().compose(read -> replay.answer());
                        }));
    }

    private void readNext() {
        if (unfinished.isEmpty()
                || records.size() >= limit
                || sizeBytes >= MAX_ANSWER_BYTES
                || (sizeBytes > 0 && exchange.session().memory().isShort())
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
        long endOffset = Math.min(page.endOffset(), endOffsets.get(partition));
        for (LogRecord record : page.records()) {
            if (record.offset() < endOffset) {
                records.add(JsonForm.writeRecord(partition, record.offset(), record.message()));
                sizeBytes += record.message().sizeBytes();
            }
        }
        cursor.advance(partition, Math.min(page.nextOffset(), endOffset));
        if (page.nextOffset() < endOffset) {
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
