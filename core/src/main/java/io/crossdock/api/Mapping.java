package io.crossdock.api;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * How messages reach the receivers of one protocol. Any thread may use it.
 *
 * @param protocol as in {@link Message#origin}, and in the names of counters
 * @param lacks what that protocol has no place for
 * @param show a message's fields in that protocol's own words, without its body. It may throw a refusal.
 */
public record Mapping(String protocol, List<Field> lacks, Function<Message, Map<String, @Nullable Object>> show) {
    /** Throws a refusal if the sender's bytes cannot be decoded. */
    public List<Field> dropped(Message message) {
        if (protocol.equals(message.origin())) {
            return List.of();
        }
        Content content = message.content();
        List<Field> dropped = List.of();
        for (int i = 0; i < lacks.size(); i++) {
            if (lacks.get(i).isIn(message, content)) {
                dropped = dropped.isEmpty() ? new ArrayList<>(lacks.size()) : dropped;
                dropped.add(lacks.get(i));
            }
        }
        return dropped;
    }

    /** Makes the result of {@link #show} from names and values in turn, and leaves out the null and the empty ones. */
    public static Map<String, @Nullable Object> fields(@Nullable Object... namesAndValues) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            Object value = namesAndValues[i + 1];
            if (value != null && !value.equals(Map.of()) && !value.equals(List.of())) {
                fields.put(String.valueOf(namesAndValues[i]), value);
            }
        }
        return fields;
    }
}
