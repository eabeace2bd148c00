package io.crossdock.core.broker.net;

import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.core.broker.loop.EventLoop;
import io.crossdock.core.broker.security.trust.WatchedFiles;
import io.crossdock.core.engine.loop.Calls;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.ServerChannel;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import io.vertx.core.Vertx;
import io.vertx.core.internal.VertxInternal;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Accepts TCP connections on Vert.x's transport, and spreads them over the loops. A Vert.x socket would add over a KiB to
 * each, for queues that nothing here uses.
 */
final class TcpPorts {
    private static final Logger LOG = LoggerFactory.getLogger(TcpPorts.class);
    private static final int ACCEPT_BACKLOG = 4_096;

    private static final long ACCEPT_PAUSE_MILLIS = 1_000;

    /** A loop takes this many before the next gets any, so that a few clients reach each other without a thread hop. */
    private static final int CONNECTIONS_PER_STEP = 4;

    private final VertxInternal vertx;
    private final List<EventLoop> loops;
    private final Transport transport;

    private final List<Channel> servers = new CopyOnWriteArrayList<>();

    TcpPorts(Vertx vertx, List<EventLoop> loops, Transport transport) {
        this.vertx = (VertxInternal) vertx;
        this.loops = loops;
        this.transport = transport;
    }

    /** Gives the actual port. */
    Future<Integer> open(
            InetSocketAddress address,
            Gate gate,
            @Nullable WatchedFiles<Tls> tls,
            Function<Connection, ConnectionHandler> protocol) {
        ChannelFactory<? extends ServerChannel> factory = vertx.transport().serverChannelFactory(false);
        Channel server = factory.newChannel();
        servers.add(server);
        server.config().setOption(ChannelOption.SO_REUSEADDR, true);
        server.config().setOption(ChannelOption.SO_BACKLOG, ACCEPT_BACKLOG);
        server.pipeline().addLast(new Acceptor(gate, tls, protocol));
        return ended(vertx.acceptorEventLoopGroup().register(server))
                .compose(registered -> ended(server.bind(address)))
                .map(bound -> ((InetSocketAddress) server.localAddress()).getPort());
    }

    Future<Void> close() {
        List<Channel> open = List.copyOf(servers);
        servers.removeAll(open);
        return Calls.forEach(open, server -> ended(server.close()));
    }

    private static Future<Void> ended(ChannelFuture work) {
        Promise<Void> promise = Promise.promise();
        work.addListener(done -> promise.complete(null, done.cause()));
        return promise.future();
    }

    private EventLoop leastBusy() {
        return Collections.min(
                loops, Comparator.comparingInt(loop -> transport.connectionsOn(loop) / CONNECTIONS_PER_STEP));
    }

    private final class Acceptor extends ChannelInboundHandlerAdapter {
        private final Gate gate;
        private final @Nullable WatchedFiles<Tls> tls;
        private final Function<Connection, ConnectionHandler> protocol;

        Acceptor(Gate gate, @Nullable WatchedFiles<Tls> tls, Function<Connection, ConnectionHandler> protocol) {
            this.gate = gate;
            this.tls = tls;
            this.protocol = protocol;
        }

        @Override
        public void channelRead(ChannelHandlerContext context, Object accepted) {
            Channel channel = (Channel) accepted;
            EventLoop loop = leastBusy();
            transport.opening(loop, channel);

            channel.pipeline().addLast(new ChannelInitializer<>() {
                @Override
                protected void initChannel(Channel registered) {
                    registered.config().setOption(ChannelOption.TCP_NODELAY, true);
                    registered.config().setRecvByteBufAllocator(transport.readSizes);
                    if (gate.admit(registered)) {
                        Tls secure = tls == null ? null : tls.current();
                        Preamble.read(
                                registered,
                                gate.proxied,
                                secure,
                                loop,
                                transport,
                                () -> NettyConnection.adopt(transport, gate, loop, registered, null, protocol));
                    }
                }
            });
            loop.thread().register(channel).addListener(registered -> {
                if (!registered.isSuccess()) {
                    channel.unsafe().closeForcibly();
                }
            });
        }

        /** Out of file handles, most likely. Trying again at once would spin. */
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            LOG.warn("Cannot accept connections for a moment: {}", cause.toString());
            context.channel().config().setAutoRead(false);
            Runnable resume = () -> context.channel().config().setAutoRead(true);
            context.executor().schedule(resume, ACCEPT_PAUSE_MILLIS, TimeUnit.MILLISECONDS);
        }
    }
}
