package io.crossdock.amqp.v091;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v091.message.Amqp091Mapping;
import io.crossdock.amqp.v091.message.Original;
import io.crossdock.amqp.v091.session.ClientConnection;
import io.crossdock.amqp.v091.session.Handshake;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Session;
import io.crossdock.api.Settings;
import io.vertx.core.Future;
import java.util.Set;
import java.util.function.Function;

/** AMQP 0-9-1, as the adapter sees it. */
public final class Amqp091 {
    /** {@code AMQP 0 0 9 1}. */
    public static final long HEADER = 0x414d5150_00000901L;

    /** {@code AMQP 1 1 0 9}, which older Python clients send although they speak 0-9-1. */
    public static final long OLD_HEADER = 0x414d5150_01010009L;

    private Amqp091() {}

    public static MessageFormat format() {
        return Original.FORMAT;
    }

    /** Returns what serves a connection that starts with one of the two headers. */
    public static Future<Function<Connection, ConnectionHandler>> start(AdapterHost host) {
        host.conversions().serve(Amqp091Mapping.MAPPING);
        Settings settings = host.settings();
        VirtualHosts virtualHosts =
                new VirtualHosts(settings.get(AmqpSettings.VIRTUAL_HOSTS), settings.get(AmqpSettings.MOUNTS));
        long heartbeatSeconds = settings.get(AmqpSettings.HEARTBEAT).toSeconds();
        Handshake.Shared shared = new Handshake.Shared(host, virtualHosts, (int) Math.min(heartbeatSeconds, 0xffff));
        Function<Connection, ConnectionHandler> handlers = connection -> new ClientConnection(shared, connection);
        boolean alone =
                Set.of(host.cluster().self()).containsAll(host.cluster().facts().keySet());
        Session system = host.system(AmqpSettings.PROTOCOL);
        return virtualHosts.prepare(system, alone).eventually(system::close).map(ready -> handlers);
    }
}
