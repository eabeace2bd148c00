package io.crossdock.api.admin;

import io.crossdock.api.Session;
import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/** What a session can do to administer the broker. Each call checks the session's rights. */
public interface AdminSession {
    /** Every session that the broker opens is one. */
    static AdminSession of(Session session) {
        return (AdminSession) session;
    }

    Users users();

    Namespaces namespaces();

    Policies policies();

    LogGroups groups();

    Resources resources();

    Insight insight();

    ShardAdmin shards();

    Abilities abilities();

    /**
     * A text that changes whenever a definition does, or null if there is none. It checks no right, and any thread may ask.
     *
     * @param kind as the REST API's paths name it, such as {@code queues} or {@code users}
     */
    @Nullable
    String versionOf(String kind, String name);

    /**
     * Has this session's next change of a definition refused if the check throws a refusal. Nothing can come between the check
     * and the change, on any node. The check runs on another thread, and perhaps several times.
     */
    void changeOnlyIf(Runnable check);

    /** Needs a monitor of the whole broker. */
    StandbyStatus standby();

    /** Needs a monitor of the whole broker. A single node is a cluster of one. */
    Future<Nodes.Status> clusterStatus();

    /** Needs an administrator of the whole broker. It completes once the state is stored; replicas and leaders then move. */
    Future<Void> setDesiredState(int node, Nodes.DesiredState desiredState);
}
