package io.crossdock.amqp.v10.message;

import io.crossdock.amqp.v10.address.Addresses;
import io.crossdock.amqp.v10.codec.Fields;
import io.crossdock.amqp.v10.codec.Sections;
import io.crossdock.amqp.v10.codec.TypeReader;
import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.MessageFormat;
import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Decodes a stored AMQP 1.0 message for a selector or for another protocol. */
public final class AmqpFormat implements MessageFormat {
    static final String NAME = "amqp-1.0";

    private volatile int maxDepth = 32;

    public void limitDepth(int depth) {
        maxDepth = depth;
    }

    @Override
    public String name() {
        return NAME;
    }

    @Override
    public Content decode(byte[] original) {
        Sections sections = new Sections(original);
        Fields fields = sections.fields(Sections.PROPERTIES);
        String contentType = fields.text(Fields.CONTENT_TYPE);
        BodyKind declared = JmsMapping.SERIALIZED_OBJECT.equals(contentType)
                ? BodyKind.OBJECT
                : JmsMapping.bodyKind(sections.annotation(JmsMapping.MESSAGE_TYPE));
        Object body = body(sections);
        BodyKind kind = kind(body, declared);
        return new Content(
                kind,
                body == null || body instanceof Map || body instanceof List ? body : Values.bytes(body),
                contentType,
                properties(sections, fields),
                fields.id(Fields.MESSAGE_ID),
                fields.id(Fields.CORRELATION_ID),
                replyTo(sections, fields.text(Fields.REPLY_TO)),
                fields.text(Fields.SUBJECT));
    }

    @Override
    public List<Property> sentProperties(byte[] original) {
        Sections sections = new Sections(original);
        return properties(sections, sections.fields(Sections.PROPERTIES));
    }

    private static BodyKind kind(@Nullable Object body, BodyKind declared) {
        if (body == null) {
            return declared;
        }
        if (body instanceof byte[] bytes) {
            boolean asDeclared = declared == BodyKind.OBJECT || (declared == BodyKind.TEXT && Text.isUtf8(bytes));
            return asDeclared ? declared : BodyKind.BYTES;
        }
        if (body instanceof Map) {
            return BodyKind.MAP;
        }
        return body instanceof List ? BodyKind.LIST : BodyKind.TEXT;
    }

    /** The value section, or the data or sequence sections joined. */
    private @Nullable Object body(Sections sections) {
        TypeReader in = sections.read(Sections.BODY);
        List<byte[]> data = new ArrayList<>(1);
        List<@Nullable Object> sequence = null;
        while (in.hasMore()) {
            int kind = Sections.kind(in);
            if (kind == Sections.FOOTER) {
                in.skip();
                continue;
            }
            Object value = in.value(maxDepth);
            if (kind == Sections.VALUE) {
                return value;
            } else if (kind == Sections.DATA && value instanceof byte[] bytes) {
                data.add(bytes);
            } else if (kind == Sections.SEQUENCE && value instanceof List<?> items) {
                sequence = sequence == null ? new ArrayList<>() : sequence;
                sequence.addAll(items);
            } else if (value != null) {
                throw TypeReader.malformed("a body section holds the wrong type");
            }
        }
        if (sequence != null) {
            return Collections.unmodifiableList(sequence);
        }
        return data.isEmpty() ? null : join(data);
    }

    public static byte[] join(List<byte[]> parts) {
        if (parts.size() == 1) {
            return parts.get(0);
        }
        ByteBuffer joined =
                ByteBuffer.allocate(parts.stream().mapToInt(part -> part.length).sum());
        parts.forEach(joined::put);
        return joined.array();
    }

    private List<Property> properties(Sections sections, Fields fields) {
        List<Property> properties = new ArrayList<>();
        if (sections.has(Sections.APPLICATION_PROPERTIES)) {
            TypeReader in = sections.open(Sections.APPLICATION_PROPERTIES);
            for (int entries = in.enterMap(); entries > 0; entries--) {
                properties.add(new Property(Values.text(in.value(0)), in.value(maxDepth)));
            }
        }
        long groupSequence = fields.number(Fields.GROUP_SEQUENCE, 0);
        if (groupSequence != 0) {
            properties.add(new Property(JmsMapping.GROUP_SEQUENCE, (int) groupSequence));
        }
        String encoding = fields.text(Fields.CONTENT_ENCODING);
        if (encoding != null) {
            properties.add(new Property("content-encoding", encoding));
        }
        return List.copyOf(properties);
    }

    private static @Nullable Address replyTo(Sections sections, @Nullable String address) {
        if (address == null || address.isEmpty()) {
            return null;
        }
        try {
            return Addresses.target(address, JmsMapping.isTopic(sections.annotation(JmsMapping.REPLY_TO_TYPE)));
        } catch (Refusal notOurs) {
            // It may name a node of another broker, which is no reason to hold the message back.
            return new Address.Queue(address);
        }
    }
}
