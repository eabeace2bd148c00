package io.crossdock.core.broker.net;

import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslHandler;

/**
 * Closing under a client that is still sending would reset the connection, and the client would never read why it was
 * closed. So output ends first, and the caller discards input until the client closes too, or time is up.
 */
final class Linger {
    private Linger() {}

    static void begin(DuplexChannel socket) {
        socket.config().setAutoRead(true);
        SslHandler tls = socket.pipeline().get(SslHandler.class);
        if (tls == null) {
            socket.shutdownOutput();
        } else {
            tls.closeOutbound().addListener(notified -> socket.shutdownOutput());
        }
    }
}
