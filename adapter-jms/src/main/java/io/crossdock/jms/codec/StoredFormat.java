package io.crossdock.jms.codec;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.zip.InflaterInputStream;
import org.apache.activemq.command.ActiveMQBytesMessage;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.CommandTypes;
import org.apache.activemq.util.ByteSequence;
import org.jspecify.annotations.Nullable;

/** Decodes a stored OpenWire message, which is its command as {@link Wire} reads it, for a selector or a protocol. */
public final class StoredFormat implements MessageFormat {
    static final String GROUP_SEQUENCE = "JMSXGroupSeq";

    /** For {@link Message#converted}. Its result is shared, so copy that before changing it. */
    final Function<Message, ActiveMQMessage> parser =
            message -> (ActiveMQMessage) Wire.read(requireNonNull(message.original(this)));

    private volatile int maxDepth;
    private volatile int maxBodyBytes;

    public void limit(Limits limits) {
        maxDepth = limits.propertiesDepth();
        maxBodyBytes = limits.messageBytes();
    }

    @Override
    public String name() {
        return "openwire";
    }

    Map<String, @Nullable Object> properties(ActiveMQMessage message) {
        return Primitives.map(message.getMarshalledProperties(), maxDepth);
    }

    @Override
    public List<Property> sentProperties(byte[] original) {
        return neutral((ActiveMQMessage) Wire.read(original));
    }

    private List<Property> neutral(ActiveMQMessage message) {
        List<Property> properties = new ArrayList<>();
        properties(message).forEach((name, value) -> properties.add(new Property(name, value)));
        if (message.getGroupSequence() != 0) {
            properties.add(new Property(GROUP_SEQUENCE, message.getGroupSequence()));
        }
        return List.copyOf(properties);
    }

    @Override
    public Content decode(byte[] original) {
        ActiveMQMessage message = (ActiveMQMessage) Wire.read(original);
        Content body = body(message);
        return new Content(
                body.kind(),
                body.value(),
                null,
                neutral(message),
                message.getMessageId().toString(),
                message.getCorrelationId(),
                replyTo(message.getReplyTo()),
                message.getType());
    }

    private Content body(ActiveMQMessage message) {
        ByteSequence bytes = inflated(message);
        return switch (message.getDataStructureType()) {
            case CommandTypes.ACTIVEMQ_TEXT_MESSAGE ->
                Content.of(BodyKind.TEXT, bytes == null ? null : Primitives.text(bytes));
            case CommandTypes.ACTIVEMQ_BYTES_MESSAGE ->
                Content.of(BodyKind.BYTES, bytes == null ? new byte[0] : array(bytes));
            case CommandTypes.ACTIVEMQ_OBJECT_MESSAGE ->
                Content.of(BodyKind.OBJECT, bytes == null ? null : array(bytes));
            case CommandTypes.ACTIVEMQ_MAP_MESSAGE -> Content.of(BodyKind.MAP, Primitives.map(bytes, maxDepth - 1));
            case CommandTypes.ACTIVEMQ_STREAM_MESSAGE ->
                Content.of(BodyKind.LIST, bytes == null ? List.of() : Primitives.stream(bytes, maxDepth - 1));
            default -> Content.of(BodyKind.NONE, null);
        };
    }

    private @Nullable ByteSequence inflated(ActiveMQMessage message) {
        ByteSequence content = message.getContent();
        if (content == null || content.length == 0 || !message.isCompressed()) {
            return content;
        }
        try (InputStream deflated = new ByteArrayInputStream(content.data, content.offset, content.length);
                InputStream in = new InflaterInputStream(deflated)) {
            // Only this type states its length first, and its client deflates spare bytes beyond that.
            int stated = message instanceof ActiveMQBytesMessage ? new DataInputStream(deflated).readInt() : -1;
            byte[] plain = in.readNBytes(stated < 0 ? maxBodyBytes : Math.min(stated, maxBodyBytes));
            if (plain.length != stated && in.read() >= 0) {
                throw Refusal.tooLarge("the body inflates to more than limits.messageSize");
            }
            return new ByteSequence(plain);
        } catch (IOException e) {
            throw Refusal.invalid("the compressed body is damaged: " + e.getMessage());
        }
    }

    private static byte[] array(ByteSequence bytes) {
        return bytes.length == bytes.data.length
                ? bytes.data
                : Arrays.copyOfRange(bytes.data, bytes.offset, bytes.offset + bytes.length);
    }

    private static @Nullable Address replyTo(@Nullable ActiveMQDestination destination) {
        try {
            return destination == null ? null : JmsDestinations.address(destination);
        } catch (JmsError noAddress) {
            // That is no reason to hold the message back.
            return new Address.Queue(requireNonNull(destination).getQualifiedName());
        }
    }
}
