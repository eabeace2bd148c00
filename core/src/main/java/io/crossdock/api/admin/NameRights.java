package io.crossdock.api.admin;

import io.crossdock.api.Grant;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The part of a role that is written as RabbitMQ's permissions are: three expressions over the names of queues, logs and
 * exchanges. They divide the operations differently from a role's patterns.
 *
 * @param configure what may be defined and deleted
 * @param write the exchanges that may be sent to, and whatever may be the target of a binding
 * @param read what may be consumed, purged or bound from
 * @param routingKeys by exchange, which keys may be used with it. Any key may be used with the others.
 */
public record NameRights(
        NameExpression configure, NameExpression write, NameExpression read, Map<String, Keys> routingKeys) {
    public static final List<String> FIELDS = List.of("configure", "write", "read", "routingKeys");

    /** The exchange whose keys are the topics. */
    public static final String TOPICS = "amq.topic";

    /** Expressions for the keys of publishes and of bindings, which may hold {username} and {client_id}. */
    public record Keys(String write, String read) {
        public Keys {
            Stream.of(write, read).forEach(text -> fill(text, new Grant.Holder("user", "client")));
        }

        private static NameExpression fill(String text, Grant.Holder holder) {
            // Quoting escapes braces, so what one placeholder is filled with is never read as the other.
            return NameExpression.of(text.replace("{username}", NameExpression.quote(holder.user()))
                    .replace("{client_id}", NameExpression.quote(holder.clientId())));
        }

        private static boolean finds(String text, String key, Grant.Holder holder) {
            return !(holder.clientId().isEmpty() && text.contains("{client_id}"))
                    && fill(text, holder).finds(key);
        }
    }

    public NameRights {
        routingKeys = Collections.unmodifiableMap(new TreeMap<>(routingKeys));
    }

    /** Reads a role's fields as JSON or YAML gives them. Null if it has none of {@link #FIELDS}. */
    public static @Nullable NameRights parse(Map<String, ?> fields) {
        if (FIELDS.stream().allMatch(field -> fields.get(field) == null)) {
            return null;
        }
        Map<String, Keys> keys = new TreeMap<>();
        try {
            object(fields.get("routingKeys")).forEach((exchange, value) -> {
                Map<?, ?> both = object(value);
                if (!Set.of("write", "read").containsAll(both.keySet())) {
                    throw Refusal.invalid("each exchange takes only write and read");
                }
                keys.put(exchange.toString(), new Keys(text(both.get("write")), text(both.get("read"))));
            });
        } catch (Refusal mistake) {
            throw mistake.within("routingKeys");
        }
        return new NameRights(
                expression(fields, "configure"), expression(fields, "write"), expression(fields, "read"), keys);
    }

    private static Map<?, ?> object(@Nullable Object value) {
        if (value != null && !(value instanceof Map)) {
            throw Refusal.invalid("must name exchanges, each with write and read");
        }
        return value == null ? Map.of() : (Map<?, ?>) value;
    }

    private static String text(@Nullable Object value) {
        if (value instanceof Map || value instanceof List) {
            throw Refusal.invalid("must be one regular expression");
        }
        return Values.text(value);
    }

    private static NameExpression expression(Map<String, ?> fields, String field) {
        try {
            return NameExpression.of(text(fields.get(field)));
        } catch (Refusal mistake) {
            throw mistake.within(field);
        }
    }

    /** As {@link #parse} reads them. */
    public Map<String, Object> fields() {
        Map<String, Object> fields = new TreeMap<>(
                Map.of("configure", configure.toString(), "write", write.toString(), "read", read.toString()));
        Map<String, Object> keys = new TreeMap<>();
        routingKeys.forEach((exchange, both) ->
                keys.put(exchange, new TreeMap<>(Map.of("write", both.write(), "read", both.read()))));
        if (!keys.isEmpty()) {
            fields.put("routingKeys", keys);
        }
        return fields;
    }

    public boolean allowsPublishKey(String exchange, String key, Grant.Holder holder) {
        Keys keys = routingKeys.get(exchange);
        return keys == null || Keys.finds(keys.write(), key, holder);
    }

    public boolean allowsBindingKey(String exchange, String key, Grant.Holder holder) {
        Keys keys = routingKeys.get(exchange);
        return keys == null || Keys.finds(keys.read(), key, holder);
    }

    /** Whether it surely gives all that the other does. */
    public boolean includes(NameRights other) {
        return configure.includes(other.configure)
                && write.includes(other.write)
                && read.includes(other.read)
                && other.routingKeys.entrySet().containsAll(routingKeys.entrySet());
    }
}
