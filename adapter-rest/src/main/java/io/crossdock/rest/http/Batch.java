package io.crossdock.rest.http;

import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Answers a request whose items succeed or fail one by one. */
public final class Batch {
    private Batch() {}

    /** If any item failed, the answer is the first failure, so that a client that reads only the status loses nothing. */
    public static Future<Void> answer(Call call, List<Future<Map<String, Object>>> items) {
        return Future.join(items).transform(all -> {
            List<Map<String, Object>> results = new ArrayList<>(items.size());
            Problem first = null;
            for (Future<Map<String, Object>> item : items) {
                Problem problem = item.failed() ? Problem.of(item.cause()) : null;
                results.add(problem == null ? item.result() : problem.document());
                first = first == null ? problem : first;
            }
            if (first == null) {
                return call.json(200, Map.of("results", results));
            }
            first.send(call.routing(), Map.of("results", results));
            return Future.succeededFuture();
        });
    }
}
