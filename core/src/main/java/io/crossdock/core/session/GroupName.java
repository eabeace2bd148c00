package io.crossdock.core.session;

import io.crossdock.api.LogGroups;
import io.crossdock.core.definitions.QueueDefinition;
import org.jspecify.annotations.Nullable;

/** The log and the shared group that a queue serves. */
record GroupName(String log, String group) {
    /** Null for any other queue. */
    static @Nullable GroupName of(QueueDefinition queue) {
        return of(queue.name());
    }

    static @Nullable GroupName of(String queue) {
        String[] parts = queue.split("/", 3);
        return queue.startsWith(LogGroups.QUEUE_PREFIX) && parts.length == 3 ? new GroupName(parts[1], parts[2]) : null;
    }
}
