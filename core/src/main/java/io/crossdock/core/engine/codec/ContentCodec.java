package io.crossdock.core.engine.codec;

import io.crossdock.api.Address;
import io.crossdock.api.BodyKind;
import io.crossdock.api.Content;
import io.crossdock.api.Property;
import io.crossdock.api.Topic;
import io.netty.buffer.ByteBuf;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Neutral content and addresses. */
public final class ContentCodec {
    /** Stored by index. */
    private static final List<BodyKind> KINDS = List.of(
            BodyKind.NONE,
            BodyKind.TEXT,
            BodyKind.BYTES,
            BodyKind.UNSPECIFIED,
            BodyKind.MAP,
            BodyKind.LIST,
            BodyKind.OBJECT);

    private ContentCodec() {}

    public static void write(ByteBuf out, Content content) {
        out.writeByte(KINDS.indexOf(content.kind()));
        ValueCodec.write(out, content.value());
        Binary.writeText(out, content.contentType());
        writeProperties(out, content.properties());
        ValueCodec.write(out, content.messageId());
        ValueCodec.write(out, content.correlationId());
        writeAddress(out, content.replyTo());
        Binary.writeText(out, content.type());
    }

    public static Content read(ByteBuf in) {
        return new Content(
                KINDS.get(in.readByte()),
                ValueCodec.read(in),
                Binary.readOptionalText(in),
                readProperties(in),
                ValueCodec.read(in),
                ValueCodec.read(in),
                readAddress(in),
                Binary.readOptionalText(in));
    }

    static void writeProperties(ByteBuf out, List<Property> properties) {
        Binary.writeAll(out, properties, property -> {
            Binary.writeText(out, property.name());
            ValueCodec.write(out, property.value());
        });
    }

    static List<Property> readProperties(ByteBuf in) {
        return List.copyOf(Binary.readList(in, () -> new Property(Binary.readText(in), ValueCodec.read(in))));
    }

    static void writeAddress(ByteBuf out, @Nullable Address address) {
        if (address == null) {
            out.writeByte('0');
        } else if (address instanceof Topic topic) {
            Binary.writeBytes(out.writeByte('T'), topic.utf8());
        } else if (address instanceof Address.Exchange exchange) {
            Binary.writeText(out.writeByte('S'), exchange.name());
            Binary.writeText(out, exchange.key());
            Binary.writeAll(out, exchange.otherKeys(), key -> Binary.writeText(out, key));
        } else {
            Binary.writeText(out.writeByte(address instanceof Address.Queue ? 'Q' : 'L'), address.name());
        }
    }

    static @Nullable Address readAddress(ByteBuf in) {
        return switch (in.readByte()) {
            case 'T' -> Topic.ofUtf8(Binary.readBytes(in));
            case 'Q' -> new Address.Queue(Binary.readText(in));
            case 'L' -> new Address.Log(Binary.readText(in));
            case 'S' ->
                new Address.Exchange(
                        Binary.readText(in), Binary.readText(in), Binary.readList(in, () -> Binary.readText(in)));
            default -> null;
        };
    }
}
