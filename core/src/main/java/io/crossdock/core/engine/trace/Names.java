package io.crossdock.core.engine.trace;

import io.crossdock.api.Address;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.ResidentIds;
import io.crossdock.core.engine.routing.Route;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds queues and logs by id, for tracing. Ids are never reused, so the index is rebuilt only after a miss. */
public final class Names {
    private record Index(long version, Map<Long, String> byId) {}

    private final Catalog catalog;
    private volatile Index index = new Index(-1, Map.of());

    Names(Catalog catalog) {
        this.catalog = catalog;
    }

    /** The name of a queue or a log, or null if it was deleted or is a temporary queue that only its shard knows. */
    public @Nullable String of(long id) {
        if (ResidentIds.isGenerated(id)) {
            return null;
        }
        Index known = index;
        long version = catalog.broker().version();
        if (!known.byId().containsKey(id) && known.version() != version) {
            Map<Long, String> byId = new HashMap<>();
            catalog.visibleQueues().forEach(queue -> byId.put(queue.id(), queue.name()));
            catalog.interests()
                    .forEach(shard -> shard.full().forEach(queue -> byId.put(queue.queueId(), queue.name())));
            catalog.visibleLogs().forEach(log -> byId.put(log.id(), log.name()));
            known = new Index(version, byId);
            index = known;
        }
        return known.byId().get(id);
    }

    /** The addresses of the queues and logs that a route leads to. */
    public List<String> of(Route route) {
        List<String> places = new ArrayList<>();
        for (Route.QueueGroup group : route.queues()) {
            for (long id : group.ids()) {
                String name = of(id);
                if (name != null) {
                    places.add(new Address.Queue(name).toString());
                }
            }
        }
        route.logs().forEach(log -> places.add(new Address.Log(log.name()).toString()));
        return places;
    }
}
