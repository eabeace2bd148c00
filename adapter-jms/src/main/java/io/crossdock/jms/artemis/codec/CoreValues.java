package io.crossdock.jms.artemis.codec;

import static java.nio.charset.StandardCharsets.UTF_16LE;

import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.activemq.artemis.core.buffers.impl.ChannelBufferWrapper;
import org.apache.activemq.artemis.utils.DataConstants;
import org.jspecify.annotations.Nullable;

/** The core protocol's strings, typed values and maps of them. Each length is checked before anything is allocated for it. */
final class CoreValues {
    private CoreValues() {}

    static byte[] bytes(ByteBuf in) {
        return ByteBufUtil.getBytes(sized(in));
    }

    private static ByteBuf sized(ByteBuf in) {
        int sizeBytes = in.readInt();
        if (sizeBytes < 0 || sizeBytes > in.readableBytes()) {
            throw Refusal.invalid("a length in a core message is past its end");
        }
        return in.readSlice(sizeBytes);
    }

    static String string(ByteBuf in) {
        return sized(in).toString(UTF_16LE);
    }

    static @Nullable String nullableString(ByteBuf in) {
        return in.readBoolean() ? string(in) : null;
    }

    static void writeString(ByteBuf out, String text) {
        out.writeInt(2 * text.length());
        for (int i = 0; i < text.length(); i++) {
            out.writeShortLE(text.charAt(i));
        }
    }

    static Map<String, @Nullable Object> map(ByteBuf in) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        for (int left = in.readBoolean() ? in.readInt() : 0; left > 0; left--) {
            map.put(string(in), value(in, false));
        }
        return map;
    }

    static void writeMap(ByteBuf out, Map<String, ?> map) {
        out.writeBoolean(true).writeInt(map.size());
        map.forEach((name, value) -> {
            writeString(out, name);
            writeValue(out, value, false);
        });
    }

    /** A stream message has the same types as a map, but another encoding of text, which is also its null. */
    static @Nullable Object value(ByteBuf in, boolean inStream) {
        byte type = in.readByte();
        return switch (type) {
            case DataConstants.NULL -> null;
            case DataConstants.BOOLEAN -> in.readBoolean();
            case DataConstants.BYTE -> in.readByte();
            case DataConstants.BYTES -> bytes(in);
            case DataConstants.SHORT -> in.readShort();
            case DataConstants.INT -> in.readInt();
            case DataConstants.LONG -> in.readLong();
            case DataConstants.FLOAT -> in.readFloat();
            case DataConstants.DOUBLE -> in.readDouble();
            case DataConstants.CHAR -> in.readChar();
            case DataConstants.STRING -> inStream ? new ChannelBufferWrapper(in).readNullableString() : string(in);
            default -> throw Refusal.invalid("a core message holds a value of the unknown type " + type);
        };
    }

    /** What JMS has no type for is written as text, and an instant as its milliseconds. */
    static void writeValue(ByteBuf out, @Nullable Object value, boolean inStream) {
        if (value instanceof Boolean flag) {
            out.writeByte(DataConstants.BOOLEAN).writeBoolean(flag);
        } else if (value instanceof Byte number) {
            out.writeByte(DataConstants.BYTE).writeByte(number);
        } else if (value instanceof byte[] bytes) {
            out.writeByte(DataConstants.BYTES).writeInt(bytes.length).writeBytes(bytes);
        } else if (value instanceof Short number) {
            out.writeByte(DataConstants.SHORT).writeShort(number);
        } else if (value instanceof Integer number) {
            out.writeByte(DataConstants.INT).writeInt(number);
        } else if (value instanceof Long number) {
            out.writeByte(DataConstants.LONG).writeLong(number);
        } else if (value instanceof Instant time) {
            out.writeByte(DataConstants.LONG).writeLong(time.toEpochMilli());
        } else if (value instanceof Float number) {
            out.writeByte(DataConstants.FLOAT).writeFloat(number);
        } else if (value instanceof Double number) {
            out.writeByte(DataConstants.DOUBLE).writeDouble(number);
        } else if (value instanceof Character letter) {
            out.writeByte(DataConstants.CHAR).writeChar(letter);
        } else if (inStream) {
            new ChannelBufferWrapper(out.writeByte(DataConstants.STRING))
                    .writeNullableString(value == null ? null : Values.text(value));
        } else if (value == null) {
            out.writeByte(DataConstants.NULL);
        } else {
            writeString(out.writeByte(DataConstants.STRING), Values.text(value));
        }
    }
}
