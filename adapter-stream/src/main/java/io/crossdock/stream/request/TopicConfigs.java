package io.crossdock.stream.request;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.LogSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.admin.BrokerAdmin;
import io.crossdock.stream.config.StreamSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Kafka's topic configs, as a view of a log's settings. What a setting cannot hold exactly is also kept as it was given,
 * and is shown for as long as the setting agrees with it.
 */
public final class TopicConfigs {
    private static final Logger LOG = LoggerFactory.getLogger(TopicConfigs.class);

    private static final String CLEANUP_POLICY = "cleanup.policy";
    private static final String REMOTE_STORAGE = "remote.storage.enable";
    private static final String FLUSH_MESSAGES = "flush.messages";

    /** Past this a size or a time means "no limit". */
    private static final long ENDLESS = Long.MAX_VALUE / 16;

    private record Mapping(
            String name,
            ConfigDef.Type type,
            List<Setting<?>> settings,
            Function<Settings, Object> read,
            BiFunction<Settings, String, Settings> write) {}

    private static final List<Mapping> MAPPINGS = List.of(
            new Mapping(
                    CLEANUP_POLICY,
                    ConfigDef.Type.LIST,
                    List.of(LogSettings.COMPACTED, LogSettings.EXPIRE_COMPACTED, LogSettings.KEEP_FOREVER),
                    TopicConfigs::cleanupPolicy,
                    TopicConfigs::withCleanupPolicy),
            byRecordTime(number("retention.ms", LogSettings.RETENTION, -1, -1, Duration::ofMillis, Duration::toMillis)),
            number("retention.bytes", LogSettings.RETENTION_BYTES, Long.MIN_VALUE, -1, bytes -> bytes, bytes -> bytes),
            number("local.retention.ms", LogSettings.LOCAL_RETENTION, -2, -2, Duration::ofMillis, Duration::toMillis),
            number("local.retention.bytes", LogSettings.LOCAL_RETENTION_BYTES, -2, -2, bytes -> bytes, bytes -> bytes),
            new Mapping(
                    REMOTE_STORAGE,
                    ConfigDef.Type.BOOLEAN,
                    List.of(LogSettings.REMOTE_STORAGE),
                    LogSettings::usesObjectStore,
                    (settings, text) -> settings.with(
                            LogSettings.REMOTE_STORAGE,
                            ConfigDef.parseType(REMOTE_STORAGE, text, ConfigDef.Type.BOOLEAN)
                                            .equals(true)
                                    ? LogSettings.Remote.ON
                                    : LogSettings.Remote.OFF)),
            longest("segment.ms", LogSettings.SEGMENT_AGE, 1),
            number("segment.bytes", LogSettings.SEGMENT_BYTES, 1, Integer.MAX_VALUE, bytes -> bytes, bytes -> bytes),
            number(
                    "max.message.bytes",
                    LogSettings.MAX_BATCH_BYTES,
                    0,
                    Integer.MAX_VALUE,
                    bytes -> bytes,
                    bytes -> bytes),
            delay("min.compaction.lag.ms", LogSettings.COMPACTION_DELAY),
            longest("max.compaction.lag.ms", LogSettings.MAX_COMPACTION_DELAY, 1),
            longest("message.timestamp.after.max.ms", LogSettings.MAX_TIME_AHEAD, 0),
            longest("message.timestamp.before.max.ms", LogSettings.MAX_TIME_BEHIND, 0),
            delay("delete.retention.ms", LogSettings.TOMBSTONE_RETENTION),
            single(
                    "min.cleanable.dirty.ratio",
                    ConfigDef.Type.DOUBLE,
                    LogSettings.COMPACTION_DIRTY_PERCENT,
                    percent -> percent / 100.0,
                    text -> LogSettings.COMPACTION_DIRTY_PERCENT.parse(
                            Long.toString(Math.round(Double.parseDouble(text) * 100)))),
            single(
                    FLUSH_MESSAGES,
                    ConfigDef.Type.LONG,
                    LogSettings.DURABLE,
                    durable -> durable ? 1 : Long.MAX_VALUE,
                    text -> atLeast(1, text) != Long.MAX_VALUE),
            single(
                    "message.timestamp.type",
                    ConfigDef.Type.STRING,
                    LogSettings.APPEND_TIME,
                    appendTime -> appendTime ? "LogAppendTime" : "CreateTime",
                    TopicConfigs::isAppendTime));

    private TopicConfigs() {}

    /** What comes from the defaults by pattern is shown as a default, or tools would take it for drift. */
    static List<ConfigValue> describe(Settings stated, Settings settings) {
        Map<String, String> kept = KeptConfigs.of(settings);
        Stream<ConfigValue> mapped = MAPPINGS.stream().map(mapping -> {
            String given = kept.get(mapping.name);
            boolean asGiven = given != null && agrees(mapping, given, settings);
            return ConfigValue.of(
                    mapping.name,
                    asGiven
                            ? requireNonNull(given)
                            : mapping.read.apply(settings).toString(),
                    mapping.type,
                    asGiven || mapping.settings.stream().anyMatch(stated::has)
                            ? ConfigValue.FROM_TOPIC
                            : ConfigValue.FROM_DEFAULT);
        });
        return Stream.concat(mapped, KeptConfigs.describe(kept)).toList();
    }

    /** Another protocol may have changed the setting since. A log that syncs every batch satisfies any flush.messages. */
    private static boolean agrees(Mapping mapping, String given, Settings settings) {
        try {
            return mapping.read.apply(mapping.write.apply(Settings.NONE, given)).equals(mapping.read.apply(settings))
                    || (mapping.name.equals(FLUSH_MESSAGES) && settings.get(LogSettings.DURABLE));
        } catch (IllegalArgumentException | Refusal edited) {
            return false;
        }
    }

    /**
     * Applies the configs of one request. Kafka's default for {@code flush.messages} means never, and tools copy it
     * from clusters that rely on their replicas. So that value turns syncing off only if the operator allows it.
     */
    static Settings withAll(Call call, String topic, Settings before, Map<String, @Nullable String> configs) {
        boolean mayStopSyncing = call.server().host().settings().get(StreamSettings.ALLOW_UNSYNCED);
        Settings settings = before;
        for (Map.Entry<String, @Nullable String> config : configs.entrySet()) {
            Settings next = with(settings, config.getKey(), config.getValue());
            boolean allowed = mayStopSyncing || next.get(LogSettings.DURABLE) || !settings.get(LogSettings.DURABLE);
            settings = allowed ? next : KeptConfigs.with(settings, FLUSH_MESSAGES, Long.toString(Long.MAX_VALUE));
        }
        Settings inherited = call.session().logs().inherited(topic);
        return checkRemote(call, before.over(inherited), settings.over(overruling(inherited, configs)), inherited);
    }

    /** In Kafka a local limit does nothing until remote storage is turned on. */
    private static Settings checkRemote(Call call, Settings before, Settings after, Settings inherited) {
        Settings effective = after.over(inherited);
        boolean turnedOn = effective.get(LogSettings.REMOTE_STORAGE) == LogSettings.Remote.ON;
        if (turnedOn && before.get(LogSettings.REMOTE_STORAGE) != LogSettings.Remote.ON) {
            if (!BrokerAdmin.of(call.server().host()).objectStore().exists()) {
                throw Errors.INVALID_CONFIG.exception(
                        REMOTE_STORAGE + " needs an object store; set objectStore.url on the broker");
            } else if (after.get(LogSettings.COMPACTED)) {
                throw Errors.INVALID_CONFIG.exception(REMOTE_STORAGE + " is not supported for a compacted topic");
            }
        }
        return !turnedOn && LogSettings.usesObjectStore(effective) && !LogSettings.usesObjectStore(before)
                ? after.with(LogSettings.REMOTE_STORAGE, LogSettings.Remote.OFF)
                : after;
    }

    /** A config that is set decides all of its settings, so a default by pattern must not fill in those that it leaves off. */
    private static Settings overruling(Settings inherited, Map<String, @Nullable String> configs) {
        return new Settings(MAPPINGS.stream()
                .filter(mapping -> configs.get(mapping.name) != null)
                .flatMap(mapping -> mapping.settings.stream())
                .filter(inherited::has)
                .collect(Collectors.toMap(Setting::key, setting -> Settings.NONE.print(setting))));
    }

    /** The settings that decide how long records are kept, as another broker's topic has them. */
    public static Settings retentionOf(Map<String, String> configs) {
        Settings settings = Settings.NONE;
        for (String name : List.of(
                CLEANUP_POLICY, "retention.ms", "retention.bytes", "delete.retention.ms", "min.compaction.lag.ms")) {
            settings = with(settings, name, configs.get(name));
        }
        Map<String, String> values = new HashMap<>(settings.values());
        values.remove(LogSettings.KAFKA_CONFIGS.key());
        return new Settings(values);
    }

    /** Adds a config of another broker's topic. Its flush.messages relies on replicas there, and is left out. */
    public static Settings withImported(Settings settings, String name, String value) {
        return name.equals(FLUSH_MESSAGES) ? settings : with(settings, name, value);
    }

    /** Whether one of these configs stands for the setting with this key. */
    static boolean states(Set<String> names, String key) {
        return MAPPINGS.stream()
                .filter(mapping -> names.contains(mapping.name))
                .flatMap(mapping -> mapping.settings.stream())
                .anyMatch(setting -> setting.key().equals(key));
    }

    static void logIfUnsynced(String topic, Settings before, Settings after) {
        if (before.get(LogSettings.DURABLE) && !after.get(LogSettings.DURABLE)) {
            LOG.warn(
                    "The log {} is not synced, since a Kafka client set flush.messages to its maximum: a power cut may lose acknowledged records",
                    Text.quote(topic));
        }
    }

    /** A null value goes back to the default. Throws Kafka's error for an unknown config or a bad value. */
    private static Settings with(Settings settings, String name, @Nullable String value) {
        Optional<Mapping> mapping =
                MAPPINGS.stream().filter(known -> known.name.equals(name)).findAny();
        try {
            return mapping.isPresent()
                    ? with(settings, mapping.get(), value == null ? null : String.join(",", items(value)))
                    : KeptConfigs.with(settings, name, KeptConfigs.check(name, value));
        } catch (IllegalArgumentException | ConfigException | Refusal bad) {
            throw Errors.INVALID_CONFIG.exception(Text.quote(String.valueOf(value)) + " is no value for " + name);
        }
    }

    private static Settings with(Settings settings, Mapping mapping, @Nullable String value) {
        Map<String, String> others = new HashMap<>(settings.values());
        mapping.settings.forEach(setting -> others.remove(setting.key()));
        Settings next = value == null ? new Settings(others) : mapping.write.apply(new Settings(others), value);
        return KeptConfigs.with(
                next, mapping.name, mapping.read.apply(next).toString().equals(value) ? null : value);
    }

    /** Resets every setting that has a Kafka config, and keeps the others. */
    static Settings withDefaults(Settings settings) {
        Map<String, String> others = new HashMap<>(settings.values());
        others.remove(LogSettings.KAFKA_CONFIGS.key());
        MAPPINGS.forEach(mapping -> mapping.settings.forEach(setting -> others.remove(setting.key())));
        return new Settings(others);
    }

    private static <T> Mapping single(
            String name,
            ConfigDef.Type type,
            Setting<T> setting,
            Function<T, Object> print,
            Function<String, T> parse) {
        return new Mapping(
                name,
                type,
                List.of(setting),
                settings -> print.apply(settings.get(setting)),
                (settings, text) -> settings.with(setting, parse.apply(text)));
    }

    /** A limit that a log turns off with zero, and Kafka with the value {@code off}. */
    private static <T> Mapping number(
            String name, Setting<T> setting, long min, long off, Function<Long, T> from, ToLongFunction<T> to) {
        return single(
                name,
                off == Integer.MAX_VALUE ? ConfigDef.Type.INT : ConfigDef.Type.LONG,
                setting,
                value -> to.applyAsLong(value) == 0 ? off : to.applyAsLong(value),
                text -> {
                    long given = atLeast(min, text);
                    return from.apply(given < 0 || given > ENDLESS ? 0 : Math.max(1, given));
                });
    }

    /** Kafka counts retention from the records' timestamps, so a topic whose retention is set in its words does too. */
    private static Mapping byRecordTime(Mapping retention) {
        return new Mapping(
                retention.name,
                retention.type,
                List.of(LogSettings.RETENTION, LogSettings.RETENTION_BY_RECORD_TIME),
                retention.read,
                retention.write.andThen(settings -> settings.with(LogSettings.RETENTION_BY_RECORD_TIME, true)));
    }

    private static Mapping longest(String name, Setting<Duration> setting, long min) {
        return number(name, setting, min, Long.MAX_VALUE, Duration::ofMillis, Duration::toMillis);
    }

    private static Mapping delay(String name, Setting<Duration> setting) {
        Function<String, Duration> parse = text -> Duration.ofMillis(Math.min(ENDLESS, atLeast(0, text)));
        return single(name, ConfigDef.Type.LONG, setting, Duration::toMillis, parse);
    }

    private static long atLeast(long min, String text) {
        long value = Long.parseLong(text);
        if (value < min) {
            throw new IllegalArgumentException();
        }
        return value;
    }

    private static boolean isAppendTime(String text) {
        return switch (text) {
            case "LogAppendTime" -> true;
            case "CreateTime" -> false;
            default -> throw new IllegalArgumentException();
        };
    }

    static String cleanupPolicy(Settings settings) {
        if (!settings.get(LogSettings.COMPACTED)) {
            return settings.get(LogSettings.KEEP_FOREVER) ? "" : "delete";
        }
        return settings.get(LogSettings.EXPIRE_COMPACTED) ? "compact,delete" : "compact";
    }

    static List<String> items(String list) {
        return list.isBlank()
                ? List.of()
                : Arrays.stream(list.split(",", -1)).map(String::strip).toList();
    }

    private static Settings withCleanupPolicy(Settings settings, String text) {
        List<String> policies = items(text);
        if (!Set.of("compact", "delete").containsAll(policies)) {
            throw new IllegalArgumentException();
        }
        if (policies.isEmpty()) {
            return settings.with(LogSettings.KEEP_FOREVER, true);
        }
        Settings changed = settings.with(LogSettings.COMPACTED, policies.contains("compact"));
        return policies.contains("compact") && policies.contains("delete")
                ? changed.with(LogSettings.EXPIRE_COMPACTED, true)
                : changed;
    }
}
