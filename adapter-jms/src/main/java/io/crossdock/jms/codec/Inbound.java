package io.crossdock.jms.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Limits;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import java.util.Map;
import org.apache.activemq.command.ActiveMQBlobMessage;
import org.apache.activemq.command.ActiveMQMessage;
import org.jspecify.annotations.Nullable;

/** A message from a client, read just far enough to route and queue it. The body is left alone. */
public record Inbound(StoredFormat format, Limits limits, Loop loop) {
    static final String DELAY = "AMQ_SCHEDULED_DELAY";

    /** Throws a refusal if it is past a limit, or asks for an unsupported feature. */
    public Message toMessage(ActiveMQMessage sent, byte[] original, Address address) {
        if (sent instanceof ActiveMQBlobMessage) {
            throw JmsError.unsupported("blob messages; send a BytesMessage");
        }
        String group = sent.getGroupID();
        return Message.to(address, format, original)
                .request(sent.getReplyTo() != null)
                .durable(sent.isPersistent())
                .priority(sent.getPriority())
                .key(group == null ? null : group.getBytes(UTF_8))
                .duplicateId(sent.getMessageId().toString())
                .timestampMillis(Math.max(0, sent.getTimestamp()))
                .expiresAtMillis(Math.max(0, sent.getExpiration()))
                .deliverAtMillis(sent.getMarshalledProperties() == null ? 0 : deliverAtMillis(sent))
                .build();
    }

    private long deliverAtMillis(ActiveMQMessage sent) {
        int limitBytes = limits.propertiesBytes();
        if (sent.getMarshalledProperties().length > limitBytes) {
            throw Refusal.tooLarge("the properties take more than limits.propertiesSize, " + limitBytes + " bytes");
        }
        Map<String, @Nullable Object> properties = format.properties(sent);
        if (!Values.text(properties.get("AMQ_SCHEDULED_CRON")).isEmpty()) {
            throw JmsError.unsupported("cron schedules (AMQ_SCHEDULED_CRON); use " + DELAY);
        }
        if (number(properties, "AMQ_SCHEDULED_REPEAT") != 0) {
            throw JmsError.unsupported("repeating schedules (AMQ_SCHEDULED_REPEAT); use " + DELAY);
        }
        long delayMillis = number(properties, DELAY);
        return delayMillis <= 0 ? 0 : loop.nowMillis() + Math.min(delayMillis, Long.MAX_VALUE / 4);
    }

    private static long number(Map<String, @Nullable Object> properties, String name) {
        Object value = properties.get(name);
        try {
            return value == null ? 0 : value instanceof Number n ? n.longValue() : Long.parseLong(Values.text(value));
        } catch (NumberFormatException e) {
            throw Refusal.invalid("the property " + name + " must be a whole number");
        }
    }
}
