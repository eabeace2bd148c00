package io.crossdock.amqp;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v091.Amqp091;
import io.crossdock.amqp.v091.admin.ExchangeSections;
import io.crossdock.amqp.v10.Amqp10;
import io.crossdock.amqp.v10.codec.FrameReader;
import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Connector;
import io.crossdock.api.Limits;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Section;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Serves AMQP on its own port, and over WebSocket on the HTTP port. */
public final class AmqpAdapter implements Adapter {
    private final Amqp10 amqp10 = new Amqp10();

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
        return List.of(amqp10.format(), Amqp091.format());
    }

    @Override
    public void limitFormats(Limits limits) {
        amqp10.limitFormat(limits);
    }

    @Override
    public List<Connector> connectors() {
        return List.of(amqp10.connector());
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
        return Amqp091.start(host).compose(version091 -> serve(host, version091));
    }

    private Future<Void> serve(AdapterHost host, Function<Connection, ConnectionHandler> version091) {
        Function<Connection, ConnectionHandler> version10 = amqp10.start(host);
        Map<Long, Function<Connection, ConnectionHandler>> versions = Map.of(
                FrameReader.SASL_HEADER,
                version10,
                FrameReader.PLAIN_HEADER,
                version10,
                Amqp091.HEADER,
                version091,
                Amqp091.OLD_HEADER,
                version091);
        Function<Connection, ConnectionHandler> dispatch =
                connection -> new VersionDispatch(connection, versions, AmqpAdapter::nearestHeader);
        host.listen(AmqpSettings.LISTENER, dispatch);
        host.serveWebSocket("/amqp", List.of("amqp", "AMQPWSB10"), dispatch);
        return Future.succeededFuture();
    }

    /** The versions before 1.0 have their numbers in the last two bytes of the header. */
    private static long nearestHeader(long asked) {
        boolean older = asked >>> 32 == Amqp091.HEADER >>> 32 && (asked & 0xffff) != 0;
        return older ? Amqp091.HEADER : FrameReader.SASL_HEADER;
    }
}
