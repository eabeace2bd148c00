package io.crossdock.api;

import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;

/** A protocol's side of one connection, called on its loop. If a call throws, that connection closes. */
public interface ConnectionHandler {
    /**
     * Consumes whole frames and leaves the rest, which is offered again with more. Refuse a frame that is too large by
     * its header. The buffer is valid only during the call.
     */
    void received(ByteBuf in);

    default void writable() {}

    default void readIdle() {}

    default void writeIdle() {}

    /**
     * Whether it has taken a request that it has yet to answer. A node that stops or is drained reads no more, and waits
     * a few seconds for this to be false. Core knows of the publishes that await their confirmation.
     */
    default boolean owesAnswers() {
        return false;
    }

    /**
     * Gives up what the client will ask another node for as soon as it is told to go, such as its locks and temporary
     * queues. It comes between {@link #owesAnswers} and {@link #stopping}, unless the node has lost its cluster.
     */
    default Future<?> leaving() {
        return Future.succeededFuture();
    }

    /**
     * Whether it only turns its client away, and closes the connection itself. Any other handler's connection is closed at once if it was
     * made while the node takes no clients. This one's gets a second.
     */
    default boolean turnsAway() {
        return false;
    }

    /** The node is stopping or being drained: a last chance to tell the client. The connection closes next. */
    default void stopping() {}

    /** The user has lost a right: a last chance to tell the client. The connection closes next. */
    default void revoked(Refusal why) {}

    /** The client holds memory that others need, and makes no progress: a last chance to tell it. The connection closes next. */
    default void evicted(Refusal why) {}

    /** Called once, whichever side closed, and never from within {@link Connection#close}. */
    void closed(String reason);
}
