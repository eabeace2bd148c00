package io.crossdock.stream;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.log.Codecs;
import io.crossdock.api.log.LogAdapter;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.bridge.KafkaConnector;
import io.crossdock.stream.codec.KafkaCodecs;
import io.crossdock.stream.config.Advertised;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.coordinator.Coordinators;
import io.crossdock.stream.coordinator.GroupPositions;
import io.crossdock.stream.request.Server;
import io.crossdock.stream.request.TopicIds;
import io.crossdock.stream.session.KafkaConnection;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Serves the Kafka protocol. */
public final class StreamAdapter implements LogAdapter {

    private static final String CLASS_OF_4_4 =
            "/org/apache/kafka/common/utils/internals/ImplicitLinkedHashCollection.class";

    private final AtomicReference<Coordinators> coordinators = new AtomicReference<>();
    private @Nullable Server server;
    private @Nullable Future<Void> inCharge;
    private boolean stopped;

    @Override
    public String name() {
        return StreamSettings.NAME;
    }

    @Override
    public List<Setting<?>> settings() {
        return StreamSettings.all();
    }

    @Override
    public void check(Settings settings) {
        Advertised.parse(settings.get(StreamSettings.ADVERTISED)).forTls(settings.get(StreamSettings.ADVERTISED_TLS));
    }

    @Override
    public Codecs codecs() {
        return new KafkaCodecs();
    }

    @Override
    public List<Connector> connectors() {
        return List.of(new KafkaConnector());
    }

    @Override
    public Future<Void> start(AdapterHost host) {
        // Where the broker is embedded, another library may have brought an older version.
        if (host.settings().get(StreamSettings.LISTENER.enabled())
                && StreamAdapter.class.getResource(CLASS_OF_4_4) == null) {
            throw Refusal.invalid(
                    "the Kafka listener needs kafka-clients 4.4 on the class path; depend on that version, or set kafka.enabled to false");
        }
        String setting = host.settings().get(StreamSettings.ADVERTISED);
        Advertised advertised = Advertised.parse(setting);
        host.cluster().announce(Server.ADVERTISED_FACT, setting);

        check(host.settings());
        host.cluster()
                .announce(StreamSettings.ADVERTISED_TLS.key(), host.settings().get(StreamSettings.ADVERTISED_TLS));
        Session system = host.system(StreamSettings.NAME);
        return TopicIds.load(system)
                .eventually(system::close)
                .onSuccess(ids -> {
                    Server started = new Server(host, advertised, ids, coordinators);
                    server = started;
                    host.listen(StreamSettings.LISTENER, connection -> new KafkaConnection(started, connection));
                })
                .mapEmpty();
    }

    @Override
    public Future<Void> takeCharge() {
        if (inCharge == null || inCharge.failed()) {
            AdapterHost host = requireNonNull(server).host();
            Session system = host.system(StreamSettings.NAME);
            inCharge = system.state()
                    .readAll()
                    .onSuccess(stored -> coordinate(host, system, stored))
                    .mapEmpty();
        }
        return inCharge;
    }

    private void coordinate(AdapterHost host, Session system, Map<String, Map<String, byte[]>> stored) {
        if (!stopped) {
            Coordinators running = new Coordinators(system, host.settings(), stored);
            coordinators.set(running);
            new GroupPositions(running, Partitions.of(system)).serve(host);
        }
    }

    @Override
    public Future<Void> stop() {
        stopped = true;
        Optional.ofNullable(coordinators.get()).ifPresent(Coordinators::stop);
        return Future.succeededFuture();
    }
}
