package io.crossdock.stream.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.StateStore;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/** A topic id is half of the cluster's random id, followed by the log's id. Any loop may use this class. */
public final class TopicIds {
    private static final String GROUP = "cluster";
    private static final String KEY = "id";
    private static final int MAX_REMEMBERED = 100_000;

    private final Uuid clusterId;
    private final Map<Long, String> names = new ConcurrentHashMap<>();

    private TopicIds(Uuid clusterId) {
        this.clusterId = clusterId;
    }

    public static Future<TopicIds> load(Session system) {
        return system.exclusively(
                "kafka/cluster-id",
                () -> system.state().read(GROUP).compose(stored -> storedOrNew(system.state(), stored.get(KEY))));
    }

    private static Future<TopicIds> storedOrNew(StateStore store, byte @Nullable [] known) {
        if (known != null) {
            return Future.succeededFuture(new TopicIds(Uuid.fromString(new String(known, UTF_8))));
        }
        Uuid random = Uuid.randomUuid();
        return store.write(List.of(StateChange.put(GROUP, KEY, random.toString().getBytes(UTF_8))))
                .map(new TopicIds(random));
    }

    String clusterId() {
        return clusterId.toString();
    }

    Uuid of(LogRef log) {
        return new Uuid(clusterId.getMostSignificantBits(), log.id());
    }

    @Nullable
    LogRef find(Partitions partitions, Uuid id) {
        long logId = id.getLeastSignificantBits();
        String name = names.get(logId);
        LogRef log = name == null ? partitions.find(logId) : partitions.find(name);
        if (log == null || !of(log).equals(id)) {
            return null;
        }
        if (name == null) {
            if (names.size() >= MAX_REMEMBERED) {
                names.clear();
            }
            names.put(logId, log.name());
        }
        return log;
    }
}
