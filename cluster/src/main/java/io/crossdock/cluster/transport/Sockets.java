package io.crossdock.cluster.transport;

import io.crossdock.core.broker.loop.EventLoop;
import io.crossdock.core.engine.loop.Calls;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelOption;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.timeout.ReadTimeoutHandler;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.VertxOptions;
import io.vertx.core.file.FileSystemOptions;
import io.vertx.core.internal.VertxInternal;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Netty's channels between nodes, with their TLS. They run on two loops of their own, so that busy clients delay no
 * vote or renewal of a lease, and a flood of live messages delays no vote either.
 */
final class Sockets implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Sockets.class);
    private static final int IDLE_SECONDS = 60;
    private static final int BUFFER_BYTES = 256 << 10;
    private static final long ACCEPT_PAUSE_MILLIS = 100;

    final EventLoop linkLoop;
    final EventLoop raftLoop;
    private final VertxInternal vertx;
    private final InetAddress bind;
    private final @Nullable Tls tls;

    /** For what blocks or takes long: looking up a name, reading certificates, and the arithmetic of a handshake. */
    private final ExecutorService helpers = Executors.newCachedThreadPool(Threads.named("cluster-handshake"));

    Sockets(InetAddress bind, @Nullable Tls tls) {
        this.bind = bind;
        this.tls = tls;
        vertx = (VertxInternal) Vertx.vertx(new VertxOptions()
                .setEventLoopPoolSize(2)
                .setUseDaemonThread(true)
                .setPreferNativeTransport(true)
                .setFileSystemOptions(
                        new FileSystemOptions().setFileCachingEnabled(false).setClassPathResolvingEnabled(false)));
        linkLoop = new EventLoop(vertx);
        raftLoop = new EventLoop(vertx);
    }

    /** Blocks. The acceptor gets each new channel on the loop, and must close it or pass it to {@link #answer}. */
    void listen(EventLoop loop, int port, Consumer<Channel> acceptor) throws IOException {
        Channel server = vertx.transport().serverChannelFactory(false).newChannel();
        server.config().setOption(ChannelOption.SO_REUSEADDR, true);
        server.pipeline().addLast(new ChannelInboundHandlerAdapter() {
            @Override
            public void channelRead(ChannelHandlerContext context, Object accepted) {
                Channel channel = (Channel) accepted;
                register(loop, channel).onSuccess(registered -> acceptor.accept(channel));
            }

            @Override
            public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
                LOG.debug("Cannot accept a node's connection", cause);
                server.config().setAutoRead(false);
                loop.schedule(ACCEPT_PAUSE_MILLIS, () -> server.config().setAutoRead(true));
            }
        });
        loop.thread().register(server).awaitUninterruptibly();
        Throwable cause = server.bind(new InetSocketAddress(bind, port))
                .awaitUninterruptibly()
                .cause();
        if (cause != null) {
            throw new IOException(cause.getMessage(), cause);
        }
    }

    /** A caller that has vanished would otherwise leave its connection open for good, so an idle one is closed. */
    Future<Void> answer(EventLoop loop, Channel channel, NettyPeer peer) {
        return Calls.offLoop(loop, helpers, () -> engine(false)).map(engine -> {
            channel.pipeline().addLast(new ReadTimeoutHandler(IDLE_SECONDS, TimeUnit.SECONDS));
            return start(channel, engine.orElse(null), peer);
        });
    }

    Channel newChannel() {
        return vertx.transport().channelFactory(false).newChannel();
    }

    Future<Void> connect(EventLoop loop, Channel channel, Endpoint address, NettyPeer peer) {
        InetSocketAddress from = bind.isAnyLocalAddress() ? null : new InetSocketAddress(bind, 0);
        return register(loop, channel)
                .compose(registered -> Calls.offLoop(loop, helpers, () -> InetAddress.getByName(address.host())))
                .compose(host -> ended(channel.connect(new InetSocketAddress(host, address.port()), from)))
                .compose(connected -> Calls.offLoop(loop, helpers, () -> engine(true)))
                .map(engine -> start(channel, engine.orElse(null), peer));
    }

    boolean isSecure() {
        return tls != null;
    }

    private Optional<SSLEngine> engine(boolean calling) throws IOException {
        return tls == null ? Optional.empty() : Optional.of(tls.newEngine(calling));
    }

    private Future<Void> register(EventLoop loop, Channel channel) {
        channel.config()
                .setAutoRead(false)
                .setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(1_024, 16 << 10, BUFFER_BYTES))
                .setWriteBufferWaterMark(new WriteBufferWaterMark(BUFFER_BYTES / 2, BUFFER_BYTES))
                .setOption(ChannelOption.TCP_NODELAY, true);
        return ended(loop.thread().register(channel));
    }

    private @Nullable Void start(Channel channel, @Nullable SSLEngine engine, NettyPeer peer) {
        if (engine != null) {
            channel.pipeline().addLast(new SslHandler(engine, helpers));
        }
        channel.pipeline().addLast(peer);
        channel.config().setAutoRead(true);
        if (!channel.isActive()) {
            peer.close();
        }
        return null;
    }

    private static Future<Void> ended(ChannelFuture work) {
        Promise<Void> promise = Promise.promise();
        work.addListener(done -> promise.complete(null, done.cause()));
        return promise.future();
    }

    /** Blocks. Netty closes the channels of a loop that stops. */
    @Override
    public void close() {
        vertx.close().await();
        helpers.shutdown();
    }
}
