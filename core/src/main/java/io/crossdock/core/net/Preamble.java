package io.crossdock.core.net;

import io.crossdock.api.Loop;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.haproxy.HAProxyCommand;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import org.jspecify.annotations.Nullable;

/** What comes before a protocol's first byte on a TCP port: a PROXY header, and then a TLS handshake. */
final class Preamble extends ChannelInboundHandlerAdapter {
    private static final int MAX_EXTENSION_BYTES = 4_096;

    private final Channel channel;
    private final @Nullable Tls tls;
    private final Runnable done;
    private final Loop.Timer timeout;

    private Preamble(Channel channel, @Nullable Tls tls, Loop loop, long timeoutMillis, Runnable done) {
        this.channel = channel;
        this.tls = tls;
        this.done = done;
        timeout = loop.schedule(
                timeoutMillis,
                () -> Gate.drop(
                        channel, "it did not end its PROXY header or TLS handshake within limits.loginTimeout"));
    }

    static void read(
            Channel channel, boolean proxied, @Nullable Tls tls, Loop loop, long timeoutMillis, Runnable done) {
        if (!proxied && tls == null) {
            done.run();
            return;
        }
        Preamble preamble = new Preamble(channel, tls, loop, timeoutMillis, done);
        channel.pipeline()
                .addLast(
                        tls == null || proxied
                                ? new HAProxyMessageDecoder(MAX_EXTENSION_BYTES)
                                : tls.newHandler(channel.alloc()),
                        preamble);
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HAProxyMessage header) {
            // A proxy's own health check has no source.
            if (header.command() == HAProxyCommand.PROXY && header.sourceAddress() != null) {
                channel.attr(Gate.SOURCE).set(header.sourceAddress() + ":" + header.sourcePort());
            }
            if (tls == null) {
                finish();
            } else {
                channel.pipeline().addBefore(context.name(), null, tls.newHandler(channel.alloc()));
            }
        }
        io.netty.util.ReferenceCountUtil.release(message);
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event instanceof SslHandshakeCompletionEvent handshake) {
            if (handshake.isSuccess()) {
                finish();
            } else if (channel.isActive()) {
                exceptionCaught(context, handshake.cause());
            }
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        // The text of these would hold the client's bytes, which may be a password that was sent in the clear.
        boolean wrongProtocol =
                cause instanceof NotSslRecordException || cause.getCause() instanceof NotSslRecordException;
        boolean inHandshake = channel.pipeline().get(io.netty.handler.ssl.SslHandler.class) != null;
        Gate.explain(
                channel,
                !inHandshake
                        ? "it sent no valid PROXY header"
                        : wrongProtocol ? "it did not speak TLS" : "its TLS handshake failed: " + cause.getMessage(),
                Gate.Cause.NO_LOGIN);
        context.close();
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        timeout.cancel();
    }

    private void finish() {
        done.run();
        channel.pipeline().remove(this);
    }
}
