package io.crossdock.api;

import java.util.List;
import java.util.Objects;

/**
 * A queue's definition.
 *
 * @param settings values of {@link QueueSettings}; the others come from the defaults
 * @param attribute an adapter's own record of how it was declared, which core only keeps; empty for none
 */
public record QueueSpec(
        String name, Kind kind, Settings settings, List<Subscription> subscriptions, String attribute, Scope scope) {
    /** Names with this prefix are never created by use; adapters give it to the queues that they make for clients. */
    public static final String RESERVED_PREFIX = "$";

    /** Begins the names that adapters make up for temporary queues. */
    public static final String TEMPORARY_PREFIX = RESERVED_PREFIX + "temp";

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

    /**
     * Who may use a queue of a subscription or a temporary queue. A scope can waive grants, so an adapter takes it from its
     * protocol's rules, together with a name that it makes under those rules, and never from a client's input.
     */
    public enum Scope {
        /** No rule beyond those of its kind. Every ordinary queue has this scope. */
        PLAIN,
        /** One owner's subscription under a lasting name, such as a bridge's. It has metrics of its own. */
        DURABLE,
        /** A subscription that anyone may join who may read its topics. It has metrics of its own. */
        SHARED,
        /** Joined like a shared one, and any member may delete it once it has no consumer. */
        SHARED_TRANSIENT,
        /** A log's shared group, which anyone may join who may read the log. Core declares these itself. */
        LOG_GROUP,
        /** A temporary queue whose name can stand in nobody's way. Declaring it and sending to it need no grant. */
        GENERATED,
        /** A generated queue that shows that the temporary topic of its name exists, and whose it is. */
        TEMPORARY_TOPIC,
        /** Holds the replies to one request. Only its owner reads it. */
        REPLY,
        /** The subscriptions of a persistent session. It is {@linkplain #isResident resident}. */
        SESSION,
        /** One client's durable subscription. It is {@linkplain #isResident resident}, and has metrics of its own. */
        CLIENT;

        /**
         * Whether such a queue is defined on its shard rather than in the catalog, so that there may be millions. It is
         * reached only by its subscriptions, and its name must begin with {@link #RESERVED_PREFIX}. See {@link Queues#lookUp}.
         */
        public boolean isResident() {
            return this == SESSION || this == CLIENT;
        }
    }

    public QueueSpec {
        subscriptions = List.copyOf(subscriptions);
        // A node of an earlier release sends none.
        scope = Objects.requireNonNullElse(scope, Scope.PLAIN);
        if (kind == Kind.ORDINARY && scope != Scope.PLAIN) {
            throw new IllegalArgumentException("an ordinary queue cannot have the scope " + scope);
        }
    }

    public QueueSpec(String name, Kind kind, Settings settings, List<Subscription> subscriptions, String attribute) {
        this(name, kind, settings, subscriptions, attribute, Scope.PLAIN);
    }

    public static QueueSpec named(String name) {
        return new QueueSpec(name, Kind.ORDINARY, Settings.NONE, List.of(), "");
    }

    public QueueSpec withKind(Kind value) {
        return new QueueSpec(name, value, settings, subscriptions, attribute, scope);
    }

    public QueueSpec withName(String value) {
        return new QueueSpec(value, kind, settings, subscriptions, attribute, scope);
    }

    /** Set the kind first. */
    public QueueSpec withScope(Scope value) {
        return new QueueSpec(name, kind, settings, subscriptions, attribute, value);
    }

    public <T> QueueSpec with(Setting<T> setting, T value) {
        return withSettings(settings.with(setting, value));
    }

    public QueueSpec withSettings(Settings value) {
        return new QueueSpec(name, kind, value, subscriptions, attribute, scope);
    }

    public QueueSpec withSubscriptions(List<Subscription> value) {
        return new QueueSpec(name, kind, settings, value, attribute, scope);
    }

    public QueueSpec withAttribute(String value) {
        return new QueueSpec(name, kind, settings, subscriptions, value, scope);
    }
}
