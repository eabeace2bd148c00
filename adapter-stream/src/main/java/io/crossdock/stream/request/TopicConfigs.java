package io.crossdock.stream.request;

import io.crossdock.api.LogSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.stream.config.StreamSettings;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Kafka's topic configs, as a view of a log's settings. */
final class TopicConfigs {
    private static final Logger LOG = LoggerFactory.getLogger(TopicConfigs.class);

    /** As Kafka's DescribeConfigs numbers them. */
    private static final byte LIST = 7;

    private static final byte STRING = 2;
    private static final byte INT = 3;
    private static final byte LONG = 5;
    private static final byte DOUBLE = 6;
    private static final byte FROM_TOPIC = 1;
    static final byte FROM_DEFAULT = 5;

    static final String CLEANUP_POLICY = "cleanup.policy";
    private static final String FLUSH_MESSAGES = "flush.messages";

    /** Past this a size or a time means "no limit". */
    private static final long ENDLESS = Long.MAX_VALUE / 16;

    /** One config of a topic, as it is described. */
    record Value(String name, String text, byte type, byte source, boolean readOnly) {}

    private record Mapping(
            String name,
            byte type,
            List<Setting<?>> settings,
            Function<Settings, Object> read,
            BiFunction<Settings, String, Settings> write) {}

    private static final List<Mapping> MAPPINGS = List.of(
            new Mapping(
                    CLEANUP_POLICY,
                    LIST,
                    List.of(LogSettings.COMPACTED, LogSettings.EXPIRE_COMPACTED, LogSettings.KEEP_FOREVER),
                    TopicConfigs::cleanupPolicy,
                    TopicConfigs::withCleanupPolicy),
            number("retention.ms", LogSettings.RETENTION, -1, Duration::ofMillis, Duration::toMillis),
            number("retention.bytes", LogSettings.RETENTION_BYTES, -1, bytes -> bytes, bytes -> bytes),
            longest("segment.ms", LogSettings.SEGMENT_AGE),
            number("segment.bytes", LogSettings.SEGMENT_BYTES, Integer.MAX_VALUE, bytes -> bytes, bytes -> bytes),
            number("max.message.bytes", LogSettings.MAX_BATCH_BYTES, Integer.MAX_VALUE, bytes -> bytes, bytes -> bytes),
            delay("min.compaction.lag.ms", LogSettings.COMPACTION_DELAY),
            longest("max.compaction.lag.ms", LogSettings.MAX_COMPACTION_DELAY),
            longest("message.timestamp.after.max.ms", LogSettings.MAX_TIME_AHEAD),
            longest("message.timestamp.before.max.ms", LogSettings.MAX_TIME_BEHIND),
            delay("delete.retention.ms", LogSettings.TOMBSTONE_RETENTION),
            single(
                    "min.cleanable.dirty.ratio",
                    DOUBLE,
                    LogSettings.COMPACTION_DIRTY_PERCENT,
                    percent -> percent / 100.0,
                    text -> LogSettings.COMPACTION_DIRTY_PERCENT.parse(
                            Long.toString(Math.round(Double.parseDouble(text) * 100)))),
            single(
                    FLUSH_MESSAGES,
                    LONG,
                    LogSettings.DURABLE,
                    durable -> durable ? 1 : Long.MAX_VALUE,
                    text -> atLeast(1, text) != Long.MAX_VALUE),
            single(
                    "message.timestamp.type",
                    STRING,
                    LogSettings.APPEND_TIME,
                    appendTime -> appendTime ? "LogAppendTime" : "CreateTime",
                    TopicConfigs::isAppendTime));

    /** Configs that keep these values whatever a client sets. */
    private static final List<Value> FIXED = List.of(
            new Value("compression.type", "producer", STRING, FROM_DEFAULT, true),
            new Value("min.insync.replicas", "1", INT, FROM_DEFAULT, true));

    /** Tuning for Kafka's own storage and replication, which applications set out of habit. */
    private static final Set<String> IGNORED = Set.of(
            "compression.type",
            "compression.gzip.level",
            "compression.lz4.level",
            "compression.zstd.level",
            "errors.deadletterqueue.group.enable",
            "file.delete.delay.ms",
            "flush.ms",
            "follower.replication.throttled.replicas",
            "index.interval.bytes",
            "leader.replication.throttled.replicas",
            "local.retention.bytes",
            "local.retention.ms",
            "max.decompressed.message.bytes",
            "message.downconversion.enable",
            "message.format.version",
            "min.insync.replicas",
            "preallocate",
            "remote.copy.lag.bytes",
            "remote.copy.lag.ms",
            "remote.log.copy.disable",
            "remote.log.delete.on.disable",
            "segment.index.bytes",
            "segment.jitter.ms",
            "unclean.leader.election.enable");

    /** Features that logs lack, with the value that turns each off. Tools that copy a topic's configs send those. */
    private static final Map<String, String> ONLY_OFF = Map.of(
            "message.timestamp.difference.max.ms", Long.toString(Long.MAX_VALUE), "remote.storage.enable", "false");

    private TopicConfigs() {}

    static List<Value> describe(Settings settings) {
        Stream<Value> mapped = MAPPINGS.stream()
                .map(mapping -> new Value(
                        mapping.name,
                        mapping.read.apply(settings).toString(),
                        mapping.type,
                        mapping.settings.stream().anyMatch(settings::has) ? FROM_TOPIC : FROM_DEFAULT,
                        false));
        return Stream.concat(mapped, FIXED.stream()).toList();
    }

    /**
     * Applies the configs of one request. Kafka's default for {@code flush.messages} means never, and tools copy it
     * from clusters that rely on their replicas. So that value turns syncing off only if the operator allows it.
     */
    static Settings withAll(Call call, Settings before, Map<String, @Nullable String> configs) {
        boolean mayStopSyncing = call.server().host().settings().get(StreamSettings.ALLOW_UNSYNCED);
        Settings settings = before;
        for (Map.Entry<String, @Nullable String> config : configs.entrySet()) {
            Settings next = with(settings, config.getKey(), config.getValue());
            if (mayStopSyncing || next.get(LogSettings.DURABLE) || !settings.get(LogSettings.DURABLE)) {
                settings = next;
            }
        }
        return settings;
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
        String off = ONLY_OFF.get(name);
        if (off != null && value != null && !off.equalsIgnoreCase(value.strip())) {
            throw Errors.INVALID_CONFIG.exception("the topic config " + name + " is supported only as " + off);
        } else if (off != null || IGNORED.contains(name)) {
            return settings;
        }
        Mapping mapping = MAPPINGS.stream()
                .filter(known -> known.name.equals(name))
                .findAny()
                .orElseThrow(() ->
                        Errors.INVALID_CONFIG.exception("the topic config " + Text.quote(name) + " is not supported"));
        Map<String, String> others = new HashMap<>(settings.values());
        mapping.settings.forEach(setting -> others.remove(setting.key()));
        try {
            return value == null ? new Settings(others) : mapping.write.apply(new Settings(others), value.strip());
        } catch (IllegalArgumentException | Refusal bad) {
            throw Errors.INVALID_CONFIG.exception(Text.quote(String.valueOf(value)) + " is no value for " + name);
        }
    }

    /** Resets every setting that has a Kafka config, and keeps the others. */
    static Settings withDefaults(Settings settings) {
        Settings rest = settings;
        for (Mapping mapping : MAPPINGS) {
            rest = with(rest, mapping.name, null);
        }
        return rest;
    }

    private static <T> Mapping single(
            String name, byte type, Setting<T> setting, Function<T, Object> print, Function<String, T> parse) {
        return new Mapping(
                name,
                type,
                List.of(setting),
                settings -> print.apply(settings.get(setting)),
                (settings, text) -> settings.with(setting, parse.apply(text)));
    }

    /** A limit that a log turns off with zero, and Kafka with the value {@code off}. */
    private static <T> Mapping number(
            String name, Setting<T> setting, long off, Function<Long, T> from, ToLongFunction<T> to) {
        return single(
                name,
                off == Integer.MAX_VALUE ? INT : LONG,
                setting,
                value -> to.applyAsLong(value) == 0 ? off : to.applyAsLong(value),
                text -> {
                    long given = atLeast(Math.min(off, 1), text);
                    return from.apply(given < 0 || given > ENDLESS ? 0 : Math.max(1, given));
                });
    }

    private static Mapping longest(String name, Setting<Duration> setting) {
        return number(name, setting, Long.MAX_VALUE, Duration::ofMillis, Duration::toMillis);
    }

    private static Mapping delay(String name, Setting<Duration> setting) {
        Function<String, Duration> parse = text -> Duration.ofMillis(Math.min(ENDLESS, atLeast(0, text)));
        return single(name, LONG, setting, Duration::toMillis, parse);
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
