package io.crossdock.amqp.v10.message;

import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.codec.SectionWriter;
import io.crossdock.amqp.v10.codec.Sections;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Field;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.apache.qpid.protonj2.types.messaging.Header;
import org.apache.qpid.protonj2.types.messaging.Properties;
import org.jspecify.annotations.Nullable;

/** Encodes a message that came by another protocol. JMS spells addresses in its own way, and has fewer types. */
public final class Conversion {
    public static final Mapping MAPPING =
            new Mapping(AmqpFormat.NAME, List.of(Field.REPEATED_PROPERTY), Conversion::show);

    private static final Function<Message, byte[]> FOR_AMQP = Conversion::forAmqp;
    private static final Function<Message, byte[]> FOR_JMS = Conversion::forJms;

    private Conversion() {}

    /** Throws a refusal if the original cannot be decoded. */
    public static byte[] toAmqp(Message message, boolean jms) {
        return message.converted(jms ? FOR_JMS : FOR_AMQP);
    }

    private static byte[] forAmqp(Message message) {
        return encode(message, false);
    }

    private static byte[] forJms(Message message) {
        return encode(message, true);
    }

    private static byte[] encode(Message message, boolean jms) {
        Content content = message.sentContentFor(AmqpFormat.NAME);
        BodyKind kind = content.typedKind();
        SectionWriter out = new SectionWriter();
        out.write(new Header().setDurable(message.durable()).setPriority((byte) message.priority()));
        out.writeMap(Sections.MESSAGE_ANNOTATIONS, null, annotations(message, content, kind));
        out.write(properties(message, content, jms));
        Map<String, @Nullable Object> application = new LinkedHashMap<>();
        content.properties().forEach(property -> application.put(property.name(), simple(property.value(), jms)));
        if (application.get(JmsMapping.GROUP_SEQUENCE) instanceof Integer) {
            application.remove(JmsMapping.GROUP_SEQUENCE);
        }
        if (!application.isEmpty()) {
            out.writeMap(Sections.APPLICATION_PROPERTIES, null, application);
        }
        if (content.value() instanceof byte[] body) {
            out.startBody(kind == BodyKind.TEXT, body.length);
            return out.finish(body, 0);
        }
        out.writeValue(Sections.VALUE, content.value());
        return out.finish(new byte[0], 0);
    }

    private static Map<String, @Nullable Object> show(Message message) {
        Content content = message.contentFor(AmqpFormat.NAME);
        Properties properties = properties(message, content, false);
        Map<String, @Nullable Object> application = new LinkedHashMap<>();
        content.properties().forEach(property -> application.put(property.name(), simple(property.value(), false)));
        return Mapping.fields(
                "to", properties.getTo(),
                "body",
                        content.value() instanceof byte[] && content.typedKind() != BodyKind.TEXT
                                ? "data"
                                : "amqp-value",
                "durable", message.durable(),
                "priority", message.priority(),
                "message-id", content.messageId(),
                "correlation-id", content.correlationId(),
                "reply-to", properties.getReplyTo(),
                "subject", properties.getSubject(),
                "content-type", properties.getContentType(),
                "group-id", properties.getGroupId(),
                "absolute-expiry-time",
                        message.expiresAtMillis() == 0 ? null : Instant.ofEpochMilli(message.expiresAtMillis()),
                "application-properties", application);
    }

    private static Map<String, Object> annotations(Message message, Content content, BodyKind kind) {
        Map<String, Object> annotations = new LinkedHashMap<>();
        annotations.put(JmsMapping.MESSAGE_TYPE, JmsMapping.messageType(kind));
        annotations.put(JmsMapping.DESTINATION_TYPE, JmsMapping.destinationType(message.address()));
        if (content.replyTo() != null) {
            annotations.put(JmsMapping.REPLY_TO_TYPE, JmsMapping.destinationType(content.replyTo()));
        }
        if (message.deliverAtMillis() != 0) {
            annotations.put(JmsMapping.DELIVERY_TIME, message.deliverAtMillis());
        }
        return annotations;
    }

    private static Properties properties(Message message, Content content, boolean jms) {
        Properties properties = new Properties()
                .setMessageId(id(content.messageId(), jms))
                .setCorrelationId(id(content.correlationId(), jms))
                .setTo(Addresses.spell(message.address(), jms))
                .setSubject(content.type());
        String contentType = content.kind() == BodyKind.OBJECT ? JmsMapping.SERIALIZED_OBJECT : content.contentType();
        if (contentType != null) {
            // A symbol is ASCII.
            properties.setContentType(contentType.replaceAll("[^\\x20-\\x7e]", "?"));
        }
        if (content.replyTo() != null) {
            properties.setReplyTo(Addresses.spell(content.replyTo(), jms));
        }
        if (message.key() != null) {
            properties.setGroupId(Values.text(message.key()));
        }
        if (content.property(JmsMapping.GROUP_SEQUENCE) instanceof Integer sequence) {
            properties.setGroupSequence(sequence);
        }
        if (message.timestampMillis() != 0) {
            properties.setCreationTime(message.timestampMillis());
        }
        if (message.expiresAtMillis() != 0) {
            properties.setAbsoluteExpiryTime(message.expiresAtMillis());
        }
        return properties;
    }

    /** JMS would show bytes in hexadecimal, although MQTT and Kafka have no other type for text. */
    private static @Nullable Object id(@Nullable Object id, boolean jms) {
        if (id instanceof byte[] bytes) {
            return jms && Text.looksLikeText(bytes) ? Values.text(bytes) : new Binary(bytes);
        }
        return id instanceof Long number ? UnsignedLong.valueOf(number.longValue()) : id;
    }

    /** An application property cannot be a list or a map, and in JMS it is a boolean, a number or a string. */
    static @Nullable Object simple(@Nullable Object value, boolean jms) {
        if (jms && value instanceof Instant instant) {
            return instant.toEpochMilli();
        }
        boolean foreignToJms = value instanceof UUID || value instanceof byte[] || value instanceof Character;
        return value instanceof List || value instanceof Map || (jms && foreignToJms) ? Values.text(value) : value;
    }
}
