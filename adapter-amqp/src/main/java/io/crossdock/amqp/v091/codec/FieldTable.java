package io.crossdock.amqp.v091.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Property;
import io.crossdock.api.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tables, with RabbitMQ's letters for the types, as the values of a {@link Property}. An unsigned number is read as the
 * next wider signed type, so a table that must stay as it was is kept as bytes. Such bytes leave out the leading
 * length.
 */
public final class FieldTable {
    /** This is above any configurable limit, and only protects the stack. */
    private static final int MAX_DEPTH = 280;

    private static final long MAX_SECONDS = Long.MAX_VALUE / 1_000;

    private FieldTable() {}

    public static Map<String, @Nullable Object> decode(byte[] table) {
        try {
            return readTable(Unpooled.wrappedBuffer(table), 0);
        } catch (IndexOutOfBoundsException cutShort) {
            throw ReplyCode.FRAME_ERROR.error("a field table ends inside a value");
        }
    }

    public static byte[] encode(Map<String, ? extends @Nullable Object> table) {
        return edit(new byte[0], table, Set.of());
    }

    /** Sets and removes entries of a valid table, and leaves the bytes of the others as they are. */
    public static byte[] edit(byte[] table, Map<String, ? extends @Nullable Object> set, Set<String> removed) {
        ByteBuf out = Unpooled.buffer(table.length + 64);
        for (ByteBuf in = Unpooled.wrappedBuffer(table); in.isReadable(); ) {
            int start = in.readerIndex();
            String name = Strings.readShort(in);
            read(in, 0);
            if (!set.containsKey(name) && !removed.contains(name)) {
                out.writeBytes(table, start, in.readerIndex() - start);
            }
        }
        writeEntries(out, set);
        return ByteBufUtil.getBytes(out);
    }

    /** The value if it is of one of the integer types. */
    public static @Nullable Long integer(@Nullable Object value) {
        boolean whole =
                value instanceof Byte || value instanceof Short || value instanceof Integer || value instanceof Long;
        return whole && value instanceof Number number ? number.longValue() : null;
    }

    private static Map<String, @Nullable Object> readTable(ByteBuf in, int depth) {
        Map<String, @Nullable Object> table = new LinkedHashMap<>();
        while (in.isReadable()) {
            table.put(Strings.readShort(in), read(in, depth));
        }
        return table;
    }

    private static @Nullable Object read(ByteBuf in, int depth) {
        if (depth > MAX_DEPTH) {
            throw ReplyCode.PRECONDITION_FAILED.error("a field table nests deeper than limits.propertiesDepth");
        }
        int type = in.readUnsignedByte();
        return switch (type) {
            case 'V' -> null;
            case 't' -> in.readBoolean();
            case 'b' -> in.readByte();
            case 'B' -> in.readUnsignedByte();
            case 's', 'U' -> in.readShort();
            case 'u' -> in.readUnsignedShort();
            case 'I' -> in.readInt();
            case 'i' -> in.readUnsignedInt();
            case 'l', 'L' -> in.readLong();
            case 'f' -> in.readFloat();
            case 'd' -> in.readDouble();
            case 'D' -> {
                int scale = in.readUnsignedByte();
                yield new BigDecimal(BigInteger.valueOf(in.readInt()), scale);
            }
            case 'T' -> Instant.ofEpochMilli(millis(in.readLong()));
            case 'x' -> ByteBufUtil.getBytes(Strings.readLong(in));
            case 'S' -> textOrBytes(ByteBufUtil.getBytes(Strings.readLong(in)));
            case 'F' -> readTable(Strings.readLong(in), depth + 1);
            case 'A' -> {
                List<@Nullable Object> items = new ArrayList<>();
                for (ByteBuf array = Strings.readLong(in); array.isReadable(); ) {
                    items.add(read(array, depth + 1));
                }
                yield items;
            }
            default -> throw ReplyCode.FRAME_ERROR.error("a field table has a value of the unknown type " + type);
        };
    }

    public static Object textOrBytes(byte[] bytes) {
        return Text.isUtf8(bytes) ? new String(bytes, UTF_8) : bytes;
    }

    public static long millis(long seconds) {
        return Math.max(0, Math.min(seconds, MAX_SECONDS)) * 1_000;
    }

    private static void writeEntries(ByteBuf out, Map<?, ?> table) {
        table.forEach((name, value) -> {
            Strings.writeShort(out, String.valueOf(name));
            write(out, value);
        });
    }

    private static void write(ByteBuf out, @Nullable Object value) {
        if (value == null) {
            out.writeByte('V');
        } else if (value instanceof Boolean flag) {
            out.writeByte('t').writeBoolean(flag);
        } else if (value instanceof Byte number) {
            out.writeByte('b').writeByte(number);
        } else if (value instanceof Short number) {
            out.writeByte('s').writeShort(number);
        } else if (value instanceof Integer number) {
            out.writeByte('I').writeInt(number);
        } else if (value instanceof Long number) {
            out.writeByte('l').writeLong(number);
        } else if (value instanceof Float number) {
            out.writeByte('f').writeFloat(number);
        } else if (value instanceof Double number) {
            out.writeByte('d').writeDouble(number);
        } else if (value instanceof BigDecimal number && fits(number)) {
            out.writeByte('D')
                    .writeByte(number.scale())
                    .writeInt(number.unscaledValue().intValue());
        } else if (value instanceof Instant time) {
            out.writeByte('T').writeLong(time.getEpochSecond());
        } else if (value instanceof byte[] bytes) {
            Strings.writeLong(out.writeByte('x'), bytes);
        } else if (value instanceof Map<?, ?> table) {
            Strings.writeSized(out.writeByte('F'), () -> writeEntries(out, table));
        } else if (value instanceof List<?> items) {
            Strings.writeSized(out.writeByte('A'), () -> items.forEach(item -> write(out, item)));
        } else {
            Strings.writeLong(out.writeByte('S'), value.toString().getBytes(UTF_8));
        }
    }

    private static boolean fits(BigDecimal number) {
        return number.scale() >= 0
                && number.scale() <= 0xff
                && number.unscaledValue().bitLength() < Integer.SIZE;
    }
}
