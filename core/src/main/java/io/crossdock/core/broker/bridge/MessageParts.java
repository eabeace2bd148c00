package io.crossdock.core.broker.bridge;

import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Limits;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Values;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Cuts a message that is past this broker's limits into parts that are not, so that it can be kept as dead letters. */
final class MessageParts {
    private MessageParts() {}

    /** The first parts hold its fields as JSON, and the others its body. Each says which it holds, and its place. */
    static List<Message> of(Message message, Limits limits) {
        Content content = message.sentContent();
        Map<String, @Nullable Object> properties = new LinkedHashMap<>();
        content.properties().forEach(property -> properties.put(property.name(), property.value()));
        byte[] fields = Values.json(Mapping.fields(
                "address", message.address().toString(),
                "key", message.key(),
                "messageId", content.messageId(),
                "correlationId", content.correlationId(),
                "contentType", content.contentType(),
                "replyTo", content.replyTo(),
                "type", content.type(),
                "properties", properties));
        String whole = UUID.randomUUID().toString();
        List<Message> parts = new ArrayList<>();
        cut(message, whole, "fields", fields, limits.messageBytes(), parts);
        byte[] body = content.body();
        if (body != null) {
            cut(message, whole, "body", body, limits.messageBytes(), parts);
        }
        return parts;
    }

    private static void cut(
            Message message, String whole, String what, byte[] bytes, int maxBytes, List<Message> parts) {
        int count = (int) ((bytes.length + (long) maxBytes - 1) / maxBytes);
        for (int i = 0; i < count; i++) {
            byte[] part = Arrays.copyOfRange(bytes, i * maxBytes, (int) Math.min(bytes.length, (i + 1L) * maxBytes));
            List<Property> place =
                    List.of(new Property("partOf", whole), new Property("part", what + " " + (i + 1) + "/" + count));
            parts.add(Message.to(
                            message.address(), Content.of(BodyKind.BYTES, part).withProperties(place))
                    .timestampMillis(message.timestampMillis())
                    .build());
        }
    }
}
