package io.crossdock.example.redis;

import io.crossdock.api.Adapter;
import io.crossdock.api.AdapterHost;
import io.crossdock.api.Field;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Mapping;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.vertx.core.Future;
import java.util.List;
import java.util.Map;

/** Serves Redis clients. A channel is a topic, with {@code :} between its levels unless a setting says otherwise. */
public final class RedisAdapter implements Adapter {
    static final String NAME = "redis";

    /** Redis has a channel and a body, and nothing else. */
    static final Mapping MAPPING = new Mapping(NAME, List.of(Field.values()), message -> Map.of());

    private static final SettingGroup GROUP = new SettingGroup();
    private static final ListenerSettings LISTENER = ListenerSettings.declare(GROUP, NAME, 6379);
    private static final Setting<String> SEPARATOR =
            GROUP.text("redis.separator", ":", "What separates the levels of a channel.");

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public List<Setting<?>> settings() {
        return GROUP.all();
    }

    @Override
    public Future<Void> start(AdapterHost host) {
        String separator = host.settings().get(SEPARATOR);
        if (separator.isEmpty()) {
            throw Refusal.invalid(SEPARATOR.key() + ": it cannot be empty");
        }
        host.conversions().serve(MAPPING);
        host.listen(LISTENER, connection -> new RedisConnection(host, connection, separator));
        return Future.succeededFuture();
    }
}
