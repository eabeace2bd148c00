package io.crossdock.stream;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Connector;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.ShardService;
import io.crossdock.api.log.Codecs;
import io.crossdock.api.log.LogAdapter;
import io.crossdock.stream.bridge.KafkaConnector;
import io.crossdock.stream.codec.KafkaCodecs;
import io.crossdock.stream.config.Advertised;
import io.crossdock.stream.config.GroupConfig;
import io.crossdock.stream.config.StreamSettings;
import io.crossdock.stream.coordinator.CoordinatorService;
import io.crossdock.stream.request.Server;
import io.crossdock.stream.request.TopicIds;
import io.crossdock.stream.session.KafkaConnection;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Serves the Kafka protocol. */
public final class StreamAdapter implements LogAdapter {

    private static final String CLASS_OF_4_4 =
            "/org/apache/kafka/common/utils/internals/ImplicitLinkedHashCollection.class";

    private @Nullable Server server;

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
        GroupConfig.defaults(settings);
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
        Server started = new Server(host, advertised, new TopicIds(host), new ConcurrentHashMap<>());
        server = started;
        host.listen(StreamSettings.LISTENER, connection -> new KafkaConnection(started, connection));
        return started.topicIds().load();
    }

    @Override
    public Optional<ShardService> newService(AdapterHost namespace, int shard) {
        Server started = requireNonNull(server).in(namespace);
        return Optional.of(new CoordinatorService(started.host(), shard, started.coordinators()));
    }

    @Override
    public Future<Void> stop() {
        Optional.ofNullable(server).ifPresent(started -> started.topicIds().stop());
        return Future.succeededFuture();
    }
}
