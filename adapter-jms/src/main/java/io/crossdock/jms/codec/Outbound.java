package io.crossdock.jms.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Field;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.apache.activemq.command.ActiveMQBytesMessage;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMapMessage;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQObjectMessage;
import org.apache.activemq.command.ActiveMQStreamMessage;
import org.apache.activemq.command.ActiveMQTextMessage;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.ProducerId;
import org.apache.activemq.util.ByteSequence;
import org.apache.activemq.util.MarshallingSupport;
import org.jspecify.annotations.Nullable;

/** Builds the message that one consumer gets, from the sender's own command or from another protocol's content. */
public final class Outbound {
    public static final Mapping MAPPING =
            new Mapping(Wire.PROTOCOL, List.of(Field.CONTENT_TYPE, Field.REPEATED_PROPERTY), Outbound::show);

    private static final int MAX_PRIORITY = 9;
    private static final Function<Message, Converted> CONVERT = Outbound::convert;

    /** The costly parts of a conversion, made once however many consumers there are. */
    private record Converted(
            BodyKind kind,
            @Nullable ByteSequence body,
            @Nullable ByteSequence properties,
            long fingerprint) {}

    /** Where a message lies, from which its id is made if it came by another protocol. */
    public record Place(String idPrefix, int partition, long sequence) {}

    /** Writes to memory. */
    private interface Writing {
        void to(DataOutputStream out) throws IOException;
    }

    private Outbound() {}

    /**
     * Throws a refusal if the message cannot be converted.
     *
     * @param shown the JMSDestination to show, or null for the one that the message was sent to
     */
    public static ActiveMQMessage build(
            StoredFormat format, Message message, Place place, @Nullable ActiveMQDestination shown) {
        byte[] original = message.original(format);
        ActiveMQMessage out = original == null ? converted(place, message) : stored(format, message, original);
        if (original != null
                && (message.deliverAtMillis() != 0 || !message.annotations().isEmpty())) {
            Map<String, @Nullable Object> properties = format.properties(out);
            // An application that forwards the message must not delay it again.
            if (properties.remove(Inbound.DELAY) != null) {
                properties.put("scheduledJobId", out.getMessageId().toString());
            }
            out.setMarshalledProperties(properties(properties, message.annotations()));
        }
        ActiveMQDestination sentTo = out.getDestination();

        if (shown == null && sentTo.isComposite()) {
            shown = JmsDestinations.of(message.address());
        }
        if (shown != null && !shown.equals(sentTo)) {
            // JMS has no name for an exchange.
            out.setOriginalDestination(message.address() instanceof Address.Exchange ? null : sentTo);
            out.setDestination(shown);
        }
        out.setTransactionId(null);
        out.setExpiration(message.expiresAtMillis());

        return out;
    }

    /** A copy shares its body, so a large message is parsed once however many consumers there are. */
    private static ActiveMQMessage stored(StoredFormat format, Message message, byte[] original) {
        return original.length < Wire.LARGE_BYTES
                ? (ActiveMQMessage) Wire.read(original)
                : (ActiveMQMessage) message.converted(format.parser).copy();
    }

    private static ActiveMQMessage converted(Place place, Message message) {
        Converted converted = message.converted(CONVERT);
        Content content = message.contentFor(Wire.PROTOCOL);
        ActiveMQMessage out = switch (converted.kind()) {
            case TEXT -> new ActiveMQTextMessage();
            case BYTES -> new ActiveMQBytesMessage();
            case MAP -> new ActiveMQMapMessage();
            case LIST -> new ActiveMQStreamMessage();
            case OBJECT -> new ActiveMQObjectMessage();
            default -> new ActiveMQMessage();
        };
        out.setContent(converted.body());
        out.setMarshalledProperties(converted.properties());
        out.setMessageId(id(place, converted.fingerprint(), content.messageId()));
        out.setProducerId(out.getMessageId().getProducerId());
        out.setDestination(JmsDestinations.of(message.address()));
        out.setReplyTo(content.replyTo() == null ? null : JmsDestinations.of(content.replyTo()));
        out.setCorrelationId(content.correlationId() == null ? null : Values.text(content.correlationId()));
        out.setType(content.type());
        out.setGroupID(message.key() == null ? null : Values.text(message.key()));
        out.setGroupSequence(content.property(StoredFormat.GROUP_SEQUENCE) instanceof Integer number ? number : 0);
        out.setPersistent(message.durable());
        out.setPriority((byte) Math.min(message.priority(), MAX_PRIORITY));
        out.setTimestamp(message.timestampMillis());
        return out;
    }

    /**
     * A failover client drops an id that it has seen, so it must be the same at each redelivery and otherwise new. The
     * fingerprint keeps it new in a queue that was deleted and made again, whose numbers start over.
     */
    private static MessageId id(Place place, long fingerprint, @Nullable Object sendersId) {
        ProducerId producer = new ProducerId();
        producer.setConnectionId(place.idPrefix());
        producer.setSessionId(place.partition() + 1L);
        producer.setValue(fingerprint);
        MessageId id = new MessageId(producer, place.sequence());
        id.setTextView(sendersId == null ? null : Values.text(sendersId));
        return id;
    }

    private static Converted convert(Message message) {
        Content content = message.contentFor(Wire.PROTOCOL);
        BodyKind kind = content.typedKind();
        Object value = content.value();
        Map<String, @Nullable Object> none = new LinkedHashMap<>();
        ByteSequence body = value == null ? null : body(kind, value);
        int hash = body == null
                ? 0
                : ByteBuffer.wrap(body.data, body.offset, Math.min(body.length, 256))
                        .hashCode();
        return new Converted(
                kind,
                body,
                content.properties().isEmpty() ? null : properties(none, content.properties()),
                Integer.toUnsignedLong(31 * hash + Long.hashCode(message.timestampMillis())));
    }

    private static Map<String, @Nullable Object> show(Message message) {
        Content content = message.contentFor(Wire.PROTOCOL);
        Map<String, @Nullable Object> properties = new LinkedHashMap<>();
        content.properties().forEach(property -> properties.put(property.name(), primitive(property.value())));
        return Mapping.fields(
                "class",
                switch (content.typedKind()) {
                    case TEXT -> "TextMessage";
                    case BYTES -> "BytesMessage";
                    case MAP -> "MapMessage";
                    case LIST -> "StreamMessage";
                    case OBJECT -> "ObjectMessage";
                    default -> "Message";
                },
                "JMSDestination",
                JmsDestinations.of(message.address()).getQualifiedName(),
                "JMSMessageID",
                content.messageId() == null ? null : Values.text(content.messageId()),
                "JMSCorrelationID",
                content.correlationId() == null ? null : Values.text(content.correlationId()),
                "JMSReplyTo",
                content.replyTo() == null
                        ? null
                        : JmsDestinations.of(content.replyTo()).getQualifiedName(),
                "JMSType",
                content.type(),
                "JMSPriority",
                Math.min(message.priority(), MAX_PRIORITY),
                "JMSExpiration",
                message.expiresAtMillis(),
                "JMSXGroupID",
                message.key() == null ? null : Values.text(message.key()),
                "properties",
                properties);
    }

    private static ByteSequence body(BodyKind kind, Object value) {
        if (value instanceof Map<?, ?> map) {
            return marshalled(out -> MarshallingSupport.marshalPrimitiveMap(primitives(map), out));
        }
        if (value instanceof List<?> items) {
            return marshalled(out -> {
                for (Object item : items) {
                    boolean nested = item instanceof Map || item instanceof List;
                    MarshallingSupport.marshalPrimitive(out, nested ? Values.text(item) : primitive(item));
                }
            });
        }
        byte[] bytes = Values.bytes(value);
        return kind == BodyKind.TEXT
                ? marshalled(out -> MarshallingSupport.writeUTF8(out, new String(bytes, UTF_8)))
                : new ByteSequence(bytes);
    }

    /** In JMS a property is a boolean, a number or a string. */
    public static ByteSequence properties(Map<String, @Nullable Object> all, List<Property> added) {
        for (Property property : added) {
            Object value = property.value();
            boolean plain =
                    value == null || value instanceof Number || value instanceof Boolean || value instanceof Instant;
            all.put(property.name(), plain ? primitive(value) : property.text());
            if (property.name().equals("deadLetterDetail")) {
                all.put(ActiveMQMessage.DLQ_DELIVERY_FAILURE_CAUSE_PROPERTY, property.text());
            }
        }
        return marshalled(out -> MarshallingSupport.marshalPrimitiveMap(all, out));
    }

    private static Map<String, @Nullable Object> primitives(Map<?, ?> map) {
        Map<String, @Nullable Object> entries = new LinkedHashMap<>();
        map.forEach((name, item) -> entries.put(String.valueOf(name), primitive(item)));
        return entries;
    }

    private static @Nullable Object primitive(@Nullable Object value) {
        if (value instanceof Map<?, ?> map) {
            return primitives(map);
        }
        if (value instanceof List<?> items) {
            List<@Nullable Object> list = new ArrayList<>();
            items.forEach(item -> list.add(primitive(item)));
            return list;
        }
        if (value instanceof Instant instant) {
            return instant.toEpochMilli();
        }
        boolean foreign = value instanceof UUID || value instanceof BigDecimal || value instanceof Property.Untyped;
        return foreign ? Values.text(value) : value;
    }

    private static ByteSequence marshalled(Writing writing) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try {
            writing.to(new DataOutputStream(bytes));
        } catch (IOException e) {
            throw Refusal.invalid("it cannot be written as OpenWire: " + Text.quote(String.valueOf(e.getMessage())));
        }
        return new ByteSequence(bytes.toByteArray());
    }
}
