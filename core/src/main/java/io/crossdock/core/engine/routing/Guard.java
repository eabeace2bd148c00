package io.crossdock.core.engine.routing;

import io.crossdock.api.Address;
import io.crossdock.api.ExchangeBinding;
import io.crossdock.api.Topic;
import io.crossdock.core.engine.catalog.LogDefinition;
import io.crossdock.core.engine.catalog.Owner;

/** Checks that the owner of a stored subscription or binding may still receive. The router asks when it makes a route. */
public interface Guard {
    /** For the subscription of a queue or a log. */
    boolean passes(Owner owner, Topic topic);

    /** Whether the subscriptions of all the clients of this owner's user pass. It may answer false if that is hard to tell. */
    default boolean passesEveryClient(Owner owner, Topic topic) {
        return false;
    }

    /** The source is the binding's exchange, or the topic that a key stands for if the exchange is mounted. */
    boolean passes(ExchangeBinding binding, Address source);

    /** A live subscriber's filter was checked when it subscribed, but some of its topics may be denied to it. */
    default boolean passes(Destination.Live subscriber, Topic topic) {
        return true;
    }

    /** The guard for what a log publishes on its home topic. */
    default Guard forRecordsOf(LogDefinition log) {
        return this;
    }
}
