package io.crossdock.api.admin;

import io.crossdock.api.Setting;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/**
 * A session's view of what administrators define by name: {@code bridges}, {@code webhooks}, {@code schemas}, and any
 * kind that a plug-in adds. Every call needs an administrator, and changes are synced before their futures complete.
 */
public interface Resources {
    /**
     * One definition.
     *
     * @param settings every setting but the secret ones, as it is written
     * @param secrets the names of the secret settings that are set
     * @param status for one that runs: its state, node, counts and last error
     */
    record Resource(String name, Map<String, String> settings, List<String> secrets, Map<String, Object> status) {}

    /**
     * Creates it or replaces it whole, and returns whether it is new.
     *
     * @param fields as JSON or YAML gives them: texts, numbers, booleans, lists and maps. Under {@code secrets} they may
     *     list secret settings that keep their stored values, as long as {@code url} does.
     */
    Future<Boolean> define(String kind, String name, Map<String, ?> fields);

    Future<Void> delete(String kind, String name);

    /** In order of name. */
    Future<List<Resource>> list(String kind);

    /** The names of those that the configuration file was the last to define. */
    Future<List<String>> declared(String kind);

    Future<Resource> describe(String kind, String name);

    /** What can be set on one of this kind. It needs no right. */
    List<Setting<?>> settings(String kind);
}
