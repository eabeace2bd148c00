package io.crossdock.api;

/** The limits that an adapter needs to know in order to refuse early. Core enforces them too, where it can see. */
public record Limits(
        int messageBytes,
        int topicBytes,
        int topicLevels,
        int propertiesBytes,
        int propertiesDepth,
        int selectorBytes,
        int selectorDepth,
        int preLoginBytes,
        long liveBufferBytes) {}
