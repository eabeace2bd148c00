package io.crossdock.jms.bridge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Field;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Maps a bridge's messages to and from a JMS provider's. A Java object is never built, so an ObjectMessage cannot cross. */
final class ProviderMessages {
    private static final String GROUP = "JMSXGroupID";

    /** JMS sets a new id at each send. */
    private static final String ID_PROPERTY = "crossdockMessageId";

    /** A JMS property is named as a Java identifier, so ours lose their hyphens on the way. */
    private static final Map<String, String> JMS_NAMES = Map.of("crossdock-bridges", "crossdockBridges");

    private static final Pattern NAME = Pattern.compile(
            "(?!JMS|(?i:null|true|false|not|and|or|between|like|in|is|escape)$)\\p{javaJavaIdentifierStart}\\p{javaJavaIdentifierPart}*");

    private ProviderMessages() {}

    /** Throws a refusal for a body that cannot cross. */
    static Message read(ProviderObject from, int maxBytes) throws Exception {
        List<Property> properties = new ArrayList<>();
        Object id = from.call("getJMSMessageID");
        for (Object each : Collections.list((Enumeration<?>) requireNonNull(from.call("getPropertyNames")))) {
            String name = (String) each;
            if (name.equals(ID_PROPERTY)) {
                id = from.call("getStringProperty", name);
            } else if (!name.startsWith("JMS")) {
                String ours = JMS_NAMES.entrySet().stream()
                        .filter(entry -> entry.getValue().equals(name))
                        .map(Map.Entry::getKey)
                        .findAny()
                        .orElse(name);
                properties.add(new Property(ours, value(from.call("getObjectProperty", name))));
            }
        }
        Content body = body(from, maxBytes);
        Content content = new Content(
                body.kind(),
                body.value(),
                null,
                properties,
                id,
                from.call("getJMSCorrelationID"),
                address(from.call("getJMSReplyTo")),
                (String) from.call("getJMSType"));
        Object group = from.call("getStringProperty", GROUP);
        return Message.to(Objects.requireNonNullElse(address(from.call("getJMSDestination")), Topic.of("jms")), content)
                .origin("jms")
                .key(group == null ? null : Values.bytes(group))
                .duplicateId((String) id)
                .priority((int) from.number("getJMSPriority"))
                .timestampMillis(from.number("getJMSTimestamp"))
                .expiresAtMillis(from.number("getJMSExpiration"))
                .build();
    }

    private static @Nullable Address address(@Nullable Object destination) throws Exception {
        ProviderObject named = destination == null ? null : new ProviderObject(destination);
        if (named != null && named.has("getQueueName")) {
            return new Address.Queue(String.valueOf(named.call("getQueueName")));
        }
        return named != null && named.has("getTopicName")
                ? Topic.of(String.valueOf(named.call("getTopicName")).replace('.', '/'))
                : null;
    }

    private static @Nullable Object value(@Nullable Object given) {
        boolean plain = given == null
                || given instanceof Number
                || given instanceof Boolean
                || given instanceof Character
                || given instanceof byte[];
        return plain ? given : Values.text(given);
    }

    private static Content body(ProviderObject from, int maxBytes) throws Exception {
        if (from.has("getText")) {
            Object text = from.call("getText");
            return Content.of(BodyKind.TEXT, text == null ? null : Values.bytes(text));
        }
        if (from.has("getBodyLength")) {
            if (from.number("getBodyLength") > maxBytes) {
                throw Refusal.tooLarge("a message is too large to be read; raise limits.messageSize");
            }
            byte[] bytes = new byte[(int) from.number("getBodyLength")];
            from.call("readBytes", (Object) bytes);
            return Content.of(BodyKind.BYTES, bytes);
        }
        if (from.has("getMapNames")) {
            Map<String, @Nullable Object> map = new LinkedHashMap<>();
            for (Object name : Collections.list((Enumeration<?>) requireNonNull(from.call("getMapNames")))) {
                map.put((String) name, value(from.call("getObject", name)));
            }
            return Content.of(BodyKind.MAP, map);
        }
        if (from.has("readObject")) {
            return Content.of(BodyKind.LIST, stream(from));
        }
        if (from.has("getObject")) {
            throw Refusal.unsupported("an ObjectMessage cannot cross a JMS bridge, since JMS would deserialize it");
        }
        return Content.of(BodyKind.NONE, null);
    }

    private static List<@Nullable Object> stream(ProviderObject from) throws Exception {
        List<@Nullable Object> items = new ArrayList<>();
        try {
            while (true) {
                items.add(value(from.call("readObject")));
            }
        } catch (Exception e) {
            if (!e.getClass().getSimpleName().equals("MessageEOFException")) {
                throw e;
            }
            return items;
        }
    }

    /** Adds what it had to leave out to the list. */
    static ProviderObject write(ProviderObject session, Message message, List<Field> dropped) throws Exception {
        Content content = message.contentFor("jms");
        ProviderObject out = withBody(session, content);
        for (Property property : content.properties()) {
            String name = JMS_NAMES.getOrDefault(property.name(), property.name());
            if (NAME.matcher(name).matches()) {
                out.call("setObjectProperty", name, isSimple(property.value()) ? property.value() : property.text());
            } else {
                dropped.add(Field.PROPERTY);
            }
        }
        out.call("setStringProperty", ID_PROPERTY, Values.text(content.messageId()));
        if (message.key() != null) {
            out.call("setStringProperty", GROUP, Values.text(message.key()));
        }
        if (content.correlationId() != null) {
            out.call("setJMSCorrelationID", Values.text(content.correlationId()));
        }
        if (content.replyTo() instanceof Address.Queue queue) {
            out.call("setJMSReplyTo", session.make("createQueue", queue.name()));
        } else if (content.replyTo() != null) {
            dropped.add(Field.REPLY_TO);
        }
        if (content.contentType() != null) {
            dropped.add(Field.CONTENT_TYPE);
        }
        out.call("setJMSType", content.type());
        return out;
    }

    private static boolean isSimple(@Nullable Object value) {
        return value == null || value instanceof Boolean || (value instanceof Number && !(value instanceof BigDecimal));
    }

    private static @Nullable Object item(@Nullable Object value) {
        return isSimple(value) || value instanceof byte[] || value instanceof Character ? value : Values.text(value);
    }

    private static ProviderObject withBody(ProviderObject session, Content content) throws Exception {
        byte[] bytes = content.value() instanceof byte[] body ? body : null;
        ProviderObject out;
        if (content.value() instanceof Map<?, ?> map) {
            out = session.make("createMapMessage");
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                out.call("setObject", String.valueOf(entry.getKey()), item(entry.getValue()));
            }
        } else if (content.value() instanceof List<?> items) {
            out = session.make("createStreamMessage");
            for (Object each : items) {
                out.call("writeObject", item(each));
            }
        } else if (bytes == null) {
            out = session.make(content.kind() == BodyKind.TEXT ? "createTextMessage" : "createMessage");
        } else if (content.typedKind() == BodyKind.TEXT) {
            out = session.make("createTextMessage", new String(bytes, UTF_8));
        } else {
            out = session.make("createBytesMessage");
            out.call("writeBytes", (Object) bytes);
        }
        return out;
    }
}
