package io.crossdock.api.admin;

import io.crossdock.api.Address;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.vertx.core.Future;
import java.util.List;

/** A session's view of namespaces and of the shares between them. It shows only those that its user has a role in. */
public interface Namespaces {
    /**
     * A namespace, and what it holds.
     *
     * @param quotas the values of {@link NamespaceSettings} that were set
     * @param connections those on this node
     * @param diskLimitBytes the quota in force, or zero for none
     * @param memoryBytes what it holds on this node
     */
    record Status(
            String name,
            Settings quotas,
            int queues,
            int logs,
            int connections,
            long diskBytes,
            long diskLimitBytes,
            long memoryBytes,
            long memoryLimitBytes) {}

    /** Whether the user administers the whole broker, and not only namespaces. */
    boolean administersBroker();

    /** The namespaces that the user may enter, in order. */
    List<String> own();

    /** Opens a session for the same user in one of {@link #own}. The caller must close it. */
    Future<Session> enter(String name);

    /** The values of {@link NamespaceSettings} in the session's own namespace. It needs no right. */
    Settings settings();

    /** Those that the user monitors or administers, in order of name. */
    List<Status> list();

    /** Throws a refusal unless the user monitors or administers it. */
    Status describe(String name);

    /** Creates a namespace or replaces its quotas, and returns whether it is new. It needs the broker's administrator. */
    Future<Boolean> define(String name, Settings quotas);

    /**
     * Closes its clients, and deletes it with its messages, definitions, shares and users. It needs the broker's
     * administrator. Without {@code force}, one that holds anything or has clients is refused.
     */
    Future<Void> delete(String name, boolean force);

    /** The shares from and to the namespaces that the user monitors or administers, in order of name. */
    List<ShareSpec> shares();

    /** Whether the session's namespace has this queue or log only by a share. */
    boolean hasBorrowed(Address address);

    /** Returns whether the share is new. It needs an administrator of both namespaces. */
    Future<Boolean> share(ShareSpec spec);

    /** An administrator of either namespace may end a share. */
    Future<Void> unshare(String name);
}
