package io.crossdock.amqp.v10;

import io.crossdock.amqp.config.AmqpSettings;
import io.crossdock.amqp.v10.bridge.AmqpConnector;
import io.crossdock.amqp.v10.message.AmqpFormat;
import io.crossdock.amqp.v10.message.Conversion;
import io.crossdock.amqp.v10.session.Handshake;
import io.crossdock.amqp.v10.session.Shared;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.Connector;
import io.crossdock.api.Limits;
import io.crossdock.api.MessageFormat;
import java.util.UUID;
import java.util.function.Function;

/** AMQP 1.0, as the adapter sees it. */
public final class Amqp10 {

    private final AmqpFormat format = new AmqpFormat();

    public Connector connector() {
        return new AmqpConnector(format);
    }

    public MessageFormat format() {
        return format;
    }

    public void limitFormat(Limits limits) {
        format.limitDepth(limits.propertiesDepth());
    }

    /** Returns what serves a connection that starts with one of the two headers. */
    public Function<Connection, ConnectionHandler> start(AdapterHost host) {

        host.conversions().serve(Conversion.MAPPING);

        Shared shared = new Shared(
                host,
                format,
                "crossdock-" + UUID.randomUUID(),
                host.settings().get(AmqpSettings.IDLE_TIMEOUT).toMillis(),
                host.settings().get(AmqpSettings.LINK_CREDIT));

        return connection -> new Handshake(shared, connection);
    }
}
