package io.crossdock.core.engine.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Mapping;
import io.crossdock.api.Message;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Property;
import io.crossdock.api.ReplyTokens;
import io.crossdock.api.Text;
import io.crossdock.api.Topic;
import io.crossdock.api.Values;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Maps a message to the key, value and headers of a Kafka record, and back. Properties become text headers. Whatever
 * else a record has no place for, property types included, goes in one reserved header, which plain messages lack.
 */
public final class RecordFields {
    /** The protocol of every message that is read from a log. */
    public static final String PROTOCOL = "kafka";

    /** Nothing is dropped, although Kafka's clients cannot read what is in the reserved header. */
    public static final Mapping MAPPING = new Mapping(PROTOCOL, List.of(), RecordFields::show);

    /** The fields of a record as a message's original bytes, which a shared group's copy keeps. */
    static final MessageFormat FORMAT = new MessageFormat() {
        @Override
        public String name() {
            return PROTOCOL;
        }

        @Override
        public Content decode(byte[] original) {
            // The content does not depend on the log or the time.
            return RecordFields.decode(Unpooled.wrappedBuffer(original), new Address.Log(PROTOCOL), 0)
                    .sentContent();
        }
    };

    // The first is CloudEvents' name, and the others are Spring Kafka's.
    private static final String CONTENT_TYPE_HEADER = "content-type";
    private static final String CORRELATION_HEADER = "kafka_correlationId";
    private static final String REPLY_TOPIC_HEADER = "kafka_replyTopic";
    private static final String REPLY_PARTITION_HEADER = "kafka_replyPartition";

    private static final String ENVELOPE_HEADER = "crossdock-envelope";
    private static final Set<String> FIELD_HEADERS = Set.of(
            CONTENT_TYPE_HEADER, CORRELATION_HEADER, REPLY_TOPIC_HEADER, ENVELOPE_HEADER, Message.TOPIC_PROPERTY);

    private static final int ENVELOPE_VERSION = 1;
    private static final Function<Message, byte[]> ENCODER = RecordFields::encodeAnew;

    private RecordFields() {}

    /** Throws a refusal if the message cannot be converted. */
    public static byte[] encode(Message message) {
        return message.converted(ENCODER);
    }

    /** The same message as {@link #decode} made of these fields, but with them in place of its content. */
    public static Message keeping(Message decoded, byte[] fields) {
        return decoded.toBuilder(FORMAT, fields).request(decoded.isRequest()).build();
    }

    /** The fields of the record that a shared group has copied, without what the broker has added to the copy. */
    public static byte[] ofCopy(Message copy) {
        byte[] kept = copy.original(FORMAT);
        return kept != null
                ? kept
                : encodeAnew(copy.toBuilder().annotations(List.of()).build());
    }

    private static byte[] encodeAnew(Message message) {
        return Binary.encode(out -> write(out, message));
    }

    private static void write(ByteBuf out, Message message) {
        Content content = message.contentFor(PROTOCOL);
        writeField(out, message.key());
        int valueStart = out.writerIndex();
        writeField(out, content.body());
        byte[] envelope = envelope(message, content);
        List<Property> headers = headers(message, content);
        Binary.writeSigned(out, headers.size() + (envelope == null ? 0L : 1));
        for (Property property : headers) {
            Object value = property.value();
            writeHeader(out, property.name(), value == null ? null : Values.bytes(value));
        }

        if (envelope != null) {
            Unpooled.wrappedBuffer(envelope)
                    .setInt(1, Binary.checksum(out, valueStart, out.writerIndex() - valueStart));
            writeHeader(out, ENVELOPE_HEADER, envelope);
        }
    }

    private static List<Property> headers(Message message, Content content) {
        List<Property> headers = new ArrayList<>(content.properties());
        headers.removeIf(
                property -> property.value() instanceof Map && property.name().equals(StreamRecord.PROPERTY));
        boolean json = content.kind() == BodyKind.MAP || content.kind() == BodyKind.LIST;
        add(headers, CONTENT_TYPE_HEADER, json ? "application/json" : content.contentType());
        add(headers, CORRELATION_HEADER, content.correlationId());
        Address replyTo = content.replyTo();
        if (replyTo != null) {
            add(headers, REPLY_TOPIC_HEADER, replyTo instanceof Address.Log ? replyTo.name() : ReplyTokens.in(replyTo));
        }
        add(headers, Message.TOPIC_PROPERTY, message.address() instanceof Topic topic ? topic.utf8() : null);
        return headers;
    }

    private static void add(List<Property> headers, String name, @Nullable Object value) {
        if (value != null) {
            headers.add(new Property(name, value));
        }
    }

    private static Map<String, @Nullable Object> show(Message message) {
        Content content = message.contentFor(PROTOCOL);
        List<String> headers = new ArrayList<>();
        headers(message, content).forEach(header -> headers.add(header.name() + "=" + header.text()));
        if (envelope(message, content) != null) {
            headers.add(ENVELOPE_HEADER);
        }
        return Mapping.fields("key", message.key() == null ? null : Values.text(message.key()), "headers", headers);
    }

    /** The partition on which a Kafka requester listens, or -1. */
    public static int replyPartition(Content request) {
        Object header = request.replyTo() instanceof Address.Log ? request.property(REPLY_PARTITION_HEADER) : null;
        byte[] bytes = header == null ? new byte[0] : Values.bytes(header);
        int partition = bytes.length == Integer.BYTES ? ByteBuffer.wrap(bytes).getInt() : -1;
        return partition >= 0 && partition <= Short.MAX_VALUE ? partition : -1;
    }

    private static byte @Nullable [] envelope(Message message, Content content) {
        boolean exact = content.properties().stream()
                .allMatch(property ->
                        property.value() instanceof Property.Untyped && !FIELD_HEADERS.contains(property.name()));
        boolean structured = content.kind() == BodyKind.MAP || content.kind() == BodyKind.LIST;
        Content rest = new Content(
                content.kind() == BodyKind.NONE ? BodyKind.UNSPECIFIED : content.kind(),
                structured ? content.value() : null,
                content.contentType(),
                exact ? List.of() : content.properties(),
                content.messageId(),
                content.correlationId(),
                content.replyTo(),
                content.type());
        if (rest.equals(Content.of(BodyKind.UNSPECIFIED, null))
                && message.priority() == Message.DEFAULT_PRIORITY
                && message.expiresAtMillis() == 0) {
            return null;
        }
        return Binary.encode(out -> {
            out.writeByte(ENVELOPE_VERSION)
                    .writeInt(0)
                    .writeByte(message.priority())
                    .writeBoolean(message.address() instanceof Topic);
            Binary.writeNumber(out, message.expiresAtMillis());
            ContentCodec.write(out, rest);
        });
    }

    public static Message decode(ByteBuf in, Address.Log log, long timestampMillis) {
        byte[] key = readField(in);
        int valueStart = in.readerIndex();
        byte[] value = readField(in);
        List<Property> headers = new ArrayList<>();
        byte[] envelope = null;
        Address address = log;
        String contentType = null;
        byte[] correlationId = null;
        Address replyTo = null;
        for (long left = Binary.readSigned(in); left > 0; left--) {
            int headerStart = in.readerIndex();
            String name = new String(requireNonNull(readField(in)), UTF_8);
            byte[] bytes = readField(in);
            if (left == 1 && name.equals(ENVELOPE_HEADER)) {
                envelope = describes(bytes, Binary.checksum(in, valueStart, headerStart - valueStart)) ? bytes : null;
            } else if (bytes != null && name.equals(CORRELATION_HEADER)) {
                correlationId = bytes;
            } else if (bytes == null || !Text.isUtf8(bytes) || name.equals(REPLY_PARTITION_HEADER)) {
                headers.add(new Property(name, bytes));
            } else if (name.equals(CONTENT_TYPE_HEADER)) {
                contentType = new String(bytes, UTF_8);
            } else if (name.equals(REPLY_TOPIC_HEADER) && Address.Log.isLegal(new String(bytes, UTF_8))) {
                replyTo = new Address.Log(new String(bytes, UTF_8));
            } else if (name.equals(Message.TOPIC_PROPERTY) && bytes.length > 0) {
                address = Topic.ofUtf8(bytes);
            } else {
                headers.add(Property.untyped(name, new String(bytes, UTF_8)));
            }
        }
        BodyKind kind = value == null ? BodyKind.NONE : BodyKind.UNSPECIFIED;
        Content plain = new Content(kind, value, contentType, headers, null, correlationId, replyTo, null);
        Message.Builder message =
                envelope == null ? null : restore(Unpooled.wrappedBuffer(envelope), plain, address, log);
        Message record = (message != null ? message : Message.to(address, plain))
                .origin(PROTOCOL)
                .key(key)
                .timestampMillis(timestampMillis)
                .build();
        return message == null ? record : StreamRecord.unwrap(record);
    }

    /** A stream processor copies headers to records with other values, so the envelope holds a checksum of its own. */
    private static boolean describes(byte @Nullable [] envelope, int checksum) {
        return envelope != null
                && envelope.length > Integer.BYTES
                && envelope[0] == ENVELOPE_VERSION
                && ByteBuffer.wrap(envelope).getInt(1) == checksum;
    }

    /** Returns null for a header that makes no sense, since a Kafka client may have written anything. */
    private static Message.@Nullable Builder restore(ByteBuf in, Content plain, Address address, Address.Log log) {
        try {
            in.skipBytes(1 + Integer.BYTES);
            int priority = in.readUnsignedByte();
            boolean hadTopic = in.readBoolean();
            long expiresAtMillis = Binary.readNumber(in);
            Content rest = ContentCodec.read(in);
            boolean structured = (rest.kind() == BodyKind.MAP && rest.value() instanceof Map)
                    || (rest.kind() == BodyKind.LIST && rest.value() instanceof List);
            boolean bytesFit =
                    rest.kind() == BodyKind.BYTES || rest.kind() == BodyKind.TEXT || rest.kind() == BodyKind.OBJECT;
            Content content = new Content(
                    structured || bytesFit ? rest.kind() : plain.kind(),
                    structured ? rest.value() : plain.value(),
                    rest.contentType(),
                    rest.properties().isEmpty() ? plain.properties() : rest.properties(),
                    rest.messageId(),
                    rest.correlationId(),
                    rest.replyTo(),
                    rest.type());
            return Message.to(hadTopic ? address : log, content)
                    .priority(priority)
                    .expiresAtMillis(expiresAtMillis);
        } catch (RuntimeException malformed) {
            return null;
        }
    }

    private static void writeHeader(ByteBuf out, String name, byte @Nullable [] value) {
        writeField(out, name.getBytes(UTF_8));
        writeField(out, value);
    }

    private static void writeField(ByteBuf out, byte @Nullable [] bytes) {
        Binary.writeSigned(out, bytes == null ? -1 : bytes.length);
        if (bytes != null) {
            out.writeBytes(bytes);
        }
    }

    private static byte @Nullable [] readField(ByteBuf in) {
        int length = Math.toIntExact(Binary.readSigned(in));
        return length < 0 ? null : Binary.take(in, length);
    }
}
