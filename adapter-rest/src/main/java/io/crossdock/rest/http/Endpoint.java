package io.crossdock.rest.http;

import io.vertx.core.Future;
import io.vertx.core.http.HttpMethod;
import java.util.List;

/**
 * One operation of the API.
 *
 * @param path as OpenAPI writes it; {@code {topic}} takes the rest of the path, and any other name one segment
 * @param query the parameters that it takes; others are refused
 */
public record Endpoint(HttpMethod method, String path, List<String> query, Action action) {
    /** Answers a request. Its session closes when the future completes, and a failure becomes a problem document. */
    @FunctionalInterface
    public interface Action {
        Future<?> run(Call call);
    }

    public static final String METRICS_PATH = "/metrics";
    private static final String REST_OF_PATH = "{topic}";

    public static Endpoint of(HttpMethod method, String path, Action action, String... query) {
        return new Endpoint(method, path, List.of(query), action);
    }

    boolean needsLogin() {
        return path.startsWith("/v1/");
    }

    /** Captures nothing, because the router would decode malformed UTF-8 without complaint. */
    public String regex() {
        return path.replace(".", "\\.").replace(REST_OF_PATH, "(?s:.*)").replaceAll("\\{\\w+}", "[^/]+");
    }

    /** A parameter of a path that matched, still percent-encoded. */
    String extract(String parameter, String requestPath) {
        int start = 0;
        for (int i = path.indexOf('{' + parameter + '}') - 1; i >= 0; i--) {
            if (path.charAt(i) == '/') {
                start = requestPath.indexOf('/', start) + 1;
            }
        }
        int end = path.endsWith(REST_OF_PATH) ? -1 : requestPath.indexOf('/', start);
        return end < 0 ? requestPath.substring(start) : requestPath.substring(start, end);
    }
}
