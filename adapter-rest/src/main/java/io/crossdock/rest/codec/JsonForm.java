package io.crossdock.rest.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import io.crossdock.rest.config.RestSettings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A message as a JSON object, which keeps the case and the types of its properties. */
public final class JsonForm {
    public static final String MEDIA_TYPE = "application/vnd.crossdock+json";

    public static final List<String> FIELDS = Stream.concat(
                    Stream.of(
                            "body",
                            "bodyBase64",
                            "contentType",
                            "properties",
                            "propertyTypes",
                            "keyBase64",
                            "messageIdType",
                            "correlationIdType",
                            "idempotencyKey"),
                    Envelope.FIELDS.stream())
            .toList();
    /** Fields that the broker adds. A send ignores them, so that a message that was read can be sent on as it is. */
    public static final List<String> READ_ONLY = List.of(
            "address", "retained", "receipt", "id", "failures", "redelivered", "inFlight", "partition", "offset");

    private static final List<String> IDS = List.of("messageId", "correlationId");

    private JsonForm() {}

    public static Message read(Address to, @Nullable Object json, @Nullable String idempotencyKey, long nowMillis) {
        Map<String, @Nullable Object> fields = Json.object(json, "a message");
        Fields.refuseUnknown(fields, FIELDS, READ_ONLY);
        fields.putIfAbsent("idempotencyKey", idempotencyKey);
        fields.put("key", textOrBytes(fields, "key"));
        for (String id : IDS) {
            fields.put(id, id(id, fields.get(id), Fields.optionalText(fields, id + "Type")));
        }
        return Envelope.message(to, body(fields), properties(fields), fields, nowMillis);
    }

    /**
     * Returns a mutable map, to which the caller may add fields.
     *
     * @throws Refusal if the sender's bytes cannot be decoded
     */
    public static Map<String, Object> write(Message message) {
        Content content = message.contentFor(RestSettings.NAME);
        Map<String, Object> fields = Envelope.describe(message);
        for (String id : IDS) {
            Envelope.putIfPresent(fields, id + "Type", TypedValues.typeOf(fields.get(id)));
        }
        byte[] key = message.key();
        putTextOrBytes(fields, "key", key, key != null && Text.isUtf8(key));
        Envelope.putIfPresent(fields, "retained", message.replayed() ? true : null);
        putProperties(fields, content.properties());
        Envelope.putIfPresent(fields, "contentType", Envelope.contentType(content));
        byte[] body = content.body();
        boolean text = !(content.value() instanceof byte[] bytes) || (content.isText() && Text.isUtf8(bytes));
        putTextOrBytes(fields, "body", body, text);
        return fields;
    }

    /** For readers that do not consume: a message that cannot be decoded is described instead of refused. */
    public static Map<String, Object> writeOrExplain(Message message) {
        try {
            return write(message);
        } catch (Refusal refusal) {
            Map<String, Object> fields = new LinkedHashMap<>();
            fields.put("address", message.address().toString());
            fields.put("unreadable", refusal.detail());
            return fields;
        }
    }

    public static Map<String, Object> writeRecord(int partition, long offset, Message message) {
        Map<String, Object> fields = new LinkedHashMap<>();
        fields.put("partition", partition);
        fields.put("offset", offset);
        fields.putAll(writeOrExplain(message));
        return fields;
    }

    private static Content body(Map<String, @Nullable Object> fields) {
        Object body = textOrBytes(fields, "body");
        if (body == null) {
            return Content.of(BodyKind.NONE, null);
        }
        if (body instanceof byte[]) {
            return Content.of(BodyKind.BYTES, body);
        }
        if (body instanceof String text) {
            return Content.text(text);
        }
        fields.putIfAbsent("contentType", "application/json");
        return Content.of(BodyKind.TEXT, Values.json(body));
    }

    private static @Nullable Object textOrBytes(Map<String, ?> fields, String name) {
        Object encoded = fields.get(name + "Base64");
        if (encoded != null && fields.get(name) != null) {
            throw Refusal.invalid("give " + name + " or " + name + "Base64, not both");
        }
        return encoded == null ? fields.get(name) : Fields.base64(name + "Base64", encoded);
    }

    private static void putTextOrBytes(Map<String, Object> fields, String name, byte @Nullable [] bytes, boolean text) {
        if (bytes != null && text) {
            fields.put(name, bytes.length < Piece.LARGE_BYTES ? new String(bytes, UTF_8) : new Piece.Utf8(bytes));
        } else if (bytes != null) {
            fields.put(name + "Base64", bytes);
        }
    }

    private static @Nullable Object id(String name, @Nullable Object json, @Nullable String type) {
        Object id = TypedValues.read(name, json, type == null && json instanceof Number ? "long" : type);
        if (id == null || id instanceof String || id instanceof Long || id instanceof UUID || id instanceof byte[]) {
            return id;
        }
        throw Refusal.invalid(name + ": must be a string, a long, a uuid or bytes");
    }

    private static List<Property> properties(Map<String, ?> fields) {
        Map<String, ?> values = optionalObject(fields, "properties");
        Map<String, ?> types = optionalObject(fields, "propertyTypes");
        for (String name : types.keySet()) {
            if (!values.containsKey(name)) {
                throw Refusal.invalid("propertyTypes names " + Text.quote(name) + ", which is not in properties");
            }
        }
        List<Property> properties = new ArrayList<>();
        values.forEach((name, value) -> {
            String place = "the property " + Text.quote(name);
            String type = types.get(name) == null ? null : Fields.text("the type of " + place, types.get(name));
            if (TypedValues.REPEATED.equals(type)) {
                Json.array(value, place)
                        .forEach(item -> properties.add(Property.untyped(name, Fields.text(place, item))));
            } else {
                properties.add(new Property(name, TypedValues.read(place, value, type)));
            }
        });
        return properties;
    }

    private static Map<String, ?> optionalObject(Map<String, ?> fields, String name) {
        return fields.get(name) == null ? Map.of() : Json.object(fields.get(name), name);
    }

    private static void putProperties(Map<String, Object> fields, List<Property> properties) {
        if (properties.isEmpty()) {
            return;
        }
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        Map<String, Object> types = new LinkedHashMap<>();
        properties.stream()
                .collect(Collectors.groupingBy(Property::name, LinkedHashMap::new, Collectors.toList()))
                .forEach((name, all) -> {
                    boolean once = all.size() == 1;
                    Object first = all.get(0).value();
                    values.put(
                            name,
                            once ? first : all.stream().map(Property::text).toList());
                    Envelope.putIfPresent(types, name, once ? TypedValues.typeOf(first) : TypedValues.REPEATED);
                });
        fields.put("properties", values);
        Envelope.putIfPresent(fields, "propertyTypes", types.isEmpty() ? null : types);
    }
}
