package io.crossdock.stream.request;

import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Range.atLeast;
import static org.apache.kafka.common.config.ConfigDef.Range.between;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.LONG;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.crossdock.api.LogSettings;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * The topic configs that no log setting stands for, with Kafka's types and defaults. They are kept in the setting
 * {@code kafkaConfigs}, as {@code NAME=VALUE;NAME=VALUE}.
 */
final class KeptConfigs {
    private static final String MIN_IN_SYNC = "min.insync.replicas";
    private static final int MAX_VALUE_CHARS = 16_384;

    /** Those that Kafka 4 has dropped have no default, and are shown only if they were set. */
    private static final Map<String, ConfigDef.ConfigKey> KEYS = new ConfigDef()
            .define(
                    "compression.type",
                    STRING,
                    "producer",
                    ConfigDef.ValidString.in("producer", "uncompressed", "gzip", "snappy", "lz4", "zstd"),
                    LOW,
                    "")
            .define("compression.gzip.level", INT, -1, between(-1, 9), LOW, "")
            .define("compression.lz4.level", INT, 9, between(1, 17), LOW, "")
            .define("compression.zstd.level", INT, 3, between(-131_072, 22), LOW, "")
            .define("errors.deadletterqueue.group.enable", BOOLEAN, false, LOW, "")
            .define("file.delete.delay.ms", LONG, 60_000, atLeast(0), LOW, "")
            .define("flush.ms", LONG, Long.MAX_VALUE, atLeast(0), LOW, "")
            .define("follower.replication.throttled.replicas", LIST, "", LOW, "")
            .define("index.interval.bytes", INT, 4_096, atLeast(0), LOW, "")
            .define("internal.segment.bytes", INT, null, LOW, "")
            .define("leader.replication.throttled.replicas", LIST, "", LOW, "")
            .define("max.decompressed.message.bytes", INT, Integer.MAX_VALUE - 8, atLeast(1), LOW, "")
            .define("message.downconversion.enable", BOOLEAN, null, LOW, "")
            .define("message.format.version", STRING, null, LOW, "")
            .define("message.timestamp.difference.max.ms", LONG, null, LOW, "")
            .define(MIN_IN_SYNC, INT, 1, atLeast(1), LOW, "")
            .define("preallocate", BOOLEAN, false, LOW, "")
            .define("remote.copy.lag.bytes", LONG, -1, atLeast(-1), LOW, "")
            .define("remote.copy.lag.ms", LONG, 0, atLeast(-1), LOW, "")
            .define("remote.log.copy.disable", BOOLEAN, false, LOW, "")
            .define("remote.log.delete.on.disable", BOOLEAN, false, LOW, "")
            .define("segment.index.bytes", INT, 10 << 20, atLeast(4), LOW, "")
            .define("segment.jitter.ms", LONG, 0, atLeast(0), LOW, "")
            .define("unclean.leader.election.enable", BOOLEAN, false, LOW, "")
            .configKeys();

    /** Features that logs lack, with the value that turns each off. Tools that copy a topic's configs send those. */
    private static final Map<String, String> ONLY_OFF =
            Map.of("message.timestamp.difference.max.ms", Long.toString(Long.MAX_VALUE));

    private KeptConfigs() {}

    /** Returns the value as Kafka prints it. Throws Kafka's error for an unknown config, and a ConfigException for a bad value. */
    static @Nullable String check(String name, @Nullable String value) {
        ConfigDef.ConfigKey key = KEYS.get(name);
        if (key == null) {
            throw Errors.INVALID_CONFIG.exception("the topic config " + Text.quote(name) + " is not supported");
        } else if (value == null) {
            return null;
        } else if (value.contains(";") || value.length() > MAX_VALUE_CHARS) {
            throw new ConfigException(name, value);
        }
        Object parsed = ConfigDef.parseType(name, value, key.type);
        if (key.validator != null) {
            key.validator.ensureValid(name, parsed);
        }
        String text = ConfigDef.convertToString(parsed, key.type);
        if (!ONLY_OFF.getOrDefault(name, text).equals(text)) {
            throw Errors.INVALID_CONFIG.exception(
                    "the topic config " + name + " is supported only as " + ONLY_OFF.get(name));
        }
        return text;
    }

    /** Any protocol can write the setting, so this passes over what makes no sense. */
    static Map<String, String> of(Settings settings) {
        Map<String, String> kept = new TreeMap<>();
        for (String pair : settings.get(LogSettings.KAFKA_CONFIGS).split(";", -1)) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                kept.put(pair.substring(0, equals), pair.substring(equals + 1));
            }
        }
        return kept;
    }

    /** A null value forgets the config. */
    static Settings with(Settings settings, String name, @Nullable String value) {
        Map<String, String> kept = of(settings);
        kept.compute(name, (same, old) -> value);
        Map<String, String> values = new HashMap<>(settings.values());
        values.remove(LogSettings.KAFKA_CONFIGS.key());
        if (!kept.isEmpty()) {
            values.put(
                    LogSettings.KAFKA_CONFIGS.key(),
                    kept.entrySet().stream()
                            .map(config -> config.getKey() + "=" + config.getValue())
                            .collect(Collectors.joining(";")));
        }
        return new Settings(values);
    }

    static Stream<ConfigValue> describe(Map<String, String> kept) {
        return KEYS.values().stream()
                .filter(key -> key.defaultValue != null || kept.containsKey(key.name))
                .map(key -> ConfigValue.of(key, kept, ConfigValue.FROM_TOPIC));
    }

    static int minInSyncReplicas(Settings settings) {
        try {
            return settings.has(LogSettings.KAFKA_CONFIGS)
                    ? Integer.parseInt(of(settings).getOrDefault(MIN_IN_SYNC, "1"))
                    : 1;
        } catch (NumberFormatException edited) {
            return 1;
        }
    }
}
