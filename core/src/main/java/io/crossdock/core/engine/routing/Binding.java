package io.crossdock.core.engine.routing;

import io.crossdock.api.Client;
import io.crossdock.api.Message;
import io.crossdock.api.Subscription;
import io.crossdock.core.engine.catalog.Owner;
import io.crossdock.core.engine.selector.Selector;
import org.jspecify.annotations.Nullable;

/** A subscription in the router. Two are equal only if they are the same object. */
public final class Binding {
    final Destination destination;
    /** Null for a live subscriber, whose connection is closed if it loses a right. */
    final @Nullable Owner owner;

    private final Subscription subscription;
    private final @Nullable Selector selector;
    private final String protocol;

    /** The selector has been checked against the limits. */
    public Binding(Destination destination, Subscription subscription, String protocol) {
        this(destination, subscription, protocol, null);
    }

    Binding(Destination destination, Subscription subscription, String protocol, @Nullable Owner owner) {
        this.owner = owner;
        this.destination = destination;
        this.subscription = subscription;
        this.selector = Selector.parseStored(subscription.selector());
        this.protocol = protocol;
    }

    public Subscription subscription() {
        return subscription;
    }

    boolean isConditional() {
        return selector != null || subscription.exceptClient() != null;
    }

    public boolean accepts(Message message, @Nullable Client publisher) {
        return !isOwn(publisher, protocol, subscription.exceptClient())
                && (selector == null || selector.matches(message, 0));
    }

    /** Whether a subscription of this protocol leaves out what the publisher sends. */
    public static boolean isOwn(@Nullable Client publisher, String protocol, @Nullable String exceptClient) {
        return publisher != null
                && publisher.id().equals(exceptClient)
                && publisher.protocol().equals(protocol);
    }
}
