package io.crossdock.mqtt.codec;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The MQTT 5 properties (2.2.2.2) that a client may send or the broker does, and where a client may put each. */
public enum PropertyId {
    PAYLOAD_FORMAT(0x01, Type.FLAG, Place.PUBLISH | Place.WILL),
    MESSAGE_EXPIRY(0x02, Type.FOUR_BYTES, Place.PUBLISH | Place.WILL),
    CONTENT_TYPE(0x03, Type.STRING, Place.PUBLISH | Place.WILL),
    RESPONSE_TOPIC(0x08, Type.STRING, Place.PUBLISH | Place.WILL),
    CORRELATION_DATA(0x09, Type.BINARY, Place.PUBLISH | Place.WILL),
    SUBSCRIPTION_IDENTIFIER(0x0B, Type.VARIABLE_INTEGER, Place.PUBLISH | Place.SUBSCRIBE),
    SESSION_EXPIRY(0x11, Type.FOUR_BYTES, Place.CONNECT | Place.DISCONNECT),
    ASSIGNED_CLIENT_IDENTIFIER(0x12, Type.STRING, Place.NOWHERE),
    SERVER_KEEP_ALIVE(0x13, Type.TWO_BYTES, Place.NOWHERE),
    AUTHENTICATION_METHOD(0x15, Type.STRING, Place.CONNECT | Place.AUTH),
    AUTHENTICATION_DATA(0x16, Type.BINARY, Place.CONNECT | Place.AUTH),
    REQUEST_PROBLEM_INFORMATION(0x17, Type.FLAG, Place.CONNECT),
    WILL_DELAY(0x18, Type.FOUR_BYTES, Place.WILL),
    REQUEST_RESPONSE_INFORMATION(0x19, Type.FLAG, Place.CONNECT),
    SERVER_REFERENCE(0x1C, Type.STRING, Place.DISCONNECT),
    REASON_STRING(0x1F, Type.STRING, Place.ACK | Place.DISCONNECT | Place.AUTH),
    RECEIVE_MAXIMUM(0x21, Type.TWO_BYTES, Place.CONNECT),
    TOPIC_ALIAS_MAXIMUM(0x22, Type.TWO_BYTES, Place.CONNECT),
    TOPIC_ALIAS(0x23, Type.TWO_BYTES, Place.PUBLISH),
    USER_PROPERTY(0x26, Type.STRING_PAIR, Place.ANYWHERE),
    MAXIMUM_PACKET_SIZE(0x27, Type.FOUR_BYTES, Place.CONNECT);

    enum Type {
        FLAG,
        TWO_BYTES,
        FOUR_BYTES,
        VARIABLE_INTEGER,
        STRING,
        BINARY,
        STRING_PAIR
    }

    /** Bits for the places that hold properties. */
    static final class Place {
        static final int NOWHERE = 0;
        static final int CONNECT = 1;
        static final int WILL = 1 << 1;
        static final int PUBLISH = 1 << 2;
        static final int ACK = 1 << 3;
        static final int SUBSCRIBE = 1 << 4;
        static final int UNSUBSCRIBE = 1 << 5;
        static final int DISCONNECT = 1 << 6;
        static final int AUTH = 1 << 7;
        static final int ANYWHERE = -1;

        private Place() {}
    }

    private static final @Nullable PropertyId[] BY_VALUE = new PropertyId[0x28];

    static {
        for (PropertyId id : values()) {
            BY_VALUE[id.value] = id;
        }
    }

    public final int value;
    final Type type;
    private final int places;

    PropertyId(int value, Type type, int places) {
        this.value = value;
        this.type = type;
        this.places = places;
    }

    static PropertyId of(int value, int place) {
        PropertyId id = value < BY_VALUE.length ? BY_VALUE[value] : null;
        if (id == null || (id.places & place) == 0) {
            throw Violation.malformed("property 0x%02X is not allowed in this packet".formatted(value));
        }
        return id;
    }

    boolean forbidsZero() {
        return this == SUBSCRIPTION_IDENTIFIER || this == RECEIVE_MAXIMUM || this == MAXIMUM_PACKET_SIZE;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
