package io.crossdock.amqp.v091.admin;

import io.crossdock.api.Refusal;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads one object of a configuration file or of JSON. A refusal starts with the field's name. */
public record Document(Map<String, ?> fields) {
    @SuppressWarnings("unchecked")
    public static Document of(@Nullable Object value, String name) {
        if (value != null && !(value instanceof Map)) {
            throw Refusal.invalid(name + ": must be an object");
        }
        return new Document(value == null ? Map.of() : (Map<String, ?>) value);
    }

    public Document only(String... known) {
        for (String name : fields.keySet()) {
            if (!List.of(known).contains(name)) {
                throw Refusal.invalid("unknown field " + Text.quote(name) + Settings.hint(name, Stream.of(known)));
            }
        }
        return this;
    }

    public String text(String name, String otherwise) {
        Object value = fields.get(name);
        if (value instanceof Map || value instanceof List) {
            throw Refusal.invalid(name + ": must be a single value");
        }
        return value == null ? otherwise : value.toString();
    }

    public boolean flag(String name, boolean otherwise) {
        return new SettingGroup().flag(name, otherwise, "").parse(text(name, String.valueOf(otherwise)));
    }

    public Map<String, @Nullable Object> table(String name) {
        // An empty table is an empty list in the files of old RabbitMQ releases.
        Object value = fields.get(name);
        return new TreeMap<>(of(List.of().equals(value) ? null : value, name).fields());
    }

    public List<Document> items(String name) {
        Object value = fields.get(name);
        if (value != null && !(value instanceof List)) {
            throw Refusal.invalid(name + ": must be a list");
        }
        return value == null
                ? List.of()
                : ((List<?>) value).stream().map(item -> of(item, name)).toList();
    }
}
