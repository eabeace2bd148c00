package io.crossdock.amqp.v10.message;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.kit.JmsTemporaries;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The names and numbers by which Qpid JMS carries JMS over AMQP. */
final class JmsMapping {
    static final String MESSAGE_TYPE = "x-opt-jms-msg-type";
    static final String DESTINATION_TYPE = "x-opt-jms-dest";
    static final String REPLY_TO_TYPE = "x-opt-jms-reply-to";
    static final String DELIVERY_TIME = "x-opt-delivery-time";
    static final String DELIVERY_DELAY = "x-opt-delivery-delay";
    static final String GROUP_SEQUENCE = "JMSXGroupSeq";
    static final String SERIALIZED_OBJECT = "application/x-java-serialized-object";

    private static final byte QUEUE = 0;
    private static final byte TOPIC = 1;
    private static final byte TEMPORARY_QUEUE = 2;
    private static final byte TEMPORARY_TOPIC = 3;

    /** By the value of {@link #MESSAGE_TYPE}. */
    private static final List<BodyKind> KINDS =
            List.of(BodyKind.NONE, BodyKind.OBJECT, BodyKind.MAP, BodyKind.BYTES, BodyKind.LIST, BodyKind.TEXT);

    private JmsMapping() {}

    static BodyKind bodyKind(@Nullable Object messageType) {
        return messageType instanceof Byte type && type >= 0 && type < KINDS.size() ? KINDS.get(type) : BodyKind.NONE;
    }

    static byte messageType(BodyKind kind) {
        return (byte) KINDS.indexOf(kind);
    }

    static boolean isTopic(@Nullable Object destinationType) {
        return destinationType instanceof Byte type && (type == TOPIC || type == TEMPORARY_TOPIC);
    }

    static byte destinationType(Address address) {
        if (address instanceof Address.Queue) {
            return address.name().startsWith(JmsTemporaries.QUEUE_PREFIX) ? TEMPORARY_QUEUE : QUEUE;
        }
        return address.name().startsWith(JmsTemporaries.TOPIC_PREFIX) ? TEMPORARY_TOPIC : TOPIC;
    }
}
