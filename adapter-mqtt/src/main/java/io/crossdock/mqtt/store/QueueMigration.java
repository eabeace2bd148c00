package io.crossdock.mqtt.store;

import io.crossdock.api.Futures;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Settings;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.config.MqttOptions;
import io.vertx.core.Future;
import java.util.function.Predicate;

/**
 * The first release stored its default length limit with each session and shared group. This gives those queues the
 * current settings. Only they lack {@code setAside}, so each is migrated once.
 */
public final class QueueMigration {
    private static final long FORMER_DEFAULT_LIMIT = 100_000;

    private QueueMigration() {}

    public static Future<Void> run(Queues queues, MqttOptions options, Predicate<String> owned) {
        return Futures.settled(queues.list().stream()
                .filter(queue -> owned.test(queue.name()))
                .filter(queue -> queue.name().startsWith(StoredSession.PREFIX)
                        || queue.name().startsWith(TopicNames.SHARE_PREFIX))
                .filter(queue -> !queue.settings().has(QueueSettings.SET_ASIDE))
                .map(queue -> queues.configure(queue.name(), changes(queue, options)))
                .toList());
    }

    private static Settings changes(QueueSpec queue, MqttOptions options) {
        long limit = queue.settings().get(QueueSettings.MAX_MESSAGES);
        return Settings.NONE
                .with(QueueSettings.SET_ASIDE, true)
                .with(QueueSettings.MAX_AT_MOST_ONCE, MqttOptions.MAX_QUEUED_AT_QOS_0)
                .with(QueueSettings.MAX_MESSAGES, limit == FORMER_DEFAULT_LIMIT ? options.maxQueuedMessages() : limit);
    }
}
