package io.crossdock.rest.admin;

import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.api.admin.ObjectStoreAdmin;
import io.crossdock.rest.codec.Json;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.Map;

/** The routes of the object store. */
public final class ObjectStoreResource {
    private ObjectStoreResource() {}

    private static ObjectStoreAdmin store(Call call) {
        return BrokerAdmin.of(call.host()).objectStore();
    }

    public static Future<?> describe(Call call) {
        return call.field(
                "shards",
                store(call).status(call.session()).map(shards -> Json.map(shards, ObjectStoreResource::write)));
    }

    private static Map<String, Object> write(ObjectStoreAdmin.Shard shard) {
        return Map.of(
                "name",
                shard.name(),
                "objects",
                shard.objects(),
                "storedBytes",
                shard.storedBytes(),
                "waitingBytes",
                shard.waitingBytes(),
                "problem",
                shard.problem());
    }

    public static Future<?> claim(Call call) {
        return call.noContentAfter(store(call).claim(call.session()));
    }

    public static Future<?> backUp(Call call) {
        return store(call)
                .backUp(call.session(), call.path("name"))
                .compose(saved -> call.json(
                        201,
                        Map.of(
                                "name",
                                saved.name(),
                                "sizeBytes",
                                saved.sizeBytes(),
                                "copiedBytes",
                                saved.copiedBytes())));
    }
}
