package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.journal.Extent;

/** A held message that a transaction will remove. */
public record Removal(long queueId, long id, Extent record) {}
