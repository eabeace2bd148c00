package io.crossdock.cli.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Text;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The envelope of a message that a command sends or explains. */
final class MessageOptions {
    @Option(
            names = {"-p", "--property"},
            paramLabel = "NAME=VALUE",
            description = "Add a property.")
    Map<String, String> properties = new LinkedHashMap<>();

    @Option(names = "--key", paramLabel = "KEY", description = "Keeps order in a queue, and picks a log's partition.")
    @Nullable
    String key;

    @Option(names = "--content-type", paramLabel = "TYPE", description = "Such as application/json.")
    @Nullable
    String contentType;

    @Option(names = "--correlation-id", paramLabel = "ID", description = "Ties a reply to its request.")
    @Nullable
    String correlationId;

    @Option(names = "--priority", paramLabel = "N", description = "From 0 to 255; higher goes first. Default: 4")
    @Nullable
    Integer priority;

    @Option(names = "--ttl", paramLabel = "DURATION", description = "Expire after this time, such as 30s.")
    @Nullable
    String ttl;

    @Option(names = "--delay", paramLabel = "DURATION", description = "Queues hold it back for this time.")
    @Nullable
    String delay;

    @Option(names = "--retain", description = "Keep it for the topic's later subscribers.")
    boolean retain;

    static Map<String, ?> body(byte[] bytes) {
        return Text.looksLikeText(bytes) ? Map.of("body", new String(bytes, UTF_8)) : Map.of("bodyBase64", bytes);
    }

    /** Builds a message in the JSON form. The given fields override the options. */
    Map<String, ?> with(Map<String, ?> given) {
        Map<String, @Nullable Object> fields = new HashMap<>();
        fields.put("key", key);
        fields.put("contentType", contentType);
        fields.put("correlationId", correlationId);
        fields.put("priority", priority);
        fields.put("ttl", ttl);
        fields.put("delay", delay);
        fields.put("retain", retain ? true : null);
        fields.values().removeIf(Objects::isNull);
        if (!properties.isEmpty()) {
            fields.put("properties", properties);
            fields.put(
                    "propertyTypes",
                    properties.keySet().stream().collect(Collectors.toMap(name -> name, name -> "untyped")));
        }
        fields.putAll(given);
        return fields;
    }
}
