package io.crossdock.mqtt.codec;

import io.crossdock.api.CloseReason;
import io.crossdock.api.Property;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The properties of one received packet. They do not change once read. */
public final class PacketProperties {
    public static final PacketProperties NONE = new PacketProperties(Map.of(), List.of());

    private final Map<PropertyId, Object> values;
    private final List<Property> userProperties;

    private PacketProperties(Map<PropertyId, Object> values, List<Property> userProperties) {
        this.values = values;
        this.userProperties = userProperties;
    }

    /** Reads the length and the properties, at one of the {@link PropertyId.Place}s. */
    static PacketProperties read(FieldReader packet, int place, int maxBytes) {
        int length = packet.variableInteger();
        if (length == 0) {
            return NONE;
        }
        FieldReader in = packet.section(length);
        if (length > maxBytes) {
            throw new Violation(
                    ReasonCode.PACKET_TOO_LARGE,
                    CloseReason.LIMIT,
                    "properties of " + length + " bytes pass limits.propertiesSize (" + maxBytes + ")");
        }
        Map<PropertyId, Object> values = new EnumMap<>(PropertyId.class);
        List<Property> userProperties = new ArrayList<>();
        while (in.hasMore()) {
            PropertyId id = PropertyId.of(in.variableInteger(), place);
            Object value = readValue(id, in);
            if (value instanceof Property property) {
                userProperties.add(property);
            } else if (values.put(id, value) != null) {
                throw Violation.protocolError("the " + id.label() + " is given twice");
            }
        }
        return new PacketProperties(values, List.copyOf(userProperties));
    }

    private static Object readValue(PropertyId id, FieldReader in) {
        return switch (id.type) {
            case FLAG -> checked(id, in.oneByte());
            case TWO_BYTES -> checked(id, in.twoBytes());
            case FOUR_BYTES -> checked(id, in.fourBytes());
            case VARIABLE_INTEGER -> checked(id, in.variableInteger());
            case STRING -> id == PropertyId.RESPONSE_TOPIC ? responseTopic(in.string()) : in.string();
            case BINARY -> in.binary();
            case STRING_PAIR -> Property.untyped(in.string(), in.string());
        };
    }

    private static Long checked(PropertyId id, long number) {
        if ((number == 0 && id.forbidsZero()) || (number > 1 && id.type == PropertyId.Type.FLAG)) {
            throw Violation.protocolError("the " + id.label() + " cannot be " + number);
        }
        return number;
    }

    private static String responseTopic(String topic) {
        if (topic.isEmpty() || TopicNames.hasWildcard(topic)) {
            throw Violation.protocolError("a response topic cannot be empty or hold a wildcard");
        }
        return topic;
    }

    boolean isEmpty() {
        return this == NONE;
    }

    public boolean has(PropertyId id) {
        return values.containsKey(id);
    }

    public long number(PropertyId id, long absent) {
        return values.get(id) instanceof Long number ? number : absent;
    }

    @Nullable
    String string(PropertyId id) {
        return (String) values.get(id);
    }

    byte @Nullable [] binary(PropertyId id) {
        return (byte[]) values.get(id);
    }

    List<Property> userProperties() {
        return userProperties;
    }

    /** The last user property of this name. */
    public @Nullable String userProperty(String name) {
        String found = null;
        for (Property property : userProperties) {
            if (property.name().equals(name)) {
                found = property.text();
            }
        }
        return found;
    }
}
