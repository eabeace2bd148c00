package io.crossdock.stream.config;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;

/** The configs of one group: those that were set, over the broker's defaults. */
public final class GroupConfig {
    private static final String CONSUMER_HEARTBEAT = "consumer.heartbeat.interval.ms";
    private static final String CONSUMER_SESSION = "consumer.session.timeout.ms";

    private static final int MAX_MILLIS = 1_800_000;

    private final Map<String, Object> values;

    private GroupConfig(ConfigDef definitions, Map<String, String> given) {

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
                .define(CONSUMER_SESSION, ConfigDef.Type.INT, sessionMillis, time, Importance.LOW, "");
        return new GroupConfig(definitions, Map.of());
    }

    private static int millis(Settings settings, Setting<Duration> setting) {
        long millis = settings.get(setting).toMillis();
        if (millis < 1 || millis > MAX_MILLIS) {
            throw Refusal.invalid(setting.key() + " must be from 1ms to 30m");
        }
        return (int) millis;
    }

    public int consumerHeartbeatMillis() {
        return number(CONSUMER_HEARTBEAT);
    }

    public int consumerSessionMillis() {
        return number(CONSUMER_SESSION);
    }

    private int number(String name) {
        return (Integer) requireNonNull(values.get(name));
    }
}
