package io.crossdock.api;

import io.vertx.core.Future;
import java.util.List;

/** Gets topic messages with no storage between, for as long as it is open. It bounds its own buffer. */
public interface LiveSubscriber {
    /** Runs on the session's loop, and must not throw. */
    @FunctionalInterface
    interface Sink {
        /** Called once for a message, with every subscription that it matched. */
        void deliver(Message message, List<Subscription> matched);
    }

    /**
     * Every publish that starts on this node after this returns is seen.
     *
     * @return whether the id is new
     * @throws Refusal if it is forbidden, past a limit, or has a bad selector
     */
    boolean subscribe(Subscription subscription);

    /** Completes once the subscriptions so far see publishes on every node. Tell the client only then. */
    Future<Void> established();

    /**
     * Hands the sink the retained messages that a subscription matches, flagged as {@link Message#replayed}. Call it in
     * the same turn as {@link #subscribe}, and none arrives after a newer publish on its topic.
     */
    Future<Void> replayRetained(Subscription subscription);

    /** Holds back retained messages while the connection is not writable. Live ones still arrive. */
    void pauseReplay(boolean paused);

    /** Returns whether there was such a subscription. */
    boolean unsubscribe(String id);

    void close();
}
