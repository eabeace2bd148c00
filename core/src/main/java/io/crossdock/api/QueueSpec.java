package io.crossdock.api;

import java.util.List;

/**
 * A queue's definition.
 *
 * @param settings values of {@link QueueSettings}; the others come from the defaults
 * @param attribute an adapter's own record of how it was declared, which core only keeps; empty for none
 */
public record QueueSpec(String name, Kind kind, Settings settings, List<Subscription> subscriptions, String attribute) {
    /** Names with this prefix are never created by use; adapters give it to the queues that they make for clients. */
    public static final String RESERVED_PREFIX = "$";

    /** Begins the name of the ordinary queue that keeps the backlog of a subscription that was set aside. */
    public static final String ABANDONED_PREFIX = "abandoned.";

    /** Who a queue is for, which sets its lifetime and the permission that it needs. */
    public enum Kind {
        ORDINARY,
        /** Backs a durable or shared subscription, so its topics are checked rather than its name. */
        SUBSCRIPTION,
        /** Anyone sends to it and only its session consumes it. Never synced, and deleted with that session. */
        TEMPORARY
    }

    public QueueSpec {
        subscriptions = List.copyOf(subscriptions);
    }

    public static QueueSpec named(String name) {
        return new QueueSpec(name, Kind.ORDINARY, Settings.NONE, List.of(), "");
    }

    public QueueSpec withKind(Kind value) {
        return new QueueSpec(name, value, settings, subscriptions, attribute);
    }

    public <T> QueueSpec with(Setting<T> setting, T value) {
        return withSettings(settings.with(setting, value));
    }

    public QueueSpec withSettings(Settings value) {
        return new QueueSpec(name, kind, value, subscriptions, attribute);
    }

    public QueueSpec withSubscriptions(List<Subscription> value) {
        return new QueueSpec(name, kind, settings, value, attribute);
    }

    public QueueSpec withAttribute(String value) {
        return new QueueSpec(name, kind, settings, subscriptions, value);
    }
}
