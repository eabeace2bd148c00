package io.crossdock.mqtt.session;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Loop;
import io.crossdock.api.Session;
import io.crossdock.api.ShardService;
import io.crossdock.mqtt.config.Counters;
import io.crossdock.mqtt.config.MqttOptions;
import io.crossdock.mqtt.config.MqttSettings;
import io.crossdock.mqtt.store.SessionStore;
import io.crossdock.mqtt.store.SessionUpkeep;
import io.crossdock.mqtt.store.SharedGroups;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** What the connections of one namespace share. Safe on any loop. */
public final class MqttServer implements AutoCloseable {

    final AdapterHost host;
    final MqttOptions options;
    final Counters counters;
    final SharedGroups groups;
    final SessionStore sessions;
    final ClientEvents events;
    private final Map<Loop, Session> systemSessions = new ConcurrentHashMap<>();

    public static MqttServer of(AdapterHost namespace) {
        return namespace.attached(MqttServer.class, MqttServer::new);
    }

    private MqttServer(AdapterHost host) {
        this.host = host;
        options = MqttOptions.of(host.settings(), host.limits());
        counters = Counters.of(host);
        events = new ClientEvents(host);
        Supplier<Session> system = this::systemSession;
        groups = new SharedGroups(system);
        sessions = new SessionStore(host, system, groups, counters);
    }

    private Session systemSession() {
        return systemSessions.computeIfAbsent(host.currentLoop(), this::openSystemSession);
    }

    private Session openSystemSession(Loop loop) {
        assert loop.isCurrent();
        return host.system(MqttSettings.PROTOCOL);
    }

    public ShardService newService(int shard) {
        return new SessionUpkeep(host, options, sessions, shard);
    }

    @Override
    public void close() {
        sessions.stopTimers();
    }
}
