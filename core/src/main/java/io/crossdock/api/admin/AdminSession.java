package io.crossdock.api.admin;

import io.crossdock.api.Session;
import io.vertx.core.Future;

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

    /** Needs a monitor of the whole broker. A single node is a cluster of one. */
    Future<Nodes.Status> clusterStatus();

    /** Needs an administrator of the whole broker. It completes once the state is stored; replicas and leaders then move. */
    Future<Void> setDesiredState(int node, Nodes.DesiredState desiredState);
}
