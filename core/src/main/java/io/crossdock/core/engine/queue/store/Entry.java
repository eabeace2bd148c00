package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.journal.Extent;

/** What the index knows of a message. Times and the key's hash are zero for none. */
public record Entry(long id, Extent record, long expiresAtMillis, long deliverAtMillis, long keyHash) {
    public boolean isExpired(long nowMillis) {
        return expiresAtMillis != 0 && expiresAtMillis <= nowMillis;
    }
}
