package io.crossdock.api;

import io.netty.buffer.ByteBuf;
import org.jspecify.annotations.Nullable;

/**
 * A client's byte stream, over TCP or WebSocket, owned by one loop. Output is gathered and flushed once a turn. Until
 * {@link #loggedIn}, core bounds the bytes and the time that the client may use.
 */
public interface Connection {
    Loop loop();

    String remoteAddress();

    /** The address that the client reached. */
    java.net.InetSocketAddress localAddress();

    /** Whether it came by a listener's TLS port. */
    boolean isSecure();

    /** The user that the client's verified certificate names, or null. */
    @Nullable
    String certifiedUser();

    /** The buffer to append to. Ask again for each frame, and do not keep it. After a close, output is discarded. */
    ByteBuf out();

    /** Appends bytes that will not change; large ones are not copied, and are held once for all their receivers. */
    void write(byte[] bytes, int offset, int length);

    /** Its account with the node's memory budget, which its sessions share. */
    Memory memory();

    /** Output that the socket has not taken yet. */
    long unsentBytes();

    /** False while much is unsent; {@link ConnectionHandler#writable} tells when that ends. */
    boolean isWritable();

    /**
     * Stops or resumes reading and the read timeout. The handler is offered what it left unread on resuming, and once
     * more if the client hangs up meanwhile.
     */
    void pauseReading(boolean paused);

    /** Has the handler told when nothing was read, or nothing written, for this long. Zero turns one off. */
    void watchIdle(long readMillis, long writeMillis);

    void loggedIn();

    /** Over WebSocket, takes text frames as well as binary ones, and sends output that is UTF-8 as text. */
    default void useTextFrames() {}

    /** Sends what is waiting, if the client takes it soon, and closes. The reason is counted, and the detail logged. */
    void close(CloseReason reason, String detail);

    /** Closes with {@link CloseReason#REFUSED}. */
    default void close(String detail) {
        close(CloseReason.REFUSED, detail);
    }

    boolean isOpen();
}
