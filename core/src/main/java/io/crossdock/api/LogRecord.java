package io.crossdock.api;

/** A message at its place in a log. */
public record LogRecord(int partition, long offset, Message message) {
    /** Whether the log took it from a topic, rather than by its own name. */
    public boolean captured() {
        return message.address() instanceof Topic;
    }
}
