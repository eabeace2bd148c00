package io.crossdock.core.queue;

import io.crossdock.core.journal.Extent;

/** A held message that a transaction will remove. */
public record Removal(long queueId, long id, Extent record) {}
