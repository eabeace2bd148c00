package io.crossdock.api;

import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A session's view of the logs. Changes are synced before their futures complete. */
public interface Logs {
    /** Creates the log unless it exists, and returns whether it did. An existing log stays as it is. */
    Future<Boolean> declare(LogSpec spec);

    /** Creates the log, or replaces its settings and subscriptions. Returns whether it is new. */
    Future<Boolean> define(LogSpec spec);

    Future<Void> delete(String name);

    /** The definition, or null if there is no such log. */
    @Nullable
    LogSpec find(String name);

    /** In order of name. */
    List<LogSpec> list();

    Future<LogStatus> describe(String name);

    /**
     * Sets defaults for the logs whose names match a pattern, in which {@code *} is any text. Longer patterns win, and
     * empty settings remove the pattern. It needs an administrator.
     */
    Future<Void> defineDefaults(String pattern, Settings settings);

    Map<String, Settings> defaults();

    /** What the defaults by pattern give to a log of this name. */
    Settings inherited(String name);

    /** The offset at which a reader would start, for each partition. */
    Future<List<Long>> locate(String name, LogStart from);

    /**
     * Reads about a MiB at most from the query's partition. A filter can leave a page empty before the end, so go on
     * until its next offset is its end offset.
     */
    Future<LogPage> read(LogQuery query, int maxRecords);

    /**
     * Pushes records, old and then new, in order within each partition. The start is fixed before the future completes.
     *
     * @param create whether a missing log is created, if the operator allows that
     */
    Future<Consumer> follow(LogQuery query, boolean create, Receiver receiver);
}
