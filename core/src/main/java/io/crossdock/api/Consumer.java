package io.crossdock.api;

import io.vertx.core.Future;

/** Reads a queue or a log under credit, which starts at zero. */
public interface Consumer {
    /** Allows this many more deliveries. */
    void grant(long credit);

    /** Delivers what is available now, within the credit, then drops the rest of the credit and completes. */
    Future<Void> drain();

    /** Drops all credit. Deliveries that are on their way arrive before this completes. */
    Future<Void> revoke();

    /** Set while the connection is not writable. A few MiB may still arrive. */
    void pause(boolean paused);

    /** Ends deliveries, and leaves the unsettled ones to be settled, or returned by {@link #close}. */
    Future<Void> cancel();

    /**
     * Ends deliveries at once. Those that the receiver got and has neither settled nor put in a transaction are settled
     * as given, unless they have a lease of their own.
     */
    Future<Void> close(Settlement unsettled);
}
