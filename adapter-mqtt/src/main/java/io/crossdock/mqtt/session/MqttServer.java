package io.crossdock.mqtt.session;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Futures;
import io.crossdock.api.Loop;
import io.crossdock.api.Session;
import io.crossdock.api.ShardService;
import io.crossdock.mqtt.config.Counters;
import io.crossdock.mqtt.config.MqttOptions;
import io.crossdock.mqtt.config.MqttSettings;
import io.crossdock.mqtt.store.SessionStore;
import io.crossdock.mqtt.store.SessionUpkeep;
import io.crossdock.mqtt.store.SharedGroups;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** What all connections of one broker share. Safe on any loop. */
public final class MqttServer {
    private static final long STOP_TIMEOUT_MILLIS = 5_000;

    final AdapterHost host;
    final MqttOptions options;
    final Counters counters;
    final SharedGroups groups;
    final SessionStore sessions;
    private final Map<Loop, Session> systemSessions = new ConcurrentHashMap<>();

    /** The sessions that are open or closing, plus one until the adapter is told to stop. */
    private final AtomicInteger unfinished = new AtomicInteger(1);

    private final Promise<Void> finished = Promise.promise();

    public MqttServer(AdapterHost host) {
        this.host = host;
        options = MqttOptions.of(host.settings(), host.limits());
        counters = Counters.of(host);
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

    void sessionBegan() {
        unfinished.incrementAndGet();
    }

    void sessionFinished() {
        if (unfinished.decrementAndGet() == 0) {
            finished.tryComplete();
        }
    }

    /** Lets closing sessions store their state. One that cannot in time is recovered as after a crash. */
    public Future<Void> stop() {
        sessions.stopTimers();
        Loop loop = host.currentLoop();
        Loop.Timer timeout = loop.schedule(STOP_TIMEOUT_MILLIS, finished::tryComplete);
        sessionFinished();
        return Futures.on(loop, finished.future()).onComplete(ignored -> timeout.cancel());
    }
}
