package io.crossdock.stomp.message;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Field;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Values;
import io.crossdock.stomp.codec.Version;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;

/** The part of a MESSAGE frame that is the same for every subscription, made once for each version. */
public record Outbound(byte[] headers, byte[] body) {
    public static final String PROTOCOL = "stomp";
    public static final Mapping MAPPING = new Mapping(
            PROTOCOL,
            List.of(Field.ABSENT_BODY, Field.PROPERTY_TYPE, Field.REPEATED_PROPERTY),
            message -> new LinkedHashMap<>(headers(message, message.contentFor(PROTOCOL))));

    private static final List<Function<Message, Outbound>> BY_VERSION = Stream.of(Version.values())
            .<Function<Message, Outbound>>map(version -> message -> encode(message, version))
            .toList();

    /** Throws a refusal if the sender's bytes cannot be decoded. */
    @SuppressWarnings("EnumOrdinal")
    public static Outbound of(Message message, Version version) {
        return message.converted(BY_VERSION.get(version.ordinal()));
    }

    private static Outbound encode(Message message, Version version) {
        Content content = message.contentFor(PROTOCOL);
        byte[] body = Objects.requireNonNullElse(content.body(), new byte[0]);
        StringBuilder lines = new StringBuilder();
        headers(message, content).forEach((name, value) -> version.appendHeader(lines, name, value));
        version.appendHeader(lines, "content-length", Integer.toString(body.length));
        return new Outbound(lines.toString().getBytes(UTF_8), body);
    }

    private static Map<String, String> headers(Message message, Content content) {
        boolean json = content.kind() == BodyKind.MAP || content.kind() == BodyKind.LIST;
        Map<String, String> headers = new LinkedHashMap<>();
        Mapping.fields(
                        "content-type",
                        json && content.contentType() == null ? "application/json" : content.contentType(),
                        Inbound.MESSAGE_ID,
                        content.messageId(),
                        "correlation-id",
                        content.correlationId(),
                        "reply-to",
                        content.replyTo() == null ? null : Destination.spell(content.replyTo()),
                        "type",
                        content.type(),
                        Inbound.KEY,
                        message.key(),
                        "persistent",
                        message.durable() ? true : null,
                        "priority",
                        message.hasPriority() ? message.priority() : null,
                        "expires",
                        message.expiresAtMillis() == 0 ? null : message.expiresAtMillis(),
                        "timestamp",
                        message.timestampMillis() == 0 ? null : message.timestampMillis())
                .forEach((name, value) -> headers.put(name, Values.text(value)));
        for (Property property : content.properties()) {
            if (!property.name().isEmpty() && !Inbound.OWN_HEADERS.contains(property.name())) {
                headers.put(property.name(), property.text());
            }
        }
        return headers;
    }
}
