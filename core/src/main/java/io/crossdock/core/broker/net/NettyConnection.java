package io.crossdock.core.broker.net;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Loop;
import io.crossdock.api.Memory;
import io.crossdock.api.Refusal;
import io.crossdock.core.engine.loop.TurnLoop;
import io.crossdock.core.engine.memory.ClientMemory;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.http.websocketx.BinaryWebSocketFrame;
import io.netty.handler.codec.http.websocketx.CloseWebSocketFrame;
import io.netty.handler.codec.http.websocketx.ContinuationWebSocketFrame;
import io.netty.handler.codec.http.websocketx.TextWebSocketFrame;
import io.netty.handler.codec.http.websocketx.WebSocketCloseStatus;
import io.netty.handler.codec.http.websocketx.WebSocketFrame;
import io.netty.handler.ssl.SslHandler;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.net.InetSocketAddress;
import java.util.function.Function;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A TCP connection, or a WebSocket taken over just before Vert.x's own handler. Vert.x copies each read and flushes each
 * write, which costs many times what the broker does with a small message.
 */
final class NettyConnection extends ChannelInboundHandlerAdapter implements Connection, Output.Listener {
    private static final long TURN_AWAY_MILLIS = 1_000;
    private static final Logger LOG = LoggerFactory.getLogger(NettyConnection.class);
    static final long CLOSE_TIMEOUT_MILLIS = 2_000;

    /** A node that is going does not wait for a client to hang up, once that has been silent for this long. */
    private static final long QUIET_MILLIS = 200;

    private final Transport transport;
    private final TurnLoop loop;
    private final Channel channel;
    private final boolean webSocket;
    private final Gate gate;
    private final ClientMemory memory;
    private final Input input;
    private final Output output;
    private ConnectionHandler handler = Unassigned.HANDLER;
    private @Nullable IdleWatch idle;
    private @Nullable LoginGuard guard;
    private volatile @Nullable String closeDetail;
    private boolean paused;
    private boolean awaitingMemory;
    private boolean receiving;
    private boolean lingering;
    private boolean evicted;
    private boolean departing;
    private boolean heard;
    private boolean awaitingWritable;

    /** Stands in while the real handler is being made. */
    private enum Unassigned implements ConnectionHandler {
        HANDLER;

        @Override
        public void received(ByteBuf in) {}

        @Override
        public void closed(String reason) {}
    }

    private NettyConnection(
            Transport transport, Gate gate, TurnLoop loop, Channel channel, @Nullable ChannelHandlerContext vertx) {
        this.transport = transport;
        this.loop = loop;
        this.channel = channel;
        this.webSocket = vertx != null;
        this.gate = gate;
        this.memory = transport.memory.open(loop, gate.name(), this::evictForMemory);
        this.input = new Input(memory.input(), channel.alloc());
        this.output = new Output(loop, channel, vertx, this, memory.output());
        SendProgress.watch(channel, memory.output());
    }

    /** Takes the context of Vert.x's handler for a WebSocket, and null for TCP. */
    static void adopt(
            Transport transport,
            Gate gate,
            TurnLoop loop,
            Channel channel,
            @Nullable ChannelHandlerContext vertx,
            Function<Connection, ConnectionHandler> protocol) {
        NettyConnection connection = new NettyConnection(transport, gate, loop, channel, vertx);
        if (vertx == null) {
            channel.pipeline().addLast(connection);
        } else {
            HttpGuard.remove(channel);
            transport.opening(loop, channel);
            transport.awaitLogin(channel);
            channel.pipeline().addBefore(vertx.name(), null, connection);
        }
        connection.guard = new LoginGuard(connection, channel.pipeline(), transport);
        transport.open.add(connection);
        connection.handler = protocol.apply(connection);
        channel.closeFuture().addListener(closed -> loop.execute(connection::ended));
        // Asked only now, since a drain that begins later finds it among the open connections.
        String draining = transport.draining;
        if (draining != null && connection.handler.turnsAway()) {
            loop.schedule(TURN_AWAY_MILLIS, () -> connection.stop(draining));
        } else if (draining != null) {
            connection.stop(draining);
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof ByteBuf bytes) {
            read(bytes);
        } else if (message instanceof BinaryWebSocketFrame || message instanceof ContinuationWebSocketFrame) {
            read(((WebSocketFrame) message).content());
        } else if (message instanceof TextWebSocketFrame text && output.usesTextFrames) {
            read(text.content());
        } else if (message instanceof TextWebSocketFrame text) {
            text.release();
            close(CloseReason.REFUSED, "it sent a text frame, and only binary ones are allowed");
        } else if (message instanceof CloseWebSocketFrame answer && lingering) {
            answer.release();
            hangUp();
        } else {
            context.fireChannelRead(message);
        }
    }

    private void read(ByteBuf bytes) {
        if (!isOpen()) {
            heard = true;
            bytes.release();
            return;
        }
        if (idle != null) {
            idle.read();
        }
        gate.receivedBytes.add(bytes.readableBytes());
        input.add(bytes);
        if (paused || departing) {
            input.charge();
        } else {
            offer();
        }
        if (!awaitingMemory && guard == null && !memory.input().hasRoom()) {
            awaitingMemory = true;
            updateReading();
            memory.inputRoom().onSuccess(room -> {
                awaitingMemory = false;
                updateReading();
            });
        }
    }

    private void offer() {
        if (receiving || !isOpen()) {
            return;
        }
        receiving = true;
        try {
            input.offerTo(handler);
            input.charge();
        } catch (OutOfMemoryError failure) {
            writeFailed(failure);
        } catch (RuntimeException | StackOverflowError | LinkageError bug) {
            LOG.error("Closing the connection from {} after a failure", remoteAddress(), bug);
            close(CloseReason.REFUSED, "the broker failed");
        } finally {
            receiving = false;
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        close(Gate.reasonFor(cause), String.valueOf(cause.getMessage()));
    }

    @Override
    public void writeFailed(Throwable cause) {
        output.discard();
        if (channel.isActive()) {
            String reason = Gate.writeFailure(channel, cause);
            closeDetail = closeDetail != null ? closeDetail : reason;
            hangUp();
        }
    }

    @Override
    public void wrote(int sizeBytes) {
        gate.sentBytes.add(sizeBytes);
        if (idle != null) {
            idle.wrote();
        }
        if (awaitingWritable && output.hasDrained()) {
            awaitingWritable = false;
            loop.execute(() -> {
                if (isOpen()) {
                    handler.writable();
                }
            });
        }
    }

    private void ended() {
        // A client may send and hang up at once; what it sent still counts. On a hang-up Netty reads the rest
        // of the socket even while reading is paused, and this is the last chance to offer it.
        offer();
        String reason = closeDetail != null ? closeDetail : Gate.detail(channel);
        closeDetail = reason;
        transport.open.remove(this);
        input.discard();
        output.discard();
        watchIdle(0, 0);
        loggedIn();
        memory.close();
        handler.closed(reason);
    }

    /** It does not linger, since the session goes on until the handler hears of the close. */
    void evict(Refusal why) {
        evicted = true;
        if (lingering) {
            hangUp();
        } else if (isOpen()) {
            Gate.explain(channel, CloseReason.REVOKED, why.detail());
            handler.revoked(why);
            close(CloseReason.REVOKED, why.detail());
        }
    }

    /** A client that takes no output cannot be told why, and waiting for it would keep the memory. */
    private void evictForMemory(Refusal why) {
        evicted = true;
        Gate.explain(channel, CloseReason.MEMORY, why.detail());
        boolean reads = !memory.output().isBehind();
        if (isOpen()) {
            handler.evicted(why);
            close(CloseReason.MEMORY, why.detail());
        }
        if (lingering || !reads) {
            output.discard();
            hangUp();
        }
    }

    /** Answers what was taken, and closes; see {@link Departure}. Completes once the handler has heard of the close. */
    Future<Void> sendAway(String detail) {
        if (lingering && !departing) {
            hangUp();
        } else if (!departing) {
            departing = true;
            updateReading();
            new Departure(this, handler, memory.input(), () -> stop(detail)).awaitAnswers();
        }
        Promise<Void> stopped = Promise.promise();
        channel.closeFuture().addListener(closed -> loop.execute(stopped::complete));
        return stopped.future();
    }

    /** Tells the client that the node is going, and closes, whatever is unanswered. */
    void stop(String detail) {
        departing = true;
        if (isOpen()) {
            // The first explanation counts, whatever reason the handler then closes with.
            Gate.explain(channel, CloseReason.STOPPING, detail);
            handler.stopping();
            close(CloseReason.STOPPING, detail);
        }
    }

    @Override
    public Loop loop() {
        return loop;
    }

    @Override
    public String remoteAddress() {
        return Gate.remoteAddress(channel);
    }

    @Override
    public InetSocketAddress localAddress() {
        return (InetSocketAddress) channel.localAddress();
    }

    @Override
    public boolean isSecure() {
        return channel.pipeline().get(SslHandler.class) != null;
    }

    @Override
    public @Nullable String certifiedUser() {
        return Tls.certifiedUser(tlsSession());
    }

    @Nullable
    SSLSession tlsSession() {
        SslHandler tls = channel.pipeline().get(SslHandler.class);
        return tls == null ? null : tls.engine().getSession();
    }

    @Override
    public ByteBuf out() {
        return output.buffer();
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        output.write(bytes, offset, length);
    }

    @Override
    public long unsentBytes() {
        isWritable();
        return output.unsentBytes();
    }

    @Override
    public boolean isWritable() {
        awaitingWritable |= !output.isWritable();
        return !awaitingWritable;
    }

    @Override
    public void pauseReading(boolean value) {
        if (paused == value) {
            return;
        }
        paused = value;
        memory.input().setPaused(value);
        updateReading();
        if (!value && input.unreadBytes() > 0) {
            loop.execute(() -> {
                if (!paused && !departing) {
                    offer();
                }
            });
        }
    }

    private void updateReading() {
        boolean wait = (paused || awaitingMemory || departing) && !lingering;
        channel.config().setAutoRead(!wait);
        if (idle != null) {
            idle.pause(wait);
        }
    }

    @Override
    public Memory memory() {
        return memory;
    }

    @Override
    public void watchIdle(long readMillis, long writeMillis) {
        if (idle == null && (readMillis > 0 || writeMillis > 0)) {
            idle = new IdleWatch(loop, handler);
            idle.pause(paused || awaitingMemory);
        }
        if (idle != null) {
            idle.watch(isOpen() ? readMillis : 0, isOpen() ? writeMillis : 0);
        }
    }

    @Override
    public void useTextFrames() {
        output.usesTextFrames = true;
    }

    @Override
    public void loggedIn() {
        if (guard != null) {
            guard.remove();
            transport.endWait(channel);
            guard = null;
        }
    }

    @Override
    public void close(CloseReason reason, String detail) {
        if (!isOpen()) {
            return;
        }
        closeDetail = detail;
        Gate.explain(channel, reason == CloseReason.REFUSED && guard != null ? CloseReason.NO_LOGIN : reason, detail);
        watchIdle(0, 0);
        Loop.Timer timeout = loop.schedule(CLOSE_TIMEOUT_MILLIS, this::hangUp);
        channel.closeFuture().addListener(closed -> timeout.cancel());
        output.finish(webSocket ? new CloseWebSocketFrame(WebSocketCloseStatus.NORMAL_CLOSURE) : Unpooled.EMPTY_BUFFER)
                .onComplete(sent -> {
                    if (sent.succeeded() && !evicted && (departing || !webSocket)) {
                        linger();
                    } else {
                        hangUp();
                    }
                });
    }

    private void linger() {
        lingering = true;
        if (!webSocket && channel instanceof DuplexChannel socket) {
            Linger.begin(socket);
        } else {
            updateReading();
        }
        if (departing) {
            hangUpOnceQuiet();
        }
    }

    private void hangUpOnceQuiet() {
        heard = false;
        loop.schedule(QUIET_MILLIS, () -> {
            if (heard) {
                hangUpOnceQuiet();
            } else {
                hangUp();
            }
        });
    }

    /** Closes through this handler's context, since Vert.x would first wait for its own closing handshake. */
    private void hangUp() {
        ChannelHandlerContext own = channel.pipeline().context(this);
        (own != null ? own : channel).close();
    }

    @Override
    public boolean isOpen() {
        return closeDetail == null;
    }

    /** Suspends the login timeout while the broker checks the credentials. */
    void awaitBroker(Future<?> check) {
        if (guard != null) {
            guard.suspendUntil(check);
        }
    }

    void identify(Gate.Known client) {
        channel.attr(Gate.PARTY).set(client);
    }

    void whenClosed(Runnable task) {
        channel.closeFuture().addListener(closed -> task.run());
    }
}
