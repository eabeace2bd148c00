package io.crossdock.cli.client;

import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.crossdock.cli.shell.Failure;
import io.crossdock.rest.codec.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A JSON object from the broker or a file. A field that is missing reads as empty or zero. */
public record Doc(Map<String, ?> fields) {
    public static Doc read(Path file) {
        try {
            return new Doc(Json.object(Json.parse(Files.readAllBytes(file)), "it"));
        } catch (IOException e) {
            throw Failure.unreadable(file, e);
        } catch (Refusal refusal) {
            throw refusal.within(file.toString());
        }
    }

    public boolean has(String name) {
        return fields.get(name) != null;
    }

    public String text(String name) {
        return Values.text(fields.get(name));
    }

    public long number(String name) {
        return fields.get(name) instanceof Number number ? number.longValue() : 0;
    }

    public Doc child(String name) {
        return new Doc(has(name) ? Json.object(fields.get(name), name) : Map.of());
    }

    public List<?> list(String name) {
        return has(name) ? Json.array(fields.get(name), name) : List.of();
    }

    public boolean flag(String name) {
        return fields.get(name) instanceof Boolean flag && flag;
    }

    /** The items of a list, with commas between them. */
    public String joined(String name) {
        return list(name).stream().map(String::valueOf).collect(Collectors.joining(", "));
    }

    /** The values of several fields, as the cells of a row. */
    public List<?> cells(String... names) {
        return Stream.of(names)
                .map(name -> fields.get(name) instanceof Number number ? number : text(name))
                .toList();
    }

    public List<Doc> children(String name) {
        return list(name).stream().map(item -> new Doc(Json.object(item, name))).toList();
    }
}
