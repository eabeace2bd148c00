package io.crossdock.jms.artemis.codec;

import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.jspecify.annotations.Nullable;

/**
 * A message in the core encoding: where its body ends, the body, the header fields and the properties.
 *
 * @param body starts at {@link #BODY_AT}, and may go on past {@code bodyBytes}
 * @param userId the 16 bytes of its JMSMessageID
 */
public record CoreMessage(
        byte[] body,
        int bodyBytes,
        @Nullable String address,
        byte @Nullable [] userId,
        byte type,
        boolean durable,
        long expiresAtMillis,
        long timestampMillis,
        byte priority,
        Map<String, @Nullable Object> properties) {
    public static final int BODY_AT = Integer.BYTES;
    static final String ROUTING_TYPE = "_AMQ_ROUTING_TYPE";
    static final String GROUP = "_AMQ_GROUP_ID";
    static final String GROUP_SEQUENCE = "_AMQ_GROUP_SEQUENCE";
    static final String CORRELATION_ID = "JMSCorrelationID";
    static final String REPLY_TO = "JMSReplyTo";
    static final String TYPE = "JMSType";
    static final String COMPRESSED = "_AMQ_LARGE_COMPRESSED";
    private static final String PLAIN_SIZE = "_AMQ_LARGE_SIZE";
    private static final int USER_ID_BYTES = 16;

    /** Throws a refusal if it is malformed, or if all but its body takes more than so many bytes. */
    public static CoreMessage parse(byte[] bytes, int maxHeaderBytes) {
        ByteBuf in = Unpooled.wrappedBuffer(bytes);
        try {
            // The position counts from the start of a packet.
            int bodyBytes = in.readInt() - Packets.HEADER_BYTES;
            if (bodyBytes < 0) {
                throw Refusal.invalid("the body of a core message ends before it starts");
            }
            if (in.skipBytes(bodyBytes).readableBytes() > maxHeaderBytes) {
                throw Refusal.tooLarge("the properties take more than limits.propertiesSize");
            }
            String address = CoreValues.nullableString(in.skipBytes(Long.BYTES));
            byte[] userId = in.readBoolean() ? ByteBufUtil.getBytes(in.readSlice(USER_ID_BYTES)) : null;
            return new CoreMessage(
                    bytes,
                    bodyBytes,
                    address,
                    userId,
                    in.readByte(),
                    in.readBoolean(),
                    in.readLong(),
                    in.readLong(),
                    in.readByte(),
                    CoreValues.map(in));
        } catch (IndexOutOfBoundsException e) {
            throw Refusal.invalid("a core message is cut short");
        }
    }

    /** Joins a large message, whose header fields came first, into the ordinary form. */
    public static byte[] join(byte[] header, List<byte[]> chunks, long plainBytes, int maxHeaderBytes) {
        int bodyBytes = chunks.stream().mapToInt(chunk -> chunk.length).sum();
        CoreMessage empty = parse(
                ByteBufUtil.getBytes(
                        Unpooled.buffer().writeInt(Packets.HEADER_BYTES).writeBytes(header)),
                maxHeaderBytes);
        if (empty.isCompressed()) {
            empty.properties().put(PLAIN_SIZE, plainBytes);
        }
        ByteBuf tail = Unpooled.buffer();
        empty.writeTail(tail, 0);
        byte[] whole = new byte[BODY_AT + bodyBytes + tail.readableBytes()];
        ByteBuf out = Unpooled.wrappedBuffer(whole).clear().writeInt(Packets.HEADER_BYTES + bodyBytes);
        chunks.forEach(out::writeBytes);
        out.writeBytes(tail);
        return whole;
    }

    /** Writes all that follows the body. The client quotes the id when it acknowledges. */
    public void writeTail(ByteBuf out, long id) {
        out.writeLong(id).writeBoolean(address != null);
        if (address != null) {
            CoreValues.writeString(out, address);
        }
        out.writeBoolean(userId != null);
        if (userId != null) {
            out.writeBytes(userId);
        }
        out.writeByte(type)
                .writeBoolean(durable)
                .writeLong(expiresAtMillis)
                .writeLong(timestampMillis)
                .writeByte(priority);
        CoreValues.writeMap(out, properties);
    }

    boolean isCompressed() {
        return Boolean.TRUE.equals(properties.get(COMPRESSED));
    }

    @Nullable
    String text(String property) {
        Object value = properties.get(property);
        return value == null ? null : Values.text(value);
    }

    /** Null if the sender left it to the broker. */
    public @Nullable RoutingType routing() {
        return properties.get(ROUTING_TYPE) instanceof Byte number ? RoutingType.getType(number) : null;
    }

    static String messageId(byte[] userId) {
        ByteBuf bytes = Unpooled.wrappedBuffer(userId);
        return "ID:" + new UUID(bytes.readLong(), bytes.readLong());
    }
}
