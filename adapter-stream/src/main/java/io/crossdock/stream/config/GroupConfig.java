package io.crossdock.stream.config;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.LogStart;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** The configs of one group: those that were set, over the broker's defaults. */
public final class GroupConfig {
    public static final String DELIVERY_LIMIT = "share.delivery.count.limit";

    private static final String SHARE_HEARTBEAT = "share.heartbeat.interval.ms";
    private static final String SHARE_SESSION = "share.session.timeout.ms";
    private static final String LOCK_DURATION = "share.record.lock.duration.ms";
    private static final String MAY_RENEW = "share.renew.acknowledge.enable";
    private static final String OFFSET_RESET = "share.auto.offset.reset";
    private static final String BY_DURATION = "by_duration:";
    private static final String CONSUMER_HEARTBEAT = "consumer.heartbeat.interval.ms";
    private static final String CONSUMER_SESSION = "consumer.session.timeout.ms";

    private static final int MAX_VALUE_CHARS = 256;
    private static final int MAX_MILLIS = 1_800_000;

    private final ConfigDef definitions;
    private final Map<String, String> given;
    private final Map<String, Object> values;

    private GroupConfig(ConfigDef definitions, Map<String, String> given) {

        this.definitions = definitions;
        this.given = given;
        this.values = definitions.parse(given);
    }

    public static GroupConfig defaults(Settings settings) {
        int heartbeatMillis = millis(settings, StreamSettings.HEARTBEAT_INTERVAL);
        int sessionMillis = millis(settings, StreamSettings.SESSION_TIMEOUT);
        if (heartbeatMillis >= sessionMillis) {
            throw Refusal.invalid(StreamSettings.HEARTBEAT_INTERVAL.key() + " must be shorter than "
                    + StreamSettings.SESSION_TIMEOUT.key());
        }
        Range time = Range.between(1, MAX_MILLIS);
        ConfigDef definitions = new ConfigDef()
                .define(CONSUMER_HEARTBEAT, ConfigDef.Type.INT, heartbeatMillis, time, Importance.LOW, "")
                .define(CONSUMER_SESSION, ConfigDef.Type.INT, sessionMillis, time, Importance.LOW, "")
                .define("consumer.assignment.interval.ms", ConfigDef.Type.INT, 0, Range.atLeast(0), Importance.LOW, "")
                .define(SHARE_HEARTBEAT, ConfigDef.Type.INT, heartbeatMillis, time, Importance.LOW, "")
                .define(SHARE_SESSION, ConfigDef.Type.INT, sessionMillis, time, Importance.LOW, "")
                .define(LOCK_DURATION, ConfigDef.Type.INT, 30_000, Range.atLeast(1_000), Importance.LOW, "")
                .define(DELIVERY_LIMIT, ConfigDef.Type.INT, 5, Range.atLeast(2), Importance.LOW, "")
                .define(MAY_RENEW, ConfigDef.Type.BOOLEAN, true, Importance.LOW, "")
                .define(OFFSET_RESET, ConfigDef.Type.STRING, "latest", Importance.LOW, "")
                .define("share.assignment.interval.ms", ConfigDef.Type.INT, 0, Range.atLeast(0), Importance.LOW, "")
                .define(
                        "share.partition.max.record.locks",
                        ConfigDef.Type.INT,
                        2_000,
                        Range.atLeast(100),
                        Importance.LOW,
                        "");
        defineFixed(
                definitions, "share.isolation.level", "read_committed", "a share group gets only committed records");
        defineFixed(
                definitions,
                "errors.deadletterqueue.topic.name",
                "",
                "dead letters go where the group's queue sends them");
        return new GroupConfig(definitions, Map.of());
    }

    private static void defineFixed(ConfigDef definitions, String name, String only, String why) {
        ConfigDef.Validator validator = (same, value) -> {
            if (!only.equals(value)) {
                throw new ConfigException(name, value, why);
            }
        };
        definitions.define(name, ConfigDef.Type.STRING, only, validator, Importance.LOW, "");
    }

    private static int millis(Settings settings, Setting<Duration> setting) {
        long millis = settings.get(setting).toMillis();
        if (millis < 1 || millis > MAX_MILLIS) {
            throw Refusal.invalid(setting.key() + " must be from 1ms to 30m");
        }
        return (int) millis;
    }

    /** These configs over the same defaults, without a check that they agree with each other. */
    public GroupConfig restored(Map<String, String> stored) {
        return new GroupConfig(definitions, stored);
    }

    /** A null value goes back to the default. Throws Kafka's error for an unknown config or a bad value. */
    public GroupConfig with(Map<String, @Nullable String> changes) {
        Map<String, String> next = new TreeMap<>(given);
        changes.forEach((name, value) -> {
            if (!definitions.names().contains(name)) {
                throw Errors.INVALID_CONFIG.exception("the group config " + Text.quote(name) + " is not supported");
            } else if (value != null && value.length() > MAX_VALUE_CHARS) {
                throw Errors.INVALID_CONFIG.exception("the value of " + name + " is too long");
            }
            next.compute(name, (same, old) -> value == null ? null : value.strip());
        });
        try {
            GroupConfig config = restored(next);
            config.checkShorter(CONSUMER_HEARTBEAT, CONSUMER_SESSION);
            config.checkShorter(SHARE_HEARTBEAT, SHARE_SESSION);
            config.shareStart(0);
            return config;
        } catch (ConfigException bad) {
            throw Errors.INVALID_CONFIG.exception(bad.getMessage());
        }
    }

    private void checkShorter(String heartbeat, String session) {
        if (number(heartbeat) >= number(session)) {
            throw new ConfigException(heartbeat + " must be less than " + session);
        }
    }

    public Map<String, String> given() {
        return given;
    }

    public Collection<ConfigDef.ConfigKey> keys() {
        return definitions.configKeys().values();
    }

    public int consumerHeartbeatMillis() {
        return number(CONSUMER_HEARTBEAT);
    }

    public int consumerSessionMillis() {
        return number(CONSUMER_SESSION);
    }

    public int shareHeartbeatMillis() {
        return number(SHARE_HEARTBEAT);
    }

    public int shareSessionMillis() {
        return number(SHARE_SESSION);
    }

    public int lockMillis() {
        return number(LOCK_DURATION);
    }

    public int deliveryLimit() {
        return number(DELIVERY_LIMIT);
    }

    public boolean mayRenew() {
        return (Boolean) requireNonNull(values.get(MAY_RENEW));
    }

    /** Where a share group starts in a topic that it has not read before. */
    public LogStart shareStart(long nowMillis) {
        String reset = String.valueOf(values.get(OFFSET_RESET));
        if (reset.equals("earliest") || reset.equals("latest")) {
            return LogStart.parse(reset, nowMillis);
        }
        try {
            long backMillis = reset.startsWith(BY_DURATION)
                    ? Duration.parse(reset.substring(BY_DURATION.length())).toMillis()
                    : -1;
            if (backMillis >= 0) {
                return new LogStart.Time(Math.max(0, nowMillis - backMillis));
            }
        } catch (DateTimeParseException | ArithmeticException malformed) {
            throw new ConfigException(OFFSET_RESET, reset, "the duration must be in ISO 8601, such as PT2H");
        }
        throw new ConfigException(OFFSET_RESET, reset, "use earliest, latest or by_duration:PT2H");
    }

    private int number(String name) {
        return (Integer) requireNonNull(values.get(name));
    }
}
