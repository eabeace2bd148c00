package io.crossdock.cli;

import io.crossdock.api.Values;
import io.crossdock.rest.codec.Json;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** A JSON object from the broker. A field that is missing reads as empty or zero. */
record Doc(Map<String, ?> fields) {
    boolean has(String name) {
        return fields.get(name) != null;
    }

    String text(String name) {
        return Values.text(fields.get(name));
    }

    long number(String name) {
        return fields.get(name) instanceof Number number ? number.longValue() : 0;
    }

    Doc child(String name) {
        return new Doc(has(name) ? Json.object(fields.get(name), name) : Map.of());
    }

    List<?> list(String name) {
        return has(name) ? Json.array(fields.get(name), name) : List.of();
    }

    boolean flag(String name) {
        return fields.get(name) instanceof Boolean flag && flag;
    }

    /** The items of a list, with commas between them. */
    String joined(String name) {
        return list(name).stream().map(String::valueOf).collect(Collectors.joining(", "));
    }

    List<Doc> children(String name) {
        return list(name).stream().map(item -> new Doc(Json.object(item, name))).toList();
    }
}
