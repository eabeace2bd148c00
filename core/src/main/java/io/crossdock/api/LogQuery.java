package io.crossdock.api;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What to read from a log.
 *
 * @param partition the one to read, or -1 for all
 * @param filter keeps the records that were published on a matching topic
 */
public record LogQuery(
        String log,
        LogStart from,
        int partition,
        @Nullable TopicFilter filter,
        @Nullable String selector) {

    public static LogQuery of(String log, LogStart from) {
        return new LogQuery(log, from, -1, null, null);
    }

    /** Reads {@code NAME;from=earliest;partition=0;topic=a/+;selector=...}. It starts at the end unless told. */
    public static LogQuery parse(String text, long nowMillis) {
        String[] parts = text.split(";", -1);
        Map<String, String> options = new LinkedHashMap<>();
        for (int i = 1; i < parts.length; i++) {
            String[] option = parts[i].split("=", 2);
            options.put(option[0], option.length > 1 ? option[1] : "");
        }
        return parse(parts[0], options, nowMillis);
    }

    /** The same options, already split. */
    public static LogQuery parse(String log, Map<String, String> options, long nowMillis) {
        for (String option : options.keySet()) {
            if (!List.of("from", "partition", "topic", "selector").contains(option)) {
                throw Refusal.invalid(
                        "unknown log option " + Text.quote(option) + "; use from, partition, topic or selector");
            }
        }
        String partition = options.get("partition");
        if (partition != null && !partition.matches("\\d{1,9}")) {
            throw Refusal.invalid("partition=" + Text.quote(partition) + " must be a number");
        }
        String topic = options.get("topic");
        return new LogQuery(
                new Address.Log(log).name(),
                LogStart.parse(options.getOrDefault("from", "latest"), nowMillis),
                partition == null ? -1 : Integer.parseInt(partition),
                topic == null ? null : TopicFilter.parse(topic),
                options.get("selector"));
    }
}
