package io.crossdock.jms.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.activemq.util.ByteSequence;
import org.apache.activemq.util.MarshallingSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads the typed values of properties, map bodies and stream bodies, within limits. ActiveMQ's own reader takes their
 * strings for standard UTF-8, which breaks every character beyond U+FFFF.
 */
final class Primitives {
    /** A value of one byte takes far more as an object. */
    private static final int MAX_VALUES = 1 << 22;

    private final ByteBuf in;
    private int values;

    private Primitives(ByteBuf in) {
        this.in = in;
    }

    /** No bytes are an empty map. Throws a refusal if they are malformed or nest deeper than given. */
    static Map<String, @Nullable Object> map(@Nullable ByteSequence bytes, int depth) {
        return bytes == null ? new LinkedHashMap<>() : read(bytes, reader -> reader.map(depth));
    }

    static List<@Nullable Object> stream(ByteSequence bytes, int depth) {
        return read(bytes, reader -> {
            List<@Nullable Object> items = new ArrayList<>();
            while (reader.in.isReadable()) {
                items.add(reader.value(depth));
            }
            return items;
        });
    }

    /** A text body, in standard UTF-8; null if the text is. */
    static byte @Nullable [] text(ByteSequence bytes) {
        return read(bytes, reader -> {
                    int length = reader.in.readInt();
                    return length < 0 ? Optional.<byte[]>empty() : Optional.of(reader.utf8(length));
                })
                .orElse(null);
    }

    private static <T> T read(ByteSequence bytes, Function<Primitives, T> reading) {
        try {
            return reading.apply(new Primitives(Unpooled.wrappedBuffer(bytes.data, bytes.offset, bytes.length)));
        } catch (IndexOutOfBoundsException | IllegalArgumentException e) {
            throw Refusal.invalid("a value in the message runs past the end of its body or properties");
        }
    }

    private Map<String, @Nullable Object> map(int depth) {
        Map<String, @Nullable Object> map = new LinkedHashMap<>();
        for (int count = in.readInt(); count > 0; count--) {
            map.put(string(in.readUnsignedShort()), value(depth));
        }
        return map;
    }

    private List<@Nullable Object> list(int depth) {
        List<@Nullable Object> list = new ArrayList<>();
        for (int count = in.readInt(); count > 0; count--) {
            list.add(value(depth));
        }
        return list;
    }

    private @Nullable Object value(int depth) {
        if (++values > MAX_VALUES) {
            throw Refusal.tooLarge("the message has more than " + MAX_VALUES + " values");
        }
        byte type = in.readByte();
        return switch (type) {
            case MarshallingSupport.NULL -> null;
            case MarshallingSupport.BOOLEAN_TYPE -> in.readBoolean();
            case MarshallingSupport.BYTE_TYPE -> in.readByte();
            case MarshallingSupport.CHAR_TYPE -> in.readChar();
            case MarshallingSupport.SHORT_TYPE -> in.readShort();
            case MarshallingSupport.INTEGER_TYPE -> in.readInt();
            case MarshallingSupport.LONG_TYPE -> in.readLong();
            case MarshallingSupport.DOUBLE_TYPE -> in.readDouble();
            case MarshallingSupport.FLOAT_TYPE -> in.readFloat();
            case MarshallingSupport.STRING_TYPE -> string(in.readUnsignedShort());
            case MarshallingSupport.BIG_STRING_TYPE -> string(in.readInt());
            case MarshallingSupport.BYTE_ARRAY_TYPE -> bytes(in.readInt());
            case MarshallingSupport.MAP_TYPE -> map(deeper(depth));
            case MarshallingSupport.LIST_TYPE -> list(deeper(depth));
            default -> throw Refusal.invalid("the message has a value of the unknown type " + type);
        };
    }

    private static int deeper(int depth) {
        if (depth <= 0) {
            throw Refusal.tooLarge("lists and maps nest deeper than limits.propertiesDepth");
        }
        return depth - 1;
    }

    private byte[] bytes(int length) {
        return ByteBufUtil.getBytes(in.readSlice(length));
    }

    private String string(int length) {
        return new String(utf8(length), UTF_8);
    }

    /** Java's modified UTF-8 differs only in NUL and surrogates, which start with these two bytes. */
    private byte[] utf8(int length) {
        byte[] bytes = bytes(length);
        for (byte b : bytes) {
            if (b == (byte) 0xc0 || b == (byte) 0xed) {
                try {
                    return MarshallingSupport.convertUTF8WithBuf(bytes, new char[length], 0, length)
                            .getBytes(UTF_8);
                } catch (IOException e) {
                    throw Refusal.invalid("the message has a string that is not UTF-8");
                }
            }
        }
        return bytes;
    }
}
