package io.crossdock.core.queue;

import io.crossdock.core.journal.Extent;

/** What the index knows of a message. Times and the key's hash are zero for none. */
public record Entry(long id, Extent record, long expiresAtMillis, long deliverAtMillis, long keyHash) {
    boolean isExpired(long nowMillis) {
        return expiresAtMillis != 0 && expiresAtMillis <= nowMillis;
    }
}
