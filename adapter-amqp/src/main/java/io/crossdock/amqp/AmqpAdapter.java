package io.crossdock.amqp;

import io.crossdock.amqp.v10.Amqp10;
import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connection;
import io.crossdock.api.ConnectionHandler;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Setting;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Serves AMQP on its own port, and over WebSocket on the HTTP port. */
public final class AmqpAdapter implements Adapter {
    private final Amqp10 amqp10 = new Amqp10();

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
        return List.of(amqp10.format());
    }

    @Override
    public Future<Void> start(AdapterHost host) {
        Function<Connection, ConnectionHandler> version10 = amqp10.start(host);
        Map<Long, Function<Connection, ConnectionHandler>> versions =
                Map.of(Amqp10.SASL_HEADER, version10, Amqp10.PLAIN_HEADER, version10);
        Function<Connection, ConnectionHandler> dispatch =
                connection -> new VersionDispatch(connection, versions, Amqp10.SASL_HEADER);
        host.listen(AmqpSettings.LISTENER, dispatch);
        host.serveWebSocket("/amqp", List.of("amqp", "AMQPWSB10"), dispatch);
        return Future.succeededFuture();
    }
}
