package io.crossdock.stream;

import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Codecs;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.vertx.core.Future;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Serves the Kafka protocol. */
public final class StreamAdapter implements Adapter {
    static final String NAME = "kafka";

    private @Nullable Coordinators coordinators;

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public List<Setting<?>> settings() {
        return StreamSettings.all();
    }

    @Override
    public Optional<Codecs> codecs() {
        return Optional.of(new KafkaCodecs());
    }

    @Override
    public Future<Void> start(AdapterHost host) {
        Advertised advertised = Advertised.parse(host.settings().get(StreamSettings.ADVERTISED));
        Session system = host.system(NAME);
        return system.state()
                .readAll()
                .compose(stored -> TopicIds.load(system.state(), stored)
                        .map(ids -> {
                            Coordinators started = new Coordinators(system, host.settings(), stored);
                            coordinators = started;
                            host.serveGroups(
                                    new GroupPositions(started, system.logs().partitions()));
                            Server server = new Server(host, advertised, ids, started);
                            host.listen(StreamSettings.LISTENER, connection -> new KafkaConnection(server, connection));
                            return started;
                        })
                        .mapEmpty());
    }

    @Override
    public Future<Void> stop() {
        if (coordinators != null) {
            coordinators.stop();
        }
        return Future.succeededFuture();
    }
}
