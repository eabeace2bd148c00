package io.crossdock.cluster.standby;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.cluster.transport.Endpoint;
import io.crossdock.cluster.transport.Tls;
import io.crossdock.core.broker.config.BrokerSettings;
import io.crossdock.core.broker.config.StandbySettings;
import io.crossdock.core.broker.config.StartupFailure;
import io.crossdock.core.broker.server.NodeResources;
import io.crossdock.core.broker.server.Sites;
import io.netty.buffer.ByteBufUtil;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Opens a node's port for the other site, and makes the calls of {@code crossdock standby}. */
public final class StandbySites implements Sites {
    @Override
    public Closeable open(NodeResources resources, Starter starter) throws IOException {
        Settings settings = resources.settings();
        Tls tls = tls(settings);
        Follower follower = settings.get(StandbySettings.OF).isEmpty() ? null : new Follower(resources, tls, starter);
        ServerSocket server = new ServerSocket();
        try {
            server.setReuseAddress(true);
            server.bind(new InetSocketAddress(settings.get(BrokerSettings.BIND), port(settings)));
            if (follower != null) {
                follower.start();
            }
        } catch (IOException | IllegalArgumentException e) {
            server.close();
            throw new StartupFailure(
                    "Cannot listen for the other site on port " + port(settings) + ": " + e.getMessage(), e);
        } catch (RuntimeException e) {
            server.close();
            throw e;
        }
        SitePort port = new SitePort(resources, tls, server, follower);
        port.start();
        return port;
    }

    private static int port(Settings settings) {
        return settings.get(StandbySettings.PORT) + settings.get(BrokerSettings.PORT_OFFSET);
    }

    private static Tls tls(Settings settings) {
        String folder = settings.get(StandbySettings.CERTIFICATES);
        try {
            return new Tls(Path.of(folder));
        } catch (IOException e) {
            throw new StartupFailure(
                    "Cannot use standby.certificates in " + Text.quote(folder) + ": " + Text.printable(e.toString()),
                    e);
        }
    }

    /** The address is HOST:PORT, or null for the node that has these settings. */
    private static SiteConnection dial(Settings settings, @Nullable String address) throws IOException {
        String bind = settings.get(BrokerSettings.BIND);
        return SiteConnection.dial(
                address != null
                        ? Endpoint.parse(address)
                        : new Endpoint(
                                InetAddress.getByName(bind).isAnyLocalAddress() ? "localhost" : bind, port(settings)),
                tls(settings));
    }

    /** A node's role and lag, as a JSON object. */
    public static byte[] status(Settings settings, @Nullable String address) throws IOException {
        try (SiteConnection node = dial(settings, address)) {
            return ByteBufUtil.getBytes(node.ask(SiteConnection.Verb.STATUS, out -> {}));
        }
    }

    /** Returns a notice for the operator, once the node serves. */
    public static String promote(Settings settings, @Nullable String address, boolean force) throws IOException {
        try (SiteConnection node = dial(settings, address)) {
            node.waitForEver();
            return Text.printable(node.ask(SiteConnection.Verb.PROMOTE, out -> out.writeBoolean(force))
                    .toString(UTF_8));
        }
    }
}
