package io.crossdock.mqtt.codec;

import io.crossdock.api.Refusal;

/** The MQTT 5 reason codes that the broker sends (2.4), and the one place where core's refusals become them. */
public enum ReasonCode {
    SUCCESS(0x00),
    GRANTED_QOS_1(0x01),
    GRANTED_QOS_2(0x02),
    NO_MATCHING_SUBSCRIBERS(0x10),
    NO_SUBSCRIPTION_EXISTED(0x11),
    UNSPECIFIED_ERROR(0x80),
    MALFORMED_PACKET(0x81),
    PROTOCOL_ERROR(0x82),
    IMPLEMENTATION_SPECIFIC_ERROR(0x83),
    UNSUPPORTED_PROTOCOL_VERSION(0x84),
    CLIENT_IDENTIFIER_NOT_VALID(0x85),
    BAD_USER_NAME_OR_PASSWORD(0x86),
    NOT_AUTHORIZED(0x87),
    SERVER_UNAVAILABLE(0x88),
    SERVER_SHUTTING_DOWN(0x8B),
    BAD_AUTHENTICATION_METHOD(0x8C),
    KEEP_ALIVE_TIMEOUT(0x8D),
    SESSION_TAKEN_OVER(0x8E),
    TOPIC_FILTER_INVALID(0x8F),
    TOPIC_NAME_INVALID(0x90),
    PACKET_IDENTIFIER_NOT_FOUND(0x92),
    RECEIVE_MAXIMUM_EXCEEDED(0x93),
    TOPIC_ALIAS_INVALID(0x94),
    PACKET_TOO_LARGE(0x95),
    QUOTA_EXCEEDED(0x97),
    /** The same code on the wire, for a message that no later try could store. */
    MESSAGE_TOO_LARGE(0x97),
    ADMINISTRATIVE_ACTION(0x98),
    PAYLOAD_FORMAT_INVALID(0x99),
    USE_ANOTHER_SERVER(0x9C),
    WILDCARD_SUBSCRIPTIONS_NOT_SUPPORTED(0xA2);

    static final int FIRST_ERROR = 0x80;

    final int value;

    ReasonCode(int value) {
        this.value = value;
    }

    boolean isError() {
        return value >= FIRST_ERROR;
    }

    public static ReasonCode granted(int qos) {
        return qos == 0 ? SUCCESS : qos == 1 ? GRANTED_QOS_1 : GRANTED_QOS_2;
    }

    /** The code for a failure, in answer to a CONNECT, a PUBLISH, a SUBSCRIBE or an UNSUBSCRIBE. */
    public static ReasonCode of(Throwable failure, PacketType request) {
        if (failure instanceof Violation violation) {
            return violation.code();
        }
        boolean connecting = request == PacketType.CONNECT;
        boolean hasFilters = request == PacketType.SUBSCRIBE || request == PacketType.UNSUBSCRIBE;
        ReasonCode overQuota = request == PacketType.UNSUBSCRIBE ? UNSPECIFIED_ERROR : QUOTA_EXCEEDED;
        return switch (Refusal.from(failure).reason()) {
            case BAD_LOGIN -> connecting ? BAD_USER_NAME_OR_PASSWORD : NOT_AUTHORIZED;
            // Eclipse Paho's interoperability tests accept only 0x80 here, which 3.9.3 allows.
            case FORBIDDEN -> request == PacketType.SUBSCRIBE ? UNSPECIFIED_ERROR : NOT_AUTHORIZED;
            case INVALID, NOT_FOUND, GONE, OUT_OF_RANGE -> hasFilters ? TOPIC_FILTER_INVALID : TOPIC_NAME_INVALID;
            case TOO_LARGE -> request == PacketType.PUBLISH ? MESSAGE_TOO_LARGE : overQuota;
            case FULL, BUSY -> overQuota;
            case UNAVAILABLE -> connecting ? SERVER_UNAVAILABLE : UNSPECIFIED_ERROR;
            case CONFLICT, UNSUPPORTED -> IMPLEMENTATION_SPECIFIC_ERROR;
        };
    }

    /** The return code of an MQTT 3 CONNACK, or -1 where that version just closes the connection. */
    int connectReturnCode() {
        return switch (this) {
            case SUCCESS -> 0;
            case UNSUPPORTED_PROTOCOL_VERSION -> 1;
            case CLIENT_IDENTIFIER_NOT_VALID -> 2;
            case SERVER_UNAVAILABLE, QUOTA_EXCEEDED -> 3;
            case BAD_USER_NAME_OR_PASSWORD -> 4;
            case NOT_AUTHORIZED -> 5;
            default -> -1;
        };
    }
}
