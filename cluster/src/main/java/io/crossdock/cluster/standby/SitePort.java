package io.crossdock.cluster.standby;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Threads;
import io.crossdock.cluster.transport.Tls;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.storage.SiteTerm;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.io.Closeable;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The port on which the other site and the operator reach this node. It also tells a former primary of this site's promotion. */
final class SitePort implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(SitePort.class);
    private static final int MAX_CONNECTIONS = 32;
    private static final long TELL_MILLIS = 500;

    private final NodeResources resources;
    private final Tls tls;
    private final ServerSocket server;
    private final @Nullable Follower follower;
    private final Feed feed;
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();

    SitePort(NodeResources resources, Tls tls, ServerSocket server, @Nullable Follower follower) {
        this.resources = resources;
        this.tls = tls;
        this.server = server;
        this.follower = follower;
        feed = new Feed(resources);
    }

    void start() {
        Threads.start("standby-port", this::acceptAll);
        Threads.start("standby-fence", () -> {
            for (; !server.isClosed(); Threads.pause(TELL_MILLIS)) {
                try {
                    tellFormerPrimary();
                } catch (Refusal starting) {
                    LOG.debug("Cannot tell the former primary yet: {}", starting.detail());
                }
            }
        });
    }

    private void acceptAll() {
        while (!server.isClosed()) {
            try {
                Socket socket = server.accept();
                if (open.size() >= MAX_CONNECTIONS) {
                    socket.close();
                } else {
                    open.add(socket);
                    Threads.start("standby-connection", () -> serve(socket));
                }
            } catch (IOException e) {
                LOG.debug("Cannot accept a connection: {}", e.toString());
                Threads.pause(TELL_MILLIS);
            }
        }
    }

    private void serve(Socket socket) {
        try (socket) {
            SiteConnection caller = SiteConnection.accept(socket, tls);
            while (!server.isClosed()) {
                ByteBuf request = caller.receive();
                try {
                    answer(caller, SiteConnection.Verb.valueOf(Binary.readText(request)), request);
                } catch (IOException | Refusal | IllegalArgumentException | IndexOutOfBoundsException e) {
                    caller.refuse(String.valueOf(e.getMessage()));
                }
            }
        } catch (IOException e) {
            LOG.debug("A connection from {} has ended: {}", socket.getRemoteSocketAddress(), e.toString());
        } finally {
            open.remove(socket);
        }
    }

    private void answer(SiteConnection caller, SiteConnection.Verb verb, ByteBuf request) throws IOException {
        Follower standby = follower != null && follower.isFollowing() ? follower : null;
        if (standby != null
                && verb != SiteConnection.Verb.STATUS
                && verb != SiteConnection.Verb.PROMOTE
                && !(verb == SiteConnection.Verb.YIELD && standby.isStandby())) {
            throw Refusal.conflict("the other site is a standby itself");
        }
        switch (verb) {
            case DESCRIBE -> caller.send(feed.identity()::write);
            case STATUS ->
                caller.send(Unpooled.wrappedBuffer(Values.json(standby != null ? standby.status() : feed.status())));
            case CUT -> feed.cut(caller, request);
            case COPY -> feed.copy(caller, request);
            case YIELD -> {
                // Another broker at a former primary's address has nothing to yield.
                if (standby == null
                        && request.readLong() == resources.folder().format().salt()) {
                    feed.standDown(request.readLong());
                }
                caller.send(Unpooled.EMPTY_BUFFER);
            }
            case PROMOTE -> {
                boolean force = request.readBoolean();
                caller.send(Unpooled.copiedBuffer(standby != null ? standby.promote(force) : resume(force), UTF_8));
            }
        }
    }

    /** For a primary that has yielded to a standby which was then lost. */
    private String resume(boolean force) {
        if (!resources.role().term().isSuperseded()) {
            throw Refusal.conflict("this site is the primary already");
        } else if (!force) {
            throw Refusal.conflict(
                    "this site has yielded to another; make it that one's standby, or use --force if that one is gone for good");
        }
        resources
                .role()
                .change(old -> new SiteTerm(
                        old.supersededBy() + 1,
                        0,
                        old.forced() + 1,
                        resources.settings().get(StandbySettings.OF)));
        return "it will serve once each of its nodes has been restarted";
    }

    /** One node is enough, since it stores the news for its whole cluster. */
    private void tellFormerPrimary() {
        SiteTerm own = resources.role().term();
        for (String address : own.former()) {
            try (SiteConnection former = SiteConnection.dial(Endpoint.parse(address), tls)) {
                former.ask(
                        SiteConnection.Verb.YIELD,
                        out -> out.writeLong(resources.folder().format().salt()).writeLong(own.term()));
                resources.role().change(now -> new SiteTerm(now.term(), now.supersededBy(), now.forced(), List.of()));
                LOG.info("The former primary at {} knows of this site's promotion", address);
                return;
            } catch (IOException e) {
                LOG.debug("Cannot tell the former primary: {}", e.getMessage());
            }
        }
    }

    @Override
    public void close() throws IOException {
        server.close();
        for (Socket socket : open) {
            socket.close();
        }
        if (follower != null) {
            follower.close();
        }
    }
}
