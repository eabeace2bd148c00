package io.crossdock.rest.codec;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.crossdock.rest.config.RestSettings;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Builds a message from the fields that the header form and the JSON form share, under their JSON names. */
public final class Envelope {
    public static final List<String> FIELDS = List.of(
            "key",
            "messageId",
            "correlationId",
            "replyTo",
            "type",
            "priority",
            "timestamp",
            "ttl",
            "expiresAt",
            "delay",
            "deliverAt",
            "retain");

    private Envelope() {}

    /** In {@code fields}, the key is text or bytes, and the ids have already been converted to their types. */
    static Message message(Address to, Content body, List<Property> properties, Map<String, ?> fields, long nowMillis) {
        Object messageId = fields.get("messageId");
        String replyTo = Fields.optionalText(fields, "replyTo");
        Content content = new Content(
                body.kind(),
                body.value(),
                Fields.optionalText(fields, "contentType"),
                List.copyOf(properties),
                messageId,
                fields.get("correlationId"),
                replyTo == null ? null : Fields.within("replyTo", () -> Address.parse(replyTo)),
                Fields.optionalText(fields, "type"));
        long expiresAtMillis = time(fields, "ttl", "expiresAt", nowMillis);
        long deliverAtMillis = time(fields, "delay", "deliverAt", nowMillis);
        if (expiresAtMillis != 0 && expiresAtMillis <= deliverAtMillis) {
            throw Refusal.invalid("the message would expire before its delivery; ttl counts from now, as delay does");
        }
        Object key = fields.get("key");
        Object priority = fields.get("priority");
        Object timestamp = fields.get("timestamp");
        String idempotencyKey = Fields.optionalText(fields, "idempotencyKey");
        return Message.to(to, content)
                .origin(RestSettings.NAME)
                .key(key == null ? null : Values.bytes(key))
                .duplicateId(idempotencyKey != null || messageId == null ? idempotencyKey : Values.text(messageId))
                .priority(
                        priority == null ? Message.DEFAULT_PRIORITY : (int) Fields.number("priority", priority, 0, 255))
                .timestampMillis(timestamp == null ? nowMillis : Fields.epochMillis("timestamp", timestamp))
                .expiresAtMillis(expiresAtMillis)
                .deliverAtMillis(deliverAtMillis)
                .retain(retain(to, fields.get("retain")))
                .build();
    }

    /** The fields that a receiver gets, apart from the body, the key and the properties. */
    static Map<String, Object> describe(Message message) {
        Content content = message.contentFor(RestSettings.NAME);
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("address", message.address().toString());
        putIfPresent(fields, "messageId", content.messageId());
        putIfPresent(fields, "correlationId", content.correlationId());
        putIfPresent(fields, "replyTo", Objects.toString(content.replyTo(), null));
        putIfPresent(fields, "type", content.type());
        putIfPresent(fields, "priority", message.priority() == Message.DEFAULT_PRIORITY ? null : message.priority());
        putIfPresent(fields, "timestamp", print(message.timestampMillis()));
        putIfPresent(fields, "expiresAt", print(message.expiresAtMillis()));
        putIfPresent(fields, "deliverAt", print(message.deliverAtMillis()));
        return fields;
    }

    /** A map or a list is served as JSON, whatever type its sender gave. */
    static @Nullable String contentType(Content content) {
        boolean structured = content.kind() == BodyKind.MAP || content.kind() == BodyKind.LIST;
        return structured ? "application/json" : content.contentType();
    }

    public static void putIfPresent(Map<String, Object> fields, String name, @Nullable Object value) {
        if (value != null) {
            fields.put(name, value);
        }
    }

    private static @Nullable String print(long epochMillis) {
        return epochMillis == 0 ? null : Instant.ofEpochMilli(epochMillis).toString();
    }

    private static boolean retain(Address to, @Nullable Object value) {
        boolean retain = value != null && Fields.flag("retain", value);
        if (retain && !(to instanceof Topic)) {
            throw Refusal.invalid("retain: only a topic retains a message");
        }
        return retain;
    }

    private static long time(Map<String, ?> fields, String relativeName, String absoluteName, long nowMillis) {
        Object relative = fields.get(relativeName);
        Object absolute = fields.get(absoluteName);
        if (relative != null && absolute != null) {
            throw Refusal.invalid("give " + relativeName + " or " + absoluteName + ", not both");
        }
        if (absolute != null) {
            return Math.max(1, Fields.epochMillis(absoluteName, absolute));
        }
        long millis = relative == null ? 0 : Fields.millis(relativeName, relative);
        return millis == 0 ? 0 : nowMillis + millis;
    }
}
