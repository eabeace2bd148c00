package io.crossdock.api;

import io.vertx.core.Future;

/**
 * One client's account with the node's memory budget. Call it only on the client's loop.
 *
 * <p>Core charges what passes through it: unread input, unconfirmed publishes, reads, and unsent output. An adapter adds
 * only what it keeps in buffers of its own. Whatever is still charged when the client goes is given back.
 */
public interface Memory {
    /** Memory that is in use until it is released. Releasing it again does nothing. */
    @FunctionalInterface
    interface Charge {
        void release();
    }

    /**
     * Counts input that the adapter has consumed and not yet published, such as the first frames of a message. A negative
     * size gives it back. Core stops reading from a {@link Connection} that has had its share.
     */
    void holdInput(long sizeBytes);

    /** Completes once the client may send more. Only an adapter that reads from something other than a connection waits for it. */
    Future<Void> inputRoom();

    /**
     * Counts something that waits in the adapter to be sent.
     *
     * @param body the object that takes the memory, which is counted once however many clients hold it
     */
    Charge holdOutput(Object body, long sizeBytes);

    /**
     * Counts something that stays until the client ends it, such as a channel. A negative size gives it back. Throws a
     * refusal that names it if there is no room.
     */
    void holdState(String what, long sizeBytes);

    /** Whether memory for output is short, so that a client should be handed only a little at a time. */
    boolean isShort();
}
