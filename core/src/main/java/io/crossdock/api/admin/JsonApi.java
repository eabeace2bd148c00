package io.crossdock.api.admin;

import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Another broker's management API, which an adapter serves below a path of the HTTP port. The REST adapter logs each request
 * in, reads its body and writes the answer.
 */
public interface JsonApi {
    /**
     * A login, which closes once it has been answered.
     *
     * @param session in the usual namespace if the user may enter that, and else in another that it may
     * @param usualNamespace where a client of the adapter's listener would be that names none
     */
    record Visitor(Session session, String usualNamespace) {}

    /** The path holds the decoded segments after the prefix. */
    record Request(Visitor visitor, String method, List<String> path, Map<String, String> query, Map<String, ?> body) {}

    /** A document of maps, lists and single values, or null for no body. */
    record Answer(int status, @Nullable Object document, Map<String, String> headers) {
        public Answer(int status, @Nullable Object document) {
            this(status, document, Map.of());
        }
    }

    /** Such as {@code /api/}. */
    String prefix();

    /** The listener whose namespace is the usual one. */
    String listener();

    /** Runs on the session's loop. */
    Future<Answer> answer(Request request);

    /** Words a refusal, of the login or of {@link #answer}, as that API does. */
    Answer refuse(Refusal refusal);
}
