package io.crossdock.jms.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.Limits;
import io.crossdock.api.Loop;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import java.util.Map;
import org.apache.activemq.command.ActiveMQBlobMessage;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.util.ByteSequence;
import org.jspecify.annotations.Nullable;

/** A message from a client, read just far enough to route and queue it. The body is left alone. */
public record Inbound(StoredFormat format, Limits limits, Loop loop) {
    public static final String DELAY = "AMQ_SCHEDULED_DELAY";

    /** Throws a refusal if it is past a limit, or asks for an unsupported feature. */
    public Message toMessage(
            ActiveMQMessage sent, Map<String, @Nullable Object> properties, byte[] original, Address address) {
        if (sent instanceof ActiveMQBlobMessage) {
            throw JmsError.unsupported("blob messages; send a BytesMessage");
        }
        String group = sent.getGroupID();

        long delayMillis = number(properties, DELAY);
        return Message.to(address, format, original)
                .request(sent.getReplyTo() != null)
                .durable(sent.isPersistent())
                .priority(sent.getPriority())
                .key(group == null ? null : group.getBytes(UTF_8))
                .endsKey(sent.getGroupSequence() < 0)
                .duplicateId(sent.getMessageId().toString())
                .retain(address instanceof Topic && Boolean.TRUE.equals(properties.get("ActiveMQ.Retain")))
                .timestampMillis(Math.max(0, sent.getTimestamp()))
                .expiresAtMillis(Math.max(0, sent.getExpiration()))
                .deliverAtMillis(delayMillis <= 0 ? 0 : loop.nowMillis() + Math.min(delayMillis, Long.MAX_VALUE / 4))
                .build();
    }

    public Map<String, @Nullable Object> properties(ActiveMQMessage sent) {
        ByteSequence bytes = sent.getMarshalledProperties();
        if (bytes != null && bytes.length > limits.propertiesBytes()) {
            throw Refusal.tooLarge(
                    "the properties take more than limits.propertiesSize, " + limits.propertiesBytes() + " bytes");
        }
        return bytes == null ? Map.of() : format.properties(sent);
    }

    public static long number(Map<String, @Nullable Object> properties, String name) {
        Object value = properties.get(name);
        try {
            return value == null ? 0 : value instanceof Number n ? n.longValue() : Long.parseLong(Values.text(value));
        } catch (NumberFormatException e) {
            throw Refusal.invalid("the property " + name + " must be a whole number");
        }
    }
}
