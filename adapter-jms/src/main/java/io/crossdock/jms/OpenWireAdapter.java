package io.crossdock.jms;

import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Limits;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Setting;
import io.crossdock.api.ShardService;
import io.crossdock.jms.bridge.JmsConnector;
import io.crossdock.jms.bridge.OpenWireConnector;
import io.crossdock.jms.codec.Outbound;
import io.crossdock.jms.codec.StoredFormat;
import io.crossdock.jms.codec.Wire;
import io.crossdock.jms.delivery.Shared;
import io.crossdock.jms.failover.MarkExpiry;
import io.crossdock.jms.session.OpenWireConnection;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** Serves OpenWire on its own port. */
public final class OpenWireAdapter implements Adapter {

    private final StoredFormat format = new StoredFormat();

    @Override
    public String name() {
        return Wire.PROTOCOL;
    }

    @Override
    public List<Setting<?>> settings() {
        return OpenWireSettings.all();
    }

    @Override
    public List<MessageFormat> formats() {
        return List.of(format);
    }

    @Override
    public void limitFormats(Limits limits) {
        format.limit(limits);
    }

    @Override
    public List<Connector> connectors() {
        return List.of(new JmsConnector(), new OpenWireConnector(format));
    }

    @Override
    public Future<Void> start(AdapterHost host) {

        host.conversions().serve(Outbound.MAPPING);

        long inactivityMillis =
                host.settings().get(OpenWireSettings.MAX_INACTIVITY).toMillis();
        AtomicLong dispatchNumbers = new AtomicLong(host.currentLoop().nowMillis() << 20);
        Shared shared = new Shared(host, format, inactivityMillis, dispatchNumbers);
        host.listen(OpenWireSettings.LISTENER, socket -> new OpenWireConnection(shared, socket));
        return Future.succeededFuture();
    }

    @Override
    public Optional<ShardService> newService(AdapterHost namespace, int shard) {
        return Optional.of(new MarkExpiry(() -> namespace.system(Wire.PROTOCOL), shard));
    }
}
