package io.crossdock.api.admin;

import io.crossdock.api.Session;
import io.vertx.core.Future;
import java.util.List;

/** The broker's object store, for its operators. Call it on the session's loop. */
public interface ObjectStoreAdmin {
    /**
     * How one shard stands with the store.
     *
     * @param waitingBytes of the sealed segments that have yet to be uploaded
     * @param problem why they cannot be, or empty
     */
    record Shard(String name, long objects, long storedBytes, long waitingBytes, String problem) {}

    /** A backup in the store, with the size of its data, and how much of that the store lacked. */
    record Saved(String name, long sizeBytes, long copiedBytes) {}

    boolean exists();

    /** Needs a monitor of the whole broker. */
    Future<List<Shard>> status(Session session);

    /** Takes the store from any other broker, whose further objects are then deleted. Needs an administrator of the whole broker. */
    Future<Void> claim(Session session);

    /** Writes a backup to the store. Needs an administrator of the whole broker. */
    Future<Saved> backUp(Session session, String name);
}
