package io.crossdock.api.admin;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One thing that happened to a message.
 *
 * @param message null if only its place is known, as when it expires unread
 * @param place the queue or log where it happened, or null
 */
public record TraceEvent(
        long atMicros,
        int node,
        Step step,
        @Nullable Subject message,
        @Nullable String place,
        @Nullable Party client,
        String detail) {
    /** In the order in which a message meets them. */
    public enum Step {
        ACCEPTED,
        REFUSED,
        ROUTED,
        UNMATCHED,
        STORED,
        DELIVERED,
        SETTLED,
        RETRIED,
        EXPIRED,
        DEAD_LETTERED,
        DROPPED
    }

    /**
     * What tells a message from others.
     *
     * @param tag a hash of its body and timestamp, the same on every node
     * @param preview the start of its body, if that is text
     */
    public record Subject(
            String tag,
            String address,
            int sizeBytes,
            @Nullable String preview,
            @Nullable String traceparent) {}

    /** Some events, and how many more did not fit. */
    public record Batch(List<TraceEvent> events, long missed) {}
}
