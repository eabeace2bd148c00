package io.crossdock.core.engine.queue.consumer;

import io.crossdock.core.engine.queue.store.Entry;

/**
 * A delivery on its way to a consumer.
 *
 * @param token identifies this one lease; a queue's tokens ascend
 */
public record Handover(Entry entry, long token, int failures, boolean redelivered) {
    public long id() {
        return entry.id();
    }

    public int sizeBytes() {
        return entry.record().sizeBytes();
    }
}
