package io.crossdock.api;

/** A message at its place in a log. */
public record LogRecord(int partition, long offset, Message message) {}
