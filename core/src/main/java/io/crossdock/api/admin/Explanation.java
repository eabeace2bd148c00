package io.crossdock.api.admin;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where a message would go.
 *
 * @param refusal why the send would fail, or null
 * @param nearMisses the nearest first
 * @param omittedTargets how many more would get it than are listed
 * @param routedAs the topic, queue or log that an exchange's key names, which is the address that receivers see; or null
 */
public record Explanation(
        @Nullable String refusal,
        List<Target> targets,
        long omittedTargets,
        List<NearMiss> nearMisses,
        List<String> notes,
        @Nullable String routedAs) {
    /** What keeps a message from a receiver. */
    public enum Obstacle {
        FILTER,
        SELECTOR,
        PERMISSION,
        SCHEMA,
        NAME
    }

    /**
     * A queue, a log or a live subscriber that would get it.
     *
     * @param address that of the queue or log; null for a subscriber, which has a client instead
     * @param via the subscription or binding that matches, or null if it is sent there by name
     * @param warning why it might get no further, or null
     */
    public record Target(
            @Nullable String address,
            @Nullable Party client,
            @Nullable String via,
            @Nullable String warning) {}

    /**
     * One that would not get it, although it looks meant to.
     *
     * @param suggestion an address that would reach it, or null
     * @param distance smaller is nearer
     */
    public record NearMiss(
            @Nullable String address,
            @Nullable Party client,
            @Nullable String via,
            Obstacle obstacle,
            String why,
            @Nullable String suggestion,
            int distance) {}
}
