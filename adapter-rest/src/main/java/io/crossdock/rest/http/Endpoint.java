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

    /** The template is the path, followed by the query parameters that it takes, as in {@code /v1/users?after&limit}. */
    public static Endpoint route(HttpMethod method, String template, Action action) {
        List<String> parts = List.of(template.split("[?&]"));
        return new Endpoint(method, parts.get(0), parts.subList(1, parts.size()), action);
    }

    boolean needsLogin() {
        return path.startsWith("/v1/");
    }

    /** The pattern captures nothing, because the router would decode malformed UTF-8 without complaint. */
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
