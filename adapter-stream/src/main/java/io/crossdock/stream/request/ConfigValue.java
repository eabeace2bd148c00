package io.crossdock.stream.request;

import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.requests.DescribeConfigsResponse;

/** One config, as DescribeConfigs shows it. */
record ConfigValue(String name, String text, byte type, byte source, boolean readOnly) {
    static final byte FROM_TOPIC = DescribeConfigsResponse.ConfigSource.TOPIC_CONFIG.id();
    static final byte FROM_GROUP = DescribeConfigsResponse.ConfigSource.GROUP_CONFIG.id();
    static final byte FROM_DEFAULT = DescribeConfigsResponse.ConfigSource.DEFAULT_CONFIG.id();

    static ConfigValue of(String name, String text, ConfigDef.Type type, byte source) {
        return new ConfigValue(
                name,
                text,
                DescribeConfigsResponse.ConfigType.valueOf(type.name()).id(),
                source,
                false);
    }

    /** The given value of a defined config, or else its default. */
    static ConfigValue of(ConfigDef.ConfigKey key, Map<String, String> given, byte sourceIfGiven) {
        String text = given.get(key.name);
        return text != null
                ? of(key.name, text, key.type, sourceIfGiven)
                : of(key.name, ConfigDef.convertToString(key.defaultValue, key.type), key.type, FROM_DEFAULT);
    }
}
