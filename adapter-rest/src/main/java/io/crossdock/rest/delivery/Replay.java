package io.crossdock.rest.delivery;

import io.crossdock.api.LogPage;
import io.crossdock.api.LogRecord;
import io.crossdock.api.LogStart;
import io.crossdock.api.Logs;
import io.crossdock.rest.codec.JsonForm;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads one page of a log. Partitions take turns, so that a busy one does not keep the others waiting. */
public final class Replay {
    private static final long MAX_ANSWER_BYTES = 4 << 20;
    /** Bounds the work of a request whose filter matches few records. */
    private static final int MAX_UNFINISHED_READS = 128;

    private final Call call;
    private final LogCursor cursor;
    private final List<Long> endOffsets;
    private final int limit;
    private final Deque<Integer> unfinished;
    private final List<Map<String, Object>> records = new ArrayList<>();
    private final Promise<Void> done = Promise.promise();
    private long sizeBytes;
    private int unfinishedReads;

    private Replay(Call call, LogCursor cursor, List<Long> endOffsets, int limit) {
        this.endOffsets = endOffsets;
        this.call = call;
        this.cursor = cursor;
        this.limit = limit;
        this.unfinished = new ArrayDeque<>(cursor.partitions());
    }

    public static Future<?> run(Call call) {
        int limit = call.query().limit();
        String to = call.query().text("to", "latest");
        LogStart end = LogCursor.query(call, Map.of("from", to), to).from();
        Logs logs = call.session().logs();
        return LogCursor.locate(call, "earliest", null)
                .compose(cursor -> logs.locate(cursor.rest().log(), end).compose(endOffsets -> {
                    Replay replay = new Replay(call, cursor, endOffsets, limit);
                    replay.readNext();
                    return replay.done.future().compose(read -> replay.answer());
                }));
    }

    private void readNext() {
        if (unfinished.isEmpty()
                || records.size() >= limit
                || sizeBytes >= MAX_ANSWER_BYTES
                || (sizeBytes > 0 && call.session().memory().isShort())
                || unfinishedReads >= MAX_UNFINISHED_READS) {
            done.complete();
            return;
        }
        int share = Math.max(1, (limit - records.size()) / unfinished.size());
        int partition = unfinished.remove();
        call.session()
                .logs()
                .read(cursor.restOf(partition), share)
                .map(page -> take(partition, page))
                .onSuccess(page -> call.session().loop().execute(this::readNext))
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
        return call.json(200, answer);
    }
}
