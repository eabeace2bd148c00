package io.crossdock.amqp.v091.management;

import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One operation. An action's result is the answer's document, unless it is an {@link JsonApi.Answer}.
 *
 * @param path its segments, of which one in braces stands for any
 */
record Route(String method, List<String> path, Action action) {
    @FunctionalInterface
    interface Action {
        Future<?> run(Visit visit);
    }

    /** The template is like {@code GET queues/{vhost}}. */
    static Route of(String template, Action action) {
        List<String> words = List.of(template.split("[ /]"));
        return new Route(words.get(0), words.subList(1, words.size()), action);
    }

    /** A list of all virtual hosts, and the same of one. */
    static Stream<Route> lists(String path, Action action) {
        return Stream.of(of("GET " + path, action), of("GET " + path + "/{vhost}", action));
    }

    /** The values of its variables, or null if the path is another's. */
    @Nullable
    Map<String, String> match(List<String> segments) {
        if (segments.size() != path.size()) {
            return null;
        }
        Map<String, String> values = new HashMap<>();
        for (int i = 0; i < path.size(); i++) {
            String own = path.get(i);
            if (own.startsWith("{")) {
                values.put(own.substring(1, own.length() - 1), segments.get(i));
            } else if (!own.equals(segments.get(i))) {
                return null;
            }
        }
        return values;
    }
}
