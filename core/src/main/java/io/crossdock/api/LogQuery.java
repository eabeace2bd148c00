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
 * @param group if set, the reader shares records with the group's others and settles each, as on a queue; {@code from}
 *     then counts only when the group is new
 */
public record LogQuery(
        String log,
        LogStart from,
        int partition,
        @Nullable TopicFilter filter,
        @Nullable String selector,
        @Nullable Group group) {
    private static final List<String> OPTIONS = List.of("from", "partition", "topic", "selector", "group", "order");

    /** A named group of readers. If it is ordered by key, each key is with one of them at a time. */
    public record Group(String name, boolean orderByKey) {
        public Group {
            if (name.isEmpty()) {
                throw Refusal.invalid("a group's name cannot be empty");
            }
        }
    }

    public LogQuery(String log, LogStart from, int partition, @Nullable TopicFilter filter, @Nullable String selector) {
        this(log, from, partition, filter, selector, null);
    }

    public static LogQuery of(String log, LogStart from) {
        return new LogQuery(log, from, -1, null, null);
    }

    public LogQuery withFrom(LogStart value) {
        return new LogQuery(log, value, partition, filter, selector, group);
    }

    public LogQuery withPartition(int value) {
        return new LogQuery(log, from, value, filter, selector, group);
    }

    public LogQuery withSelector(@Nullable String value) {
        return new LogQuery(log, from, partition, filter, value, group);
    }

    /** Reads {@code NAME;from=earliest;topic=a/+;group=reports}. It starts at the end unless told. */
    public static LogQuery parse(String text, long nowMillis) {
        String[] parts = text.split(";", -1);
        Map<String, String> options = new LinkedHashMap<>();
        for (int i = 1; i < parts.length; i++) {
            String[] option = parts[i].split("=", 2);
            options.put(option[0], option.length > 1 ? option[1] : "");
        }
        return parse(parts[0], options, nowMillis);
    }

    /** Narrows it by one more selector. */
    public LogQuery and(@Nullable String more) {
        if (more == null) {
            return this;
        }
        return new LogQuery(
                log, from, partition, filter, selector == null ? more : "(" + selector + ") AND (" + more + ")");
    }

    /** The same options, already split. */
    public static LogQuery parse(String log, Map<String, String> options, long nowMillis) {
        for (String option : options.keySet()) {
            if (!OPTIONS.contains(option)) {
                throw Refusal.invalid(
                        "unknown log option " + Text.quote(option) + "; use " + String.join(", ", OPTIONS));
            }
        }
        String partition = options.get("partition");
        if (partition != null && !partition.matches("\\d{1,9}")) {
            throw Refusal.invalid("partition=" + Text.quote(partition) + " must be a number");
        }
        String topic = options.get("topic");
        String group = options.get("group");
        String order = options.get("order");
        if (order != null && (group == null || !order.equals("key"))) {
            throw Refusal.invalid("order takes only the value key, and needs a group");
        }
        return new LogQuery(
                new Address.Log(log).name(),
                LogStart.parse(options.getOrDefault("from", "latest"), nowMillis),
                partition == null ? -1 : Integer.parseInt(partition),
                topic == null ? null : TypedNames.filter(topic),
                options.get("selector"),
                group == null ? null : new Group(group, order != null));
    }
}
