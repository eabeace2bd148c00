package io.crossdock.api;

import io.netty.buffer.ByteBuf;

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

    /** The broker is stopping: a last chance to tell the client. The connection closes next. */
    default void stopping() {}

    /** The user has lost a right: a last chance to tell the client. The connection closes next. */
    default void revoked(Refusal why) {}

    /** The client holds memory that others need, and makes no progress: a last chance to tell it. The connection closes next. */
    default void evicted(Refusal why) {}

    /** Called once, whichever side closed, and never from within {@link Connection#close}. */
    void closed(String reason);
}
