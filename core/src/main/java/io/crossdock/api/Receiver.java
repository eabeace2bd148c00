package io.crossdock.api;

/** Takes a consumer's deliveries, on the session's loop. It must not throw. */
public interface Receiver {
    /** Uses one credit. */
    void deliver(Delivery delivery, Message message);

    /** The broker closed the consumer, for instance because its queue was deleted. */
    void ended(Refusal why);

    /** A browser has shown every message that the queue held. Called once. */
    default void browsed() {}
}
