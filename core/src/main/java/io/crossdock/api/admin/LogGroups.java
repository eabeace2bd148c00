package io.crossdock.api.admin;

import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Logs;
import io.crossdock.api.QueueSpec;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/**
 * A session's view of the groups that read logs. A shared group is a queue that the broker fills from the log, a window
 * at a time; {@link Logs#follow} joins one, and {@link #queueName} reaches its settings and receipts.
 */
public interface LogGroups {
    String QUEUE_PREFIX = QueueSpec.RESERVED_PREFIX + "log/";

    /** The shared group of a bridge is this and its name. */
    String BRIDGE_PREFIX = "bridge.";

    static String queueName(String log, String group) {
        return QUEUE_PREFIX + log + "/" + group;
    }

    /** Creates the query's group unless it exists, and returns whether it did. Options that differ are a conflict. */
    Future<Boolean> declare(LogQuery query);

    /** In order of name. */
    Future<List<GroupStatus>> list(String log);

    /** Moves a group back or forward. What its readers hold stays with them. */
    Future<Void> rewind(String log, String group, LogStart to);

    /** As the other, for one partition. The group stays where it is in the rest. */
    Future<Void> rewind(String log, String group, int partition, LogStart to);

    Future<Void> delete(String log, String group);

    /** By partition, the records that a shared group has taken and not settled. It reads them, so it costs more than {@link #list}. */
    Future<Map<Integer, Long>> unsettled(String log, String group);
}
