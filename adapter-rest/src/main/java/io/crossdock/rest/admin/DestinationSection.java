package io.crossdock.rest.admin;

import io.crossdock.api.Address;
import io.crossdock.api.LogSettings;
import io.crossdock.api.LogSpec;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Refusal;
import io.crossdock.api.Section;
import io.crossdock.api.Session;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Subscription;
import io.crossdock.api.TypedNames;
import io.crossdock.api.admin.AdminSession;
import io.crossdock.api.admin.KeptSettings;
import io.crossdock.rest.codec.Fields;
import io.vertx.core.Future;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** Queues, logs and their defaults, as the configuration file and an export hold them. */
public enum DestinationSection implements Section {
    QUEUE_DEFAULTS("queueDefaults", 10) {
        @Override
        public void check(String pattern, Map<String, ?> fields) {
            TypedNames.checkQueue(pattern);
            defaults(fields, QueueSettings.all());
        }

        @Override
        public Future<?> define(Session session, String pattern, Map<String, ?> fields) {
            return session.queues().defineDefaults(pattern, defaults(fields, QueueSettings.all()));
        }

        @Override
        void write(Session session, Map<String, Map<String, Object>> out) {
            session.queues()
                    .defaults()
                    .forEach((pattern, settings) ->
                            out.put(pattern, Definitions.writeGiven(settings, QueueSettings.all())));
        }
    },
    LOG_DEFAULTS("logDefaults", 11) {
        @Override
        public void check(String pattern, Map<String, ?> fields) {
            LogSettings.checkDefaults(pattern, defaults(fields, LogSettings.all()));
        }

        @Override
        public Future<?> define(Session session, String pattern, Map<String, ?> fields) {
            return session.logs().defineDefaults(pattern, defaults(fields, LogSettings.all()));
        }

        @Override
        void write(Session session, Map<String, Map<String, Object>> out) {
            session.logs()
                    .defaults()
                    .forEach((pattern, settings) ->
                            out.put(pattern, Definitions.writeGiven(settings, LogSettings.all())));
        }
    },
    QUEUES("queues", 20) {
        @Override
        public void check(String name, Map<String, ?> fields) {
            queue(name, fields);
        }

        @Override
        public Future<?> define(Session session, String name, Map<String, ?> fields) {
            return session.queues().define(KeptSettings.of(queue(name, fields), session.queues(), fields::containsKey));
        }

        @Override
        void write(Session session, Map<String, Map<String, Object>> out) {
            for (QueueSpec queue : session.queues().list()) {
                if (queue.kind() == QueueSpec.Kind.ORDINARY && isOwn(session, new Address.Queue(queue.name()))) {
                    Map<String, Object> fields = fields(queue.subscriptions(), queue.settings(), QueueSettings.all());
                    if (!queue.attribute().isEmpty() || !TypedNames.isPlainQueue(queue.name())) {
                        fields.put(DECLARED_AS, queue.attribute().isEmpty() ? "literal" : queue.attribute());
                    }
                    out.put(queue.name(), fields);
                }
            }
        }
    },
    LOGS("logs", 20) {
        @Override
        public void check(String name, Map<String, ?> fields) {
            Definitions.log(name, fields);
        }

        @Override
        public Future<?> define(Session session, String name, Map<String, ?> fields) {
            return session.logs()
                    .define(KeptSettings.of(Definitions.log(name, fields), session.logs(), fields::containsKey));
        }

        @Override
        void write(Session session, Map<String, Map<String, Object>> out) {
            for (LogSpec log : session.logs().list()) {
                if (isOwn(session, new Address.Log(log.name()))) {
                    out.put(log.name(), fields(log.subscriptions(), log.settings(), LogSettings.all()));
                }
            }
        }
    };

    /**
     * Holds {@link QueueSpec#attribute}, so that a client's declare still matches after an import. If it is present,
     * the queue's name is taken literally, even if it looks like a mistake.
     */
    private static final String DECLARED_AS = "declaredAs";

    private final String key;
    private final int order;

    DestinationSection(String key, int order) {
        this.key = key;
        this.order = order;
    }

    abstract void write(Session session, Map<String, Map<String, Object>> out);

    @Override
    public String key() {
        return key;
    }

    @Override
    public int order() {
        return order;
    }

    @Override
    public Future<Map<String, Map<String, Object>>> export(Session session) {
        Map<String, Map<String, Object>> all = new TreeMap<>();
        write(session, all);
        return Future.succeededFuture(all);
    }

    @Override
    public Future<?> withdraw(
            Session system, String name, Map<String, ?> former, Map<String, ?> fields, boolean inFile) {
        if (this != QUEUE_DEFAULTS && this != LOG_DEFAULTS) {
            return Section.super.withdraw(system, name, former, fields, inFile);
        }
        return inFile ? Future.succeededFuture() : define(system, name, fields);
    }

    @Override
    public boolean leavesAlone(String field) {
        return true;
    }

    private static boolean isOwn(Session session, Address address) {
        return !AdminSession.of(session).namespaces().hasBorrowed(address);
    }

    private static Settings defaults(Map<String, ?> fields, List<Setting<?>> known) {
        if (fields.containsKey(Definitions.TOPICS)) {
            throw Refusal.invalid("topics: defaults take only settings");
        }
        return Definitions.settings(fields, known);
    }

    private static QueueSpec queue(String name, Map<String, ?> fields) {
        if (new Address.Queue(name).name().startsWith(QueueSpec.RESERVED_PREFIX)) {
            throw Refusal.invalid("queue names that start with $ are the broker's own");
        }
        if (fields.get(DECLARED_AS) == null) {
            TypedNames.checkQueue(name);
        }
        Map<String, Object> settings = new LinkedHashMap<>(fields);
        settings.remove(DECLARED_AS);
        return Definitions.queue(name, settings)
                .withAttribute(Objects.requireNonNullElse(Fields.optionalText(fields, DECLARED_AS), ""));
    }

    private static Map<String, Object> fields(
            List<Subscription> subscriptions, Settings settings, List<Setting<?>> declared) {
        Map<String, Object> fields = Definitions.write("", subscriptions);
        fields.remove("name");
        fields.putAll(Definitions.writeGiven(settings, declared));
        return fields;
    }
}
