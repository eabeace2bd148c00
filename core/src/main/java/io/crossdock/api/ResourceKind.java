package io.crossdock.api;

import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A kind of thing that administrators define by name. Core stores the definitions, and keeps a {@link Job} running on
 * the owner of its name for each.
 */
public interface ResourceKind {
    /** In the plural. It is stored with each definition. */
    String name();

    List<Setting<?>> settings();

    /** Whether it can reach outside the broker, so that only the broker's administrators may define it. */
    default boolean opensConnections() {
        return true;
    }

    /** The field, if any, that holds a map with keys of the user's choice. Its values are secret. */
    default String mapField() {
        return "";
    }

    /** Throws a refusal for settings that could never work. It runs off the loops, also where no broker runs. */
    void check(String name, Settings settings);

    /** The queue whose messages its job sends away, or null if there is none. */
    default @Nullable String sourceQueue(String name, Settings settings) {
        return null;
    }

    /**
     * Makes what must exist once the definition is acknowledged. The session is the broker's own, so that nothing depends
     * on the user who defined it. If there is a {@link #sourceQueue}, this runs again before each attempt of the job.
     */
    Future<?> prepare(Session session, String name, Settings settings);

    /** Removes what {@link #prepare} and the job have left, once the definition is deleted. The session is of the job's kind. */
    default Future<?> remove(Session system, String name, Settings settings) {
        return Future.succeededFuture();
    }

    /** As {@link #remove}, for a definition that has only left the configuration file. It must delete no message. */
    default Future<?> retire(Session system, String name, Settings settings) {
        return remove(system, name, settings);
    }

    /** Makes one attempt's job, on the loop of the context's session. It is empty for a kind that runs nothing. */
    default Optional<Job> newJob(String name, Settings settings, Job.Context context) {
        return Optional.empty();
    }

    /** The entries of the map field. */
    default Map<String, String> mapIn(Settings settings) {
        String prefix = mapField() + ".";
        Map<String, String> entries = new TreeMap<>();
        settings.values().forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                entries.put(key.substring(prefix.length()), value);
            }
        });
        return entries;
    }

    /** Reads fields as JSON or YAML gives them, and throws a refusal that names the first mistake. */
    default Settings parse(Map<String, ?> fields) {
        Map<String, String> declared = new HashMap<>();
        Map<String, String> free = new HashMap<>();
        fields.forEach((key, value) -> {
            if (key.equals(mapField()) && value instanceof Map<?, ?> map) {
                map.forEach((inner, text) -> free.put(key + "." + inner, Values.text(text)));
            } else if (!mapField().isEmpty() && key.startsWith(mapField() + ".")) {
                free.put(key, Values.text(value));
            } else if (value instanceof List<?> items) {
                declared.put(key, items.stream().map(Values::text).collect(Collectors.joining(",")));
            } else if (value != null) {
                declared.put(key, Values.text(value));
            }
        });
        return Settings.parse(declared, settings()).over(new Settings(free));
    }
}
