package io.crossdock.core.broker.net;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Loop;
import io.crossdock.core.broker.security.Hashing;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.haproxy.HAProxyCommand;
import io.netty.handler.codec.haproxy.HAProxyMessage;
import io.netty.handler.codec.haproxy.HAProxyMessageDecoder;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandshakeCompletionEvent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What comes before a protocol's first byte: a PROXY header, and then a TLS handshake. The handshake begins once the
 * client's first bytes are here and {@link Handshakes} admits it. That wait does not count against the login timeout.
 */
final class Preamble extends ChannelInboundHandlerAdapter {
    private static final int MAX_EXTENSION_BYTES = 4_096;
    private static final int MAX_EARLY_BYTES = 32 << 10;
    /** A client that is slower than this to answer no longer keeps others waiting. */
    private static final long MAX_SLOT_MILLIS = 2_000;

    private enum State {
        AWAITING_HEADER,
        AWAITING_HELLO,
        AWAITING_TURN,
        SHAKING_HANDS,
        OVER
    }

    private final Channel channel;
    private final @Nullable Tls tls;
    private final Loop loop;
    private final Transport transport;
    private final Runnable done;
    private final List<ByteBuf> early = new ArrayList<>(1);
    private final Runnable admitted;

    private Loop.Timer timeout;
    private State state;
    private int earlyBytes;
    private boolean computing;
    /** Whether it counts among the handshakes that are under way. */
    private boolean hasSlot;

    private Loop.Timer slotTimeout = () -> {};

    private Preamble(Channel channel, State state, @Nullable Tls tls, Loop loop, Transport transport, Runnable done) {
        this.channel = channel;
        this.state = state;
        this.tls = tls;
        this.loop = loop;
        this.transport = transport;
        this.done = done;
        admitted = () -> loop.execute(this::shakeHands);
        timeout = dropLater(channel, loop, transport);
    }

    static void read(
            Channel channel, boolean proxied, @Nullable Tls tls, Loop loop, Transport transport, Runnable done) {
        if (proxied) {
            channel.pipeline()
                    .addLast(
                            new HAProxyMessageDecoder(MAX_EXTENSION_BYTES),
                            new Preamble(channel, State.AWAITING_HEADER, tls, loop, transport, done));
        } else if (tls != null) {
            channel.pipeline().addLast(new Preamble(channel, State.AWAITING_HELLO, tls, loop, transport, done));
        } else {
            done.run();
        }
    }

    /** For a pipeline that Vert.x has filled already. The handshake goes in front of the named handler. */
    static void secure(Channel channel, String before, Tls tls, Loop loop, Transport transport, Runnable done) {
        channel.pipeline()
                .addBefore(before, null, new Preamble(channel, State.AWAITING_HELLO, tls, loop, transport, done));
    }

    private static Loop.Timer dropLater(Channel channel, Loop loop, Transport transport) {
        String detail = "it did not end its PROXY header or TLS handshake within limits. loginTimeout";
        return loop.schedule(transport.loginTimeoutMillis, () -> Gate.drop(channel, CloseReason.LIMIT, detail));
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HAProxyMessage header) {
            // A proxy's own health check has no source.
            if (header.command() == HAProxyCommand.PROXY && header.sourceAddress() != null) {
                channel.attr(Gate.SOURCE).set(header.sourceAddress() + ":" + header.sourcePort());
            }
            state = State.AWAITING_HELLO;
            if (tls == null) {
                finish();
            }
        } else if (message instanceof ByteBuf bytes
                && (state == State.AWAITING_HELLO || state == State.AWAITING_TURN)) {
            keep(bytes.retain());
        }
        ReferenceCountUtil.release(message);
    }

    /** Reading goes on meanwhile, so that a client that gives up costs no handshake. */
    private void keep(ByteBuf bytes) {
        early.add(bytes);
        earlyBytes += bytes.capacity();
        if (state == State.AWAITING_HELLO) {
            state = State.AWAITING_TURN;
            timeout.cancel();
            transport.handshakes.admit(admitted);
        }
        if (earlyBytes > MAX_EARLY_BYTES) {
            channel.config().setAutoRead(false);
        }
    }

    private void shakeHands() {
        hasSlot = true;
        ChannelPipeline pipeline = channel.pipeline();
        ChannelHandlerContext own = pipeline.context(this);
        try {
            if (tls != null && own != null && channel.isActive()) {
                state = State.SHAKING_HANDS;
                timeout = dropLater(channel, loop, transport);
                pipeline.addBefore(own.name(), null, tls.newHandler(channel.alloc(), this::compute));
                channel.config().setAutoRead(true);
                List<ByteBuf> waiting = List.copyOf(early);
                early.clear();
                waiting.forEach(pipeline::fireChannelRead);
                pipeline.fireChannelReadComplete();
            }
        } finally {
            // A client that has not sent its whole ClientHello must not keep others waiting.
            if (!computing) {
                freeSlot();
            }
        }
    }

    /** The costly steps of a handshake run off the loops, and the client's timeout is suspended meanwhile. */
    private void compute(Runnable step) {
        Hashing.HANDSHAKES.execute(() -> {
            try {
                step.run();
            } finally {
                loop.execute(this::awaitClient);
            }
        });
        computing = true;
        timeout.cancel();
        slotTimeout.cancel();
    }

    private void awaitClient() {
        if (state == State.SHAKING_HANDS) {
            timeout.cancel();
            timeout = dropLater(channel, loop, transport);
            slotTimeout.cancel();
            slotTimeout = loop.schedule(MAX_SLOT_MILLIS, this::freeSlot);
        }
    }

    private void freeSlot() {
        slotTimeout.cancel();
        if (hasSlot) {
            hasSlot = false;
            transport.handshakes.finished();
        }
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
        // The message of such an exception would hold the client's bytes, which may be a password that was sent in the
        // clear.
        boolean wrongProtocol =
                cause instanceof NotSslRecordException || cause.getCause() instanceof NotSslRecordException;
        Gate.explain(
                channel,
                CloseReason.NO_LOGIN,
                state == State.AWAITING_HEADER
                        ? "it sent no valid PROXY header"
                        : wrongProtocol ? "it did not speak TLS" : "its TLS handshake failed: " + cause.getMessage());
        context.close();
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        timeout.cancel();
        freeSlot();
        if (state == State.AWAITING_TURN) {
            transport.handshakes.withdraw(admitted);
        }
        state = State.OVER;
        early.forEach(ByteBuf::release);
        early.clear();
    }

    private void finish() {
        done.run();
        channel.pipeline().remove(this);
    }
}
