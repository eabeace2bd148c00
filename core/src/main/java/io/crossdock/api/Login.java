package io.crossdock.api;

import io.vertx.core.Future;
import org.jspecify.annotations.Nullable;

/**
 * A client whose credentials have passed, for a protocol that names its namespace or its client id only afterwards. It
 * counts as one of its user's connections. Use it on the connection's loop.
 */
public interface Login {
    /**
     * Opens the connection's session, once. It fails with {@link Reason#FORBIDDEN} or {@link Reason#NOT_FOUND} for a
     * namespace that the user cannot enter, and with {@link Reason#FULL} at a limit.
     *
     * @param namespace null if the client names none
     */
    Future<Session> enter(@Nullable String namespace, Client client);
}
