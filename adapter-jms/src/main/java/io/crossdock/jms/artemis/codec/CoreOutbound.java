package io.crossdock.jms.artemis.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Delivery;
import io.crossdock.api.Field;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.Property;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.jspecify.annotations.Nullable;

/** Builds the message that a consumer gets, from the sender's own or from another protocol's content. */
public final class CoreOutbound {
    public static final Mapping MAPPING =
            new Mapping(CoreFormat.NAME, List.of(Field.CONTENT_TYPE, Field.REPEATED_PROPERTY), CoreOutbound::show);

    /** Holds the sender's id if that is not one that this client could have made, as in Artemis. */
    private static final String NATIVE_ID = "NATIVE_MESSAGE_ID";

    private static final int MAX_PRIORITY = 9;
    private static final Pattern UUID_ID =
            Pattern.compile("(?:ID:)?(\\p{XDigit}{8}(?:-\\p{XDigit}{4}){3}-\\p{XDigit}{12})");
    private static final Function<Message, CoreMessage> CONVERT = CoreOutbound::convert;

    private CoreOutbound() {}

    /**
     * Throws a refusal if the message cannot be converted.
     *
     * @param queue the queue as its consumer names it, or null for a topic or a log
     * @param source tells the consumer's queue or log from all others, for the id of a message that has none
     */
    public static CoreMessage build(
            CoreFormat format, Message message, Delivery delivery, @Nullable String queue, String source) {
        byte[] original = message.original(format);
        CoreMessage base =
                original == null ? message.converted(CONVERT) : CoreMessage.parse(original, Integer.MAX_VALUE);
        Map<String, @Nullable Object> properties =
                original == null ? new LinkedHashMap<>(base.properties()) : base.properties();
        if (original != null) {
            message.annotations().forEach(property -> put(properties, property));
        }
        Address address = message.address();
        boolean showsQueue = queue != null
                && !(address instanceof Topic && message.annotations().isEmpty());
        String shown =
                showsQueue ? queue : isSpelledBy(base.address(), address) ? base.address() : CoreNames.spell(address);
        RoutingType routing =
                !showsQueue && CoreNames.isMulticast(address) ? RoutingType.MULTICAST : RoutingType.ANYCAST;
        properties.put(CoreMessage.ROUTING_TYPE, routing.getType());
        byte[] userId = base.userId() != null || original != null
                ? base.userId()
                : userId(source + "/" + delivery.partition() + "/" + delivery.sequence() + "/"
                        + message.timestampMillis());
        return new CoreMessage(
                base.body(),
                base.bodyBytes(),
                shown,
                userId,
                base.type(),
                base.durable(),
                message.expiresAtMillis(),
                base.timestampMillis(),
                base.priority(),
                properties);
    }

    /** A topic can be written with dots or with slashes, and its receivers expect the sender's way. */
    private static boolean isSpelledBy(@Nullable String sent, Address address) {
        return sent != null
                && address instanceof Topic
                && sent.replace('.', '/').equals(address.name());
    }

    /** What a consumer is sent when it has had all that was there. */
    public static CoreMessage endOfDeliveries(long sequence) {
        return new CoreMessage(
                new byte[CoreMessage.BODY_AT],
                0,
                null,
                null,
                CoreFormat.PLAIN,
                false,
                0,
                0,
                (byte) 0,
                Map.of("_hornetq.forced.delivery.seq", sequence));
    }

    static byte[] userId(String messageId) {
        Matcher known = UUID_ID.matcher(messageId);
        UUID id = known.matches() ? UUID.fromString(known.group(1)) : UUID.nameUUIDFromBytes(messageId.getBytes(UTF_8));
        // The client shows every id with the version and the variant of a time-based UUID.
        return Unpooled.copyLong(
                        (id.getMostSignificantBits() & ~0xf000L) | 0x1000,
                        (id.getLeastSignificantBits() & ~(3L << 62)) | (1L << 63))
                .array();
    }

    private static CoreMessage convert(Message message) {
        Content content = message.contentFor(CoreFormat.NAME);
        Object value = content.value();
        ByteBuf body = Unpooled.buffer(CoreMessage.BODY_AT + (value instanceof byte[] bytes ? bytes.length : 0))
                .writeInt(0);
        byte type = writeBody(content.typedKind(), value, body);
        String id = content.messageId() == null ? null : Values.text(content.messageId());
        return new CoreMessage(
                body.array(),
                body.readableBytes() - CoreMessage.BODY_AT,
                null,
                id == null ? null : userId(id),
                type,
                message.durable(),
                0,
                message.timestampMillis(),
                (byte) Math.min(message.priority(), MAX_PRIORITY),
                properties(message, content));
    }

    private static Map<String, @Nullable Object> properties(Message message, Content content) {
        Map<String, @Nullable Object> properties = new LinkedHashMap<>();
        content.properties().forEach(property -> put(properties, property));
        String id = content.messageId() == null ? null : Values.text(content.messageId());
        String foreignId = id == null || CoreMessage.messageId(userId(id)).equals(id) ? null : id;
        Address replyTo = content.replyTo();
        String suffix = foreignId != null && replyTo != null && ReplyTokens.isToken(replyTo.name())
                ? CoreNames.REQUEST_ID + foreignId
                : "";
        properties.putAll(Mapping.fields(
                NATIVE_ID,
                foreignId,
                CoreMessage.CORRELATION_ID,
                content.correlationId() == null ? null : Values.text(content.correlationId()),
                CoreMessage.REPLY_TO,
                replyTo == null ? null : CoreNames.qualified(replyTo) + suffix,
                CoreMessage.TYPE,
                content.type(),
                CoreMessage.GROUP,
                message.key() == null ? null : Values.text(message.key()),
                "_AMQ_SCHED_DELIVERY",
                message.deliverAtMillis() == 0 ? null : message.deliverAtMillis()));
        return properties;
    }

    /** The client acts on properties of its own names, such as one that says that the body is compressed, so those stay out. */
    private static void put(Map<String, @Nullable Object> properties, Property property) {
        String name = property.name();
        if (name.equals("JMSXGroupSeq") && property.value() instanceof Integer) {
            properties.put(CoreMessage.GROUP_SEQUENCE, property.value());
        } else if (!name.startsWith("_AMQ_") && !name.startsWith("_hornetq.") && !name.equals(CoreMessage.REPLY_TO)) {
            properties.put(name, property.value() instanceof byte[] ? property.text() : property.value());
        }
    }

    private static byte writeBody(BodyKind kind, @Nullable Object value, ByteBuf out) {
        if (value instanceof Map<?, ?> map) {
            Map<String, @Nullable Object> entries = new LinkedHashMap<>();
            map.forEach((name, item) -> entries.put(String.valueOf(name), item));
            CoreValues.writeMap(out, entries);
            return CoreFormat.MAP;
        } else if (value instanceof List<?> items) {
            items.forEach(item -> CoreValues.writeValue(out, item, true));
            return CoreFormat.STREAM;
        }
        byte[] bytes = value == null ? null : Values.bytes(value);
        if (kind == BodyKind.TEXT) {
            out.writeBoolean(bytes != null);
        }
        if (bytes != null && kind == BodyKind.TEXT) {
            CoreValues.writeString(out.ensureWritable(Integer.BYTES + 2 * bytes.length), new String(bytes, UTF_8));
        } else if (bytes != null) {
            (kind == BodyKind.OBJECT ? out.writeInt(bytes.length) : out).writeBytes(bytes);
        }
        return switch (kind) {
            case TEXT -> CoreFormat.TEXT;
            case OBJECT -> CoreFormat.OBJECT;
            case BYTES -> CoreFormat.BYTES;
            default -> CoreFormat.PLAIN;
        };
    }

    private static Map<String, @Nullable Object> show(Message message) {
        Content content = message.contentFor(CoreFormat.NAME);
        return Mapping.fields(
                "address", CoreNames.spell(message.address()),
                "JMSMessageID",
                        content.messageId() == null
                                ? null
                                : CoreMessage.messageId(userId(Values.text(content.messageId()))),
                "JMSPriority", Math.min(message.priority(), MAX_PRIORITY),
                "JMSExpiration", message.expiresAtMillis(),
                "properties", properties(message, content));
    }
}
