package io.crossdock.mqtt.store;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Loop;
import io.crossdock.api.Queues;
import io.crossdock.api.Session;
import io.crossdock.api.ShardService;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.config.MqttOptions;
import io.crossdock.mqtt.config.MqttSettings;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Looks after the sessions and shared groups of one shard that no connection looks after: it publishes the wills of a
 * node that has gone, and sets the timers of offline sessions. Each step takes the session's lock, so a step or a timer that
 * outlives this service does no harm.
 */
public final class SessionUpkeep implements ShardService {
    private final AdapterHost host;
    private final MqttOptions options;
    private final SessionStore sessions;
    private final int shard;
    private @Nullable Session system;
    private Loop.@Nullable Timer survey;
    private boolean stopped;

    public SessionUpkeep(AdapterHost host, MqttOptions options, SessionStore sessions, int shard) {
        this.host = host;
        this.options = options;
        this.sessions = sessions;
        this.shard = shard;
    }

    @Override
    public Future<Void> start() {
        system = host.system(MqttSettings.PROTOCOL);
        Queues queues = system.queues();
        queues.watch(name -> name.startsWith(TopicNames.SHARE_PREFIX) && owns(name), new Queues.Watcher() {
            @Override
            public void changed(String name, boolean exists) {}

            @Override
            public void setAside(String group) {
                sessions.endMembersOf(group);
            }
        });
        // A client that connects recovers its own session, so the start does not wait until a whole fleet has been
        // looked over.
        Promise<Void> started = Promise.promise();
        QueueMigration.run(queues, options, this::owns)
                .compose(done -> sessions.recover(shard, this::owns, () -> !stopped, started::tryComplete))
                .onComplete(surveyed -> {
                    if (surveyed.succeeded() || !started.tryFail(surveyed.cause())) {
                        started.tryComplete();
                        surveyLater();
                    }
                });
        return started.future();
    }

    private void surveyLater() {
        if (!stopped) {
            survey = host.currentLoop()
                    .schedule(SessionStore.SURVEY_MILLIS, () -> nodeLost().onComplete(done -> surveyLater()));
        }
    }

    private boolean owns(String name) {
        return host.cluster().shardOf(name) == shard;
    }

    @Override
    public Future<Void> nodeLost() {
        return sessions.recover(shard, this::owns, () -> !stopped, () -> {});
    }

    @Override
    public Future<Void> stop() {
        stopped = true;
        Optional.ofNullable(survey).ifPresent(Loop.Timer::cancel);
        return requireNonNull(system).close();
    }
}
