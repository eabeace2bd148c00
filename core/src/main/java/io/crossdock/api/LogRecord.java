package io.crossdock.api;

/**
 * A message at its place in a log.
 *
 * @param captured whether the log took it from a topic, rather than by its own name
 */
public record LogRecord(int partition, long offset, Message message, boolean captured) {}
