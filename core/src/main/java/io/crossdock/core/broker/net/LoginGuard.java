package io.crossdock.core.broker.net;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.Loop;
import io.crossdock.core.engine.memory.Allowance;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.vertx.core.Future;

/** Bounds the bytes and the time before a login. It is first in the pipeline, so no decoder can gather more. */
final class LoginGuard extends ChannelInboundHandlerAdapter {
    private final Connection connection;
    private final ChannelPipeline pipeline;

    private final int limitBytes;
    private final Allowance memory;
    private Loop.Timer timeout;
    private long deadlineMillis;
    private long readBytes;
    private boolean removed;

    LoginGuard(Connection connection, ChannelPipeline pipeline, Transport transport) {
        this.connection = connection;
        this.pipeline = pipeline;
        this.limitBytes = transport.preLoginBytes;
        this.memory = transport.newPreLoginShare();

        deadlineMillis = connection.loop().steadyMillis() + transport.loginTimeoutMillis;
        timeout = closeAfter(connection, transport.loginTimeoutMillis);
        pipeline.addFirst(this);
    }

    private static Loop.Timer closeAfter(Connection connection, long delayMillis) {
        String detail = "it did not log in within limits. loginTimeout";
        return connection.loop().schedule(delayMillis, () -> connection.close(CloseReason.LIMIT, detail));
    }

    /** Suspends the timeout, so that a storm of logins does not time out in the broker's own queue. */
    void suspendUntil(Future<?> check) {
        if (check.isComplete()) {
            return;
        }
        long leftMillis = deadlineMillis - connection.loop().steadyMillis();
        timeout.cancel();
        check.onComplete(done -> {
            if (!removed) {
                timeout.cancel();
                deadlineMillis = connection.loop().steadyMillis() + leftMillis;
                timeout = closeAfter(connection, Math.max(0, leftMillis));
            }
        });
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        readBytes += message instanceof ByteBuf bytes ? bytes.readableBytes() : 0;
        context.fireChannelRead(message);
        if (!removed && readBytes > limitBytes) {
            connection.close(CloseReason.LIMIT, "it sent more than limits.preLoginSize before logging in");
        } else if (!removed && !memory.hold(readBytes)) {
            String detail = "clients that have not logged in fill their part of limits. inputMemory";
            Gate.drop(context.channel(), CloseReason.LIMIT, detail);
        }
    }

    void remove() {
        removed = true;
        memory.hold(0);
        timeout.cancel();
        if (pipeline.context(this) != null) {
            pipeline.remove(this);
        }
    }
}
