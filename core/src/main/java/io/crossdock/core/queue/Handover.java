package io.crossdock.core.queue;

/**
 * A delivery on its way to a consumer.
 *
 * @param token names this one lease; a queue's tokens ascend
 */
public record Handover(long id, long token, int failures, boolean redelivered, int sizeBytes) {}
