package io.crossdock.core.engine.selector;

import io.crossdock.api.Message;
import io.crossdock.api.Values;
import org.jspecify.annotations.Nullable;

/** What identifiers stand for: the JMS header fields, the key, and the properties. */
record Fields(Message message, int failures) {
    @Nullable
    Object get(String name) {
        return switch (name) {
            case "JMSPriority" -> message.priority();
            case "JMSTimestamp" -> message.timestampMillis();
            case "JMSExpiration" -> message.expiresAtMillis();
            case "JMSDeliveryMode" -> message.durable() ? "PERSISTENT" : "NON_PERSISTENT";
            case "JMSXDeliveryCount" -> failures + 1;
            case "JMSRedelivered" -> failures > 0;
            case "JMSXGroupID" -> text(message.key());
            case "JMSType" -> message.content().type();
            case "JMSMessageID" -> text(message.content().messageId());
            case "JMSCorrelationID" -> text(message.content().correlationId());
            default -> message.content().property(name);
        };
    }

    private static @Nullable String text(@Nullable Object value) {
        return value == null ? null : Values.text(value);
    }
}
