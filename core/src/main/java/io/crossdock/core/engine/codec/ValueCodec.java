package io.crossdock.core.engine.codec;

import io.crossdock.api.Property;
import io.netty.buffer.ByteBuf;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The typed values of {@link Property}: a letter for the type, then the value. */
public final class ValueCodec {
    /** Above any limit that can be set. A log record's reserved header may come from a client. */
    private static final int MAX_DEPTH = 300;

    private ValueCodec() {}

    public static void write(ByteBuf out, @Nullable Object value) {
        if (value == null) {
            out.writeByte('0');
        } else if (value instanceof byte[] bytes) {
            Binary.writeBytes(out.writeByte('x'), bytes);
        } else if (value instanceof Property.Untyped untyped) {
            Binary.writeText(out.writeByte('u'), untyped.text());
        } else if (value instanceof Boolean flag) {
            out.writeByte('z').writeBoolean(flag);
        } else if (value instanceof Number number) {
            writeNumber(out, number);
        } else if (value instanceof Character character) {
            out.writeByte('c').writeChar(character);
        } else if (value instanceof UUID uuid) {
            out.writeByte('U').writeLong(uuid.getMostSignificantBits()).writeLong(uuid.getLeastSignificantBits());
        } else if (value instanceof Instant time) {
            out.writeByte('T').writeLong(time.toEpochMilli());
        } else if (value instanceof List<?> list) {
            Binary.writeAll(out.writeByte('L'), list, item -> write(out, item));
        } else if (value instanceof Map<?, ?> map) {
            Binary.writeAll(out.writeByte('M'), map.entrySet(), entry -> {
                Binary.writeText(out, String.valueOf(entry.getKey()));
                write(out, entry.getValue());
            });
        } else {
            Binary.writeText(out.writeByte('S'), value.toString());
        }
    }

    private static void writeNumber(ByteBuf out, Number number) {
        if (number instanceof Byte) {
            out.writeByte('b').writeByte(number.intValue());
        } else if (number instanceof Short) {
            out.writeByte('s').writeShort(number.intValue());
        } else if (number instanceof Integer) {
            out.writeByte('i').writeInt(number.intValue());
        } else if (number instanceof Long) {
            out.writeByte('l').writeLong(number.longValue());
        } else if (number instanceof Float) {
            out.writeByte('f').writeFloat(number.floatValue());
        } else if (number instanceof Double) {
            out.writeByte('d').writeDouble(number.doubleValue());
        } else {
            Binary.writeText(out.writeByte('D'), number.toString());
        }
    }

    public static @Nullable Object read(ByteBuf in) {
        return read(in, 0);
    }

    private static @Nullable Object read(ByteBuf in, int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("values nest too deep");
        }
        byte type = in.readByte();
        return switch (type) {
            case '0' -> null;
            case 'x' -> Binary.readBytes(in);
            case 'u' -> new Property.Untyped(Binary.readText(in));
            case 'S' -> Binary.readText(in);
            case 'z' -> in.readBoolean();
            case 'c' -> in.readChar();
            case 'b' -> in.readByte();
            case 's' -> in.readShort();
            case 'i' -> in.readInt();
            case 'l' -> in.readLong();
            case 'f' -> in.readFloat();
            case 'd' -> in.readDouble();
            case 'D' -> new BigDecimal(Binary.readText(in));
            case 'U' -> new UUID(in.readLong(), in.readLong());
            case 'T' -> Instant.ofEpochMilli(in.readLong());
            case 'L' -> {
                List<@Nullable Object> list = new ArrayList<>();
                Binary.repeat(in, () -> list.add(read(in, depth + 1)));
                yield list;
            }
            case 'M' -> {
                Map<String, @Nullable Object> map = new LinkedHashMap<>();
                Binary.repeat(in, () -> map.put(Binary.readText(in), read(in, depth + 1)));
                yield map;
            }
            default -> throw new IllegalArgumentException("unknown value type " + type);
        };
    }
}
