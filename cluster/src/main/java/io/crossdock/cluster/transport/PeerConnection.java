package io.crossdock.cluster.transport;

import io.netty.buffer.ByteBuf;

/** One connection to another node, used only on its loop. Frames arrive whole and in order, until it closes. */
public interface PeerConnection {
    /** Hears one connection, on its loop. */
    interface Listener {
        /** The bytes are the listener's to keep. */
        void received(byte[] frame);

        /** Part of a long frame has arrived. */
        default void receiving() {}

        /** Is called once, whichever end closed it, and never within a call of the connection. */
        void closed();
    }

    /** The version of the link that both ends agreed on. */
    int version();

    /**
     * Sends the buffer's readable bytes by the end of the loop's turn. It leaves the buffer as it is, and the bytes must
     * never change. Callers bound what they have sent and the other end has not answered.
     */
    void send(ByteBuf frame);

    /** Frames that have not left yet may be lost. */
    void close();
}
