package io.crossdock.stream.request;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Futures;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.StateChange;
import io.crossdock.api.StateStore;
import io.crossdock.api.log.LogRef;
import io.crossdock.api.log.Partitions;
import io.crossdock.stream.config.StreamSettings;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** A topic id is half of the cluster's random id, followed by the log's id. Any loop may use this class. */
public final class TopicIds {
    private static final String GROUP = "cluster";
    private static final String KEY = "id";
    private static final int MAX_REMEMBERED = 100_000;

    private static final String FACT = "kafka.clusterId";
    private static final long RETRY_MILLIS = 1_000;

    private final AdapterHost host;
    private volatile @Nullable Uuid clusterId;
    private volatile boolean stopped;
    private final Map<Long, String> names = new ConcurrentHashMap<>();

    private final TopicIds first;

    public TopicIds(AdapterHost host) {
        this.host = host;
        first = this;
    }

    private TopicIds(TopicIds first) {
        this.first = first;
        host = first.host;
    }

    /** A borrowed log has the same id as in its own namespace, and another name. */
    TopicIds forAnotherNamespace() {
        return new TopicIds(first);
    }

    /**
     * Takes the cluster's id from another node, or else from the shard that stores it. If that shard is away too, the other
     * protocols start meanwhile.
     */
    public Future<Void> load() {
        Session system = host.system(StreamSettings.NAME);
        return host.cluster().facts().values().stream()
                .flatMap(facts -> Stream.ofNullable(facts.get(FACT)))
                .findAny()
                .map(Future::succeededFuture)
                .orElseGet(() -> system.exclusively(GROUP, () -> storedOrNew(system.state())))
                .eventually(system::close)
                .onSuccess(id -> {
                    clusterId = Uuid.fromString(id);
                    host.cluster().announce(FACT, id);
                })
                .<Void>mapEmpty()
                .recover(failure -> {
                    if (Refusal.from(failure).reason() != Reason.UNAVAILABLE) {
                        return Future.failedFuture(failure);
                    }
                    if (!stopped) {
                        system.loop()
                                .schedule(RETRY_MILLIS, () -> Futures.logFailure(load(), "read Kafka's cluster id"));
                    }
                    return Futures.done();
                });
    }

    public void stop() {
        stopped = true;
    }

    private static Future<String> storedOrNew(StateStore store) {
        return store.read(GROUP).compose(stored -> {
            byte[] known = stored.get(KEY);
            String random = Uuid.randomUuid().toString();
            return known != null
                    ? Future.succeededFuture(new String(known, UTF_8))
                    : store.write(List.of(StateChange.put(GROUP, KEY, random.getBytes(UTF_8))))
                            .map(random);
        });
    }

    private Uuid id() {
        Uuid known = first.clusterId;
        if (known == null) {
            throw Errors.LEADER_NOT_AVAILABLE.exception("the shard that stores the cluster's id is away");
        }
        return known;
    }

    String clusterId() {
        return id().toString();
    }

    Uuid of(LogRef log) {
        return of(log.id());
    }

    Uuid of(long logId) {
        return new Uuid(id().getMostSignificantBits(), logId);
    }

    static long logId(Uuid id) {
        return id.getLeastSignificantBits();
    }

    @Nullable
    LogRef find(Partitions partitions, Uuid id) {
        long logId = logId(id);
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
