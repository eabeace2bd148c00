package io.crossdock.amqp;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v091.admin.ExchangeSections;
import io.crossdock.amqp.v091.bridge.RabbitConnector;
import io.crossdock.amqp.v091.codec.FrameWriter;
import io.crossdock.amqp.v091.management.ManagementApi;
import io.crossdock.amqp.v091.message.Amqp091Mapping;
import io.crossdock.amqp.v091.message.Original;
import io.crossdock.amqp.v091.session.ClientConnection;
import io.crossdock.amqp.v091.topology.VirtualHosts;
import io.crossdock.amqp.v10.bridge.AmqpConnector;
import io.crossdock.amqp.v10.codec.FrameReader;
import io.crossdock.amqp.v10.message.AmqpFormat;
import io.crossdock.amqp.v10.message.Conversion;
import io.crossdock.amqp.v10.session.Handshake;
import io.crossdock.amqp.v10.session.Shared;
import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Cluster;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Connector;
import io.crossdock.api.Limits;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.kit.ProtocolDispatch;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;

/** Serves AMQP on its own port, and over WebSocket on the HTTP port. */
public final class AmqpAdapter implements Adapter {
    private final AmqpFormat format = new AmqpFormat();

    private final ExchangeSections exchanges = new ExchangeSections();

    @Override
    public String name() {
        return AmqpSettings.PROTOCOL;
    }

    @Override
    public List<Setting<?>> settings() {
        return AmqpSettings.all();
    }

    @Override
    public List<MessageFormat> formats() {
        return List.of(format, Original.FORMAT);
    }

    @Override
    public void limitFormats(Limits limits) {
        format.limitDepth(limits.propertiesDepth());
    }

    @Override
    public List<Connector> connectors() {
        return List.of(new AmqpConnector(format), new RabbitConnector());
    }

    @Override
    public void check(Settings settings) {
        exchanges.configure(settings);
    }

    @Override
    public List<Section> sections() {
        return exchanges.all();
    }

    @Override
    public Future<Void> start(AdapterHost host) {
        exchanges.configure(host.settings());
        host.conversions().serve(Amqp091Mapping.MAPPING);
        host.conversions().serve(Conversion.MAPPING);
        VirtualHosts virtualHosts = exchanges.virtualHosts();
        virtualHosts.declared().forEach(host::declareNamespace);
        long idleMillis = host.settings().get(AmqpSettings.IDLE_TIMEOUT).toMillis();
        int linkCredit = host.settings().get(AmqpSettings.LINK_CREDIT);
        Shared shared = new Shared(host, format, "crossdock-" + UUID.randomUUID(), idleMillis, linkCredit);
        Function<Connection, ConnectionHandler> version10 = connection -> new Handshake(shared, connection);
        Function<Connection, ConnectionHandler> version091 =
                connection -> new ClientConnection(host, virtualHosts, connection);
        Map<Long, Function<Connection, ConnectionHandler>> versions = Map.ofEntries(
                Map.entry(FrameReader.SASL_HEADER, version10),
                Map.entry(FrameReader.PLAIN_HEADER, version10),
                Map.entry(FrameWriter.PROTOCOL_HEADER, version091),
                Map.entry(FrameWriter.OLD_PROTOCOL_HEADER, version091));
        Function<Connection, ConnectionHandler> dispatch = connection -> new ProtocolDispatch(Long.BYTES, first -> {
            long header = first.readLong();
            Function<Connection, ConnectionHandler> version = versions.get(header);
            if (version != null) {
                return version.apply(connection);
            }
            // Every version of AMQP answers a header that it does not speak with one that it does.
            connection.out().writeLong(nearestHeader(header));
            connection.close(CloseReason.REFUSED, "unsupported protocol header %016x".formatted(header));
            return null;
        });
        host.listen(AmqpSettings.LISTENER, dispatch);
        BrokerAdmin.of(host).serve(new ManagementApi(host, virtualHosts));
        host.serveWebSocket("/amqp", List.of("amqp", "AMQPWSB10"), dispatch);
        return Future.succeededFuture();
    }

    @Override
    public Future<Void> prepare(AdapterHost namespace) {
        Cluster cluster = namespace.cluster();
        boolean alone = Set.of(cluster.self()).containsAll(cluster.facts().keySet());
        Session system = namespace.system(AmqpSettings.PROTOCOL);
        return exchanges.virtualHosts().prepare(system, alone).eventually(system::close);
    }

    /** The versions before 1.0 have their numbers in the last two bytes of the header. */
    private static long nearestHeader(long asked) {
        boolean older = asked >>> 32 == FrameWriter.PROTOCOL_HEADER >>> 32 && (asked & 0xffff) != 0;
        return older ? FrameWriter.PROTOCOL_HEADER : FrameReader.SASL_HEADER;
    }
}
