package io.crossdock.core.broker.session;

import io.crossdock.api.QueueSpec;
import io.crossdock.api.admin.LogGroups;
import io.crossdock.core.engine.catalog.QueueDefinition;
import org.jspecify.annotations.Nullable;

/** The log and the shared group that a queue serves. */
public record GroupName(String log, String group) {
    /** Null for any other queue. */
    public static @Nullable GroupName of(QueueDefinition queue) {
        return queue.scope() == QueueSpec.Scope.LOG_GROUP ? of(queue.name()) : null;
    }

    public static @Nullable GroupName of(String queue) {
        String[] parts = queue.split("/", 3);
        return queue.startsWith(LogGroups.QUEUE_PREFIX) && parts.length == 3 ? new GroupName(parts[1], parts[2]) : null;
    }
}
