package io.crossdock.api;

import io.vertx.core.Future;
import java.util.Map;

/**
 * One kind of named definition, such as queues. It is a section of the configuration file and of an export: a map from
 * names to fields. Fields are maps, lists and single values. From the file every single value is a String, as it was
 * typed; from JSON it may also be a Number, a Boolean or null.
 */
public interface Section {
    /** The protocol of the session that applies the configuration file. */
    String FILE_PROTOCOL = "config";

    String key();

    /** Whether the broker has one such section for all namespaces, rather than one in each. */
    default boolean isBrokerWide() {
        return false;
    }

    /** Lower ones are defined first. Queues and logs have 20, exchanges 30 and users 90. */
    default int order() {
        return 50;
    }

    /**
     * Runs on any thread, also where no broker runs.
     *
     * @throws Refusal for a mistake; if its text starts with a field's name or quotes one, that field's line is shown
     */
    void check(String name, Map<String, ?> fields);

    /** Creates or replaces it. Runs on the session's loop once every adapter has started, on each node at each start. */
    Future<?> define(Session session, String name, Map<String, ?> fields);

    /** What exists now, as {@link #define} takes it, without secrets. The session is an administrator's. */
    Future<Map<String, Map<String, Object>>> export(Session session);

    /** Makes the broker match the configuration file, whose section may be empty. What the file lacks stays, by default. */
    default Future<?> declare(Session system, Map<String, Map<String, ?>> entries) {
        return defineAll(system, entries);
    }

    /** Whether a field, which is no secret, keeps its exported value at a start if the file does not state it. */
    default boolean leavesAlone(String field) {
        return false;
    }

    /** Whether {@link #withdraw} needs to know what the file last said in this field, which is no secret. */
    default boolean withdraws(String field) {
        return false;
    }

    /**
     * Undoes what the file said of a name at the last start, and no longer does. Runs after {@link #declare}.
     *
     * @param former what the file said in the fields that it {@link #withdraws}
     * @param fields what it says now, with the fields that are left alone
     * @param inFile whether the file still has the name
     */
    default Future<?> withdraw(
            Session system, String name, Map<String, ?> former, Map<String, ?> fields, boolean inFile) {
        return Future.succeededFuture();
    }

    /** Tries every entry. A failure names the first that was refused. */
    default Future<?> defineAll(Session session, Map<String, Map<String, ?>> entries) {
        return Futures.forEach(
                entries.entrySet().stream(), entry -> defineNamed(session, entry.getKey(), entry.getValue()));
    }

    default Future<?> defineNamed(Session session, String name, Map<String, ?> fields) {
        return Future.succeededFuture()
                .compose(start -> define(session, name, fields).mapEmpty())
                .recover(failure -> Future.failedFuture(Refusal.from(failure).within(key() + " " + Text.quote(name))));
    }
}
