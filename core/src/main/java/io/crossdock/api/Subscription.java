package io.crossdock.api;

import org.jspecify.annotations.Nullable;

/**
 * A topic filter with its options, held by a live subscriber, a queue or a log.
 *
 * @param id unique within its holder; subscribing again with it replaces the subscription
 * @param exceptClient leaves out what sessions with this client id and the subscriber's protocol publish
 * @param tag the adapter's own options, which core only keeps
 */
public record Subscription(
        String id,
        TopicFilter filter,
        @Nullable String selector,
        @Nullable String exceptClient,
        long tag) {

    public static Subscription of(TopicFilter filter) {
        return of(filter, null);
    }

    public static Subscription of(TopicFilter filter, @Nullable String selector) {
        return new Subscription(
                selector == null ? filter.toString() : filter + " " + selector, filter, selector, null, 0);
    }
}
