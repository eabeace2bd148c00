package io.crossdock.core.broker.net;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Loop;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.loop.Alarm;
import io.crossdock.core.engine.memory.Allowance;
import io.crossdock.core.engine.memory.ClientMemory;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AttributeKey;
import io.netty.util.ReferenceCountUtil;

/**
 * Bounds the time and memory that an HTTP connection takes outside a request. A request logs in with its head, so until
 * that is complete the client counts as not logged in. This sits behind the decoder, and its meter before it.
 */
final class HttpGuard extends ChannelDuplexHandler {
    private static final AttributeKey<ClientMemory> ACCOUNT = AttributeKey.valueOf(HttpGuard.class, "account");

    private final Gate gate;
    private final Transport transport;
    private final Channel channel;
    private final Loop loop;
    private final long idleMillis;
    private final Allowance memory;
    private final ClientMemory account;
    private final Alarm alarm;
    private final Meter meter = new Meter();
    private long deadlineMillis;
    private long headBytes;
    private int unanswered;
    private boolean inBody;
    private boolean interim;
    private boolean served;
    private boolean malformed;
    private boolean lingering;

    private HttpGuard(Gate gate, Transport transport, Channel channel, Loop loop, long idleMillis) {
        this.gate = gate;
        this.transport = transport;
        this.channel = channel;
        this.loop = loop;
        this.idleMillis = idleMillis;
        memory = transport.newPreLoginShare();
        account = transport.memory.open(loop, gate.name(), this::evict);
        SendProgress.watch(channel, account.output());
        alarm = new Alarm(loop, this::check);
    }

    /** Takes the context of Vert.x's handler. */
    static void install(Gate gate, Transport transport, ChannelHandlerContext vertx, Loop loop, long idleMillis) {
        HttpGuard guard = new HttpGuard(gate, transport, vertx.channel(), loop, idleMillis);
        String decoder = vertx.pipeline().context(HttpRequestDecoder.class).name();
        vertx.pipeline().addBefore(decoder, null, guard.meter).addBefore(vertx.name(), null, guard);
        vertx.channel().attr(ACCOUNT).set(guard.account);
        vertx.channel().config().setRecvByteBufAllocator(transport.readSizes);
        guard.allow(transport.loginTimeoutMillis);
    }

    /** Removes the guard from a connection that has become a WebSocket. */
    static void remove(Channel channel) {
        HttpGuard guard = channel.pipeline().get(HttpGuard.class);
        if (guard != null) {
            channel.pipeline().remove(guard.meter).remove(guard);
        }
    }

    static ClientMemory accountOf(Channel channel) {
        return channel.attr(ACCOUNT).get();
    }

    private void evict(Refusal why) {
        Gate.drop(channel, CloseReason.MEMORY, why.detail());
    }

    private void allow(long millis) {
        deadlineMillis = millis == 0 ? Long.MAX_VALUE : loop.steadyMillis() + millis;
        if (millis > 0) {
            alarm.ringBy(deadlineMillis);
        }
    }

    private void check() {
        if (unanswered > 0 || deadlineMillis == Long.MAX_VALUE) {
            return;
        }
        if (loop.steadyMillis() < deadlineMillis) {
            alarm.ringBy(deadlineMillis);
        } else if (served && headBytes == 0) {
            Gate.drop(channel, CloseReason.IDLE, "it was silent for http.idleTimeout");
        } else {
            Gate.drop(channel, CloseReason.LIMIT, "it sent no whole request within limits.loginTimeout");
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof HttpRequest request) {
            malformed = request.decoderResult().isFailure();
            if (!served) {
                transport.endWait(channel);
            }
            served = true;
            inBody = true;
            unanswered++;
            headBytes = 0;
            memory.hold(0);
        }
        inBody &= !(message instanceof LastHttpContent);
        context.fireChannelRead(message);
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
        if (message instanceof HttpResponse response) {
            interim = response.status().code() < 200;
        }
        if (message instanceof LastHttpContent && !interim && --unanswered == 0) {
            allow(idleMillis);
        }
        context.write(message, promise.unvoid().addListener(written -> {
            if (!written.isSuccess() && channel.isActive()) {
                // The client would read the next bytes as the rest of this response.
                Gate.drop(channel, CloseReason.REFUSED, Gate.writeFailure(channel, written.cause()));
            }
        }));
    }

    /** The rest of a request that was refused for its head may still be on its way. */
    @Override
    public void close(ChannelHandlerContext context, ChannelPromise promise) {
        if (!malformed || !channel.isActive() || !(channel instanceof DuplexChannel socket)) {
            context.close(promise);
            return;
        }
        channel.closeFuture().addListener(closed -> promise.trySuccess());
        if (!lingering) {
            lingering = true;
            Loop.Timer timeout = loop.schedule(
                    NettyConnection.CLOSE_TIMEOUT_MILLIS,
                    () -> Gate.drop(channel, CloseReason.NO_LOGIN, "its request could not be read"));
            channel.closeFuture().addListener(closed -> timeout.cancel());
            Linger.begin(socket);
        }
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext context) {
        alarm.cancel();
        memory.hold(0);
        account.close();
    }

    private final class Meter extends ChannelDuplexHandler {
        @Override
        public void channelRead(ChannelHandlerContext context, Object message) {
            int sizeBytes = message instanceof ByteBuf bytes ? bytes.readableBytes() : 0;
            gate.receivedBytes.add(sizeBytes);
            account.input().moved(sizeBytes);
            if (lingering) {
                ReferenceCountUtil.release(message);
                return;
            }
            boolean begins = !inBody && headBytes == 0 && served;
            headBytes += inBody ? 0 : sizeBytes;
            context.fireChannelRead(message);
            if (headBytes > 0 && !context.isRemoved()) {
                if (!memory.hold(headBytes)) {
                    Gate.drop(
                            channel, CloseReason.LIMIT, "the heads of requests fill their part of limits.inputMemory");
                } else if (begins) {
                    allow(transport.loginTimeoutMillis);
                }
            }
        }

        @Override
        public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
            int sizeBytes = message instanceof ByteBuf bytes ? bytes.readableBytes() : 0;
            gate.sentBytes.add(sizeBytes);
            account.output().addUnsent(sizeBytes);
            context.write(message, promise.unvoid().addListener(written -> {
                account.output().addUnsent(-sizeBytes);
                account.output().moved(sizeBytes);
            }));
        }
    }
}
