package io.crossdock.jms;

import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Futures;
import io.crossdock.api.Limits;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Setting;
import io.crossdock.api.ShardService;
import io.crossdock.api.kit.ProtocolDispatch;
import io.crossdock.jms.artemis.codec.CoreFormat;
import io.crossdock.jms.artemis.codec.CoreOutbound;
import io.crossdock.jms.artemis.session.ArtemisConnection;
import io.crossdock.jms.artemis.session.ArtemisServer;
import io.crossdock.jms.artemis.session.TurnedAway;
import io.crossdock.jms.bridge.JmsConnector;
import io.crossdock.jms.bridge.OpenWireConnector;
import io.crossdock.jms.codec.Outbound;
import io.crossdock.jms.codec.StoredFormat;
import io.crossdock.jms.codec.Wire;
import io.crossdock.jms.delivery.Shared;
import io.crossdock.jms.failover.MarkExpiry;
import io.crossdock.jms.schedule.Scheduler;
import io.crossdock.jms.session.OpenWireConnection;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** Serves the JMS clients of ActiveMQ and of Artemis on one port: OpenWire and the core protocol. */
public final class OpenWireAdapter implements Adapter {

    private final StoredFormat format = new StoredFormat();
    private final CoreFormat coreFormat = new CoreFormat();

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
        return List.of(format, coreFormat);
    }

    @Override
    public void limitFormats(Limits limits) {
        format.limit(limits);
        coreFormat.limit(limits);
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
        host.conversions().serve(CoreOutbound.MAPPING);
        ArtemisServer artemis = new ArtemisServer(host, coreFormat);
        host.listen(OpenWireSettings.LISTENER, socket -> {
            String draining = host.whyDraining();
            return draining != null
                    ? new TurnedAway(socket, draining)
                    : new ProtocolDispatch(
                            1,
                            first -> ArtemisConnection.startsWith(first.readByte())
                                    ? new ArtemisConnection(artemis, socket)
                                    : new OpenWireConnection(shared, socket));
        });
        return Future.succeededFuture();
    }

    @Override
    public Optional<ShardService> newService(AdapterHost namespace, int shard) {
        return Optional.of(new Services(
                new MarkExpiry(() -> namespace.system(Wire.PROTOCOL), shard), new Scheduler(namespace, shard, format)));
    }

    /** An adapter has one service on each shard. */
    private record Services(MarkExpiry marks, Scheduler scheduler) implements ShardService {
        @Override
        public Future<Void> start() {
            return marks.start().compose(started -> scheduler.start());
        }

        @Override
        public Future<byte[]> answer(byte[] request) {
            return scheduler.answer(request);
        }

        @Override
        public Future<Void> stop() {
            return Futures.settled(List.of(marks.stop(), scheduler.stop()));
        }
    }
}
