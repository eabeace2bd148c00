package io.crossdock.cluster.transport;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Values between nodes, each behind a tag. A record is its id and its fields. Fields that the reader does not know are
 * skipped, and those that the writer did not know are null or zero, so that releases can differ by added fields.
 */
public record Wire(Schema schema, MessageCodec messages) {
    /** Above what any message's values may have. */
    private static final int MAX_DEPTH = 400;

    /** For values without messages. */
    public static Wire of(Class<?>... roots) {
        return new Wire(new Schema(roots), new MessageCodec(List.of()));
    }

    /** For values that are stored. Every record and enum in them needs an id, which must never change. */
    public static Wire stored(Class<?> root, Map<Class<?>, Integer> ids) {
        Schema schema = new Schema(type -> requireNonNull(ids.get(type), () -> type + " has no stored id"), root);
        return new Wire(schema, new MessageCodec(List.of()));
    }

    public byte[] encode(@Nullable Object value) {
        return Binary.encode(out -> write(out, value));
    }

    public <T> T decode(byte[] bytes, Class<T> type) {
        return type.cast(requireNonNull(read(Unpooled.wrappedBuffer(bytes))));
    }

    public void write(ByteBuf out, @Nullable Object value) {
        if (value == null) {
            out.writeByte('0');
        } else if (value instanceof Long number) {
            Binary.writeSigned(out.writeByte('J'), number);
        } else if (value instanceof Integer number) {
            Binary.writeSigned(out.writeByte('I'), number);
        } else if (value instanceof Record) {
            writeRecord(out, value);
        } else if (value instanceof Boolean flag) {
            out.writeByte(flag ? 'T' : 'F');
        } else if (value instanceof Message message) {
            MessageCodec.write(out.writeByte('M'), message);
        } else if (value instanceof String text) {
            Binary.writeText(out.writeByte('s'), text);
        } else if (value instanceof Enum<?> constant) {
            Binary.writeText(
                    out.writeByte('E')
                            .writeInt(schema.of(constant.getDeclaringClass()).id()),
                    constant.name());
        } else if (value instanceof long[] numbers) {
            Binary.writeNumber(out.writeByte('j'), numbers.length);
            Arrays.stream(numbers).forEach(number -> Binary.writeSigned(out, number));
        } else if (value instanceof Collection<?> items) {
            Binary.writeAll(out.writeByte(value instanceof Set ? '{' : '['), items, item -> write(out, item));
        } else {
            writeRare(out, value);
        }
    }

    private void writeRare(ByteBuf out, Object value) {
        if (value instanceof byte[] bytes) {
            Binary.writeBytes(out.writeByte('b'), bytes);
        } else if (value instanceof ByteBuffer bytes) {
            Binary.writeNumber(out.writeByte('B'), bytes.remaining());
            out.writeBytes(bytes.duplicate());
        } else if (value instanceof Short number) {
            out.writeByte('S').writeShort(number);
        } else if (value instanceof Double number) {
            out.writeByte('D').writeDouble(number);
        } else if (value instanceof Map<?, ?> map) {
            Binary.writeAll(out.writeByte(':'), map.entrySet(), entry -> {
                write(out, entry.getKey());
                write(out, entry.getValue());
            });
        } else if (value instanceof Optional<?> optional) {
            write(out.writeByte('?'), optional.orElse(null));
        } else if (value instanceof Topic topic) {
            Binary.writeBytes(out.writeByte('t'), topic.utf8());
        } else if (value instanceof Refusal refusal) {
            Binary.writeText(out.writeByte('!'), refusal.reason().name());
            Binary.writeText(out, refusal.detail());
        } else {
            throw new IllegalArgumentException(value.getClass() + " cannot travel between nodes");
        }
    }

    private void writeRecord(ByteBuf out, Object value) {
        Schema.Shape shape = schema.of(value.getClass());
        out.writeByte('R').writeInt(shape.id()).writeByte(shape.fields().size());
        try {
            for (java.lang.reflect.Method field : shape.fields()) {
                write(out, field.invoke(value));
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }

    public @Nullable Object read(ByteBuf in) {
        return read(in, 0);
    }

    private @Nullable Object read(ByteBuf in, int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("values nest too deep");
        }
        byte tag = in.readByte();
        return switch (tag) {
            case '0' -> null;
            case 'J' -> Binary.readSigned(in);
            case 'I' -> (int) Binary.readSigned(in);
            case 'S' -> in.readShort();
            case 'D' -> in.readDouble();
            case 'T', 'F' -> tag == 'T';
            case 'R' -> readRecord(in, depth, schema.of(in.readInt()));
            case 'E' -> constant(schema.of(in.readInt()).type(), Binary.readText(in));
            case 'M' -> messages.read(in);
            case 's' -> Binary.readText(in);
            case 'b' -> Binary.readBytes(in);
            case 'B' -> ByteBuffer.wrap(Binary.take(in, Binary.readInt(in)));
            case 'j' ->
                LongStream.generate(() -> Binary.readSigned(in))
                        .limit(Binary.readInt(in))
                        .toArray();
            case '[' -> readAll(in, depth, new ArrayList<>());
            case '{' -> readAll(in, depth, new LinkedHashSet<>());
            case ':' -> readMap(in, depth);
            case '?' -> Optional.ofNullable(read(in, depth + 1));
            case 't' -> Topic.ofUtf8(Binary.readBytes(in));
            case '!' -> new Refusal(Reason.valueOf(Binary.readText(in)), Binary.readText(in));
            default -> throw new IllegalArgumentException("unknown tag " + tag);
        };
    }

    private static Object constant(Class<?> type, String name) {
        return Arrays.stream(type.getEnumConstants())
                .filter(constant -> ((Enum<?>) constant).name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    private Object readAll(ByteBuf in, int depth, Collection<@Nullable Object> items) {
        Binary.repeat(in, () -> items.add(read(in, depth + 1)));
        return items;
    }

    private Object readMap(ByteBuf in, int depth) {
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        Binary.repeat(in, () -> map.put(read(in, depth + 1), read(in, depth + 1)));
        return map;
    }

    private Object readRecord(ByteBuf in, int depth, Schema.Shape shape) {
        int given = in.readUnsignedByte();
        @Nullable Object[] fields = new Object[shape.fields().size()];
        for (int i = 0; i < Math.max(given, fields.length); i++) {
            Object value =
                    i < given ? read(in, depth + 1) : zero(shape.fields().get(i).getReturnType());
            if (i < fields.length) {
                fields[i] = value;
            }
        }
        try {
            return requireNonNull(shape.constructor()).newInstance(fields);
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("cannot build " + shape.type(), e);
        }
    }

    private static @Nullable Object zero(Class<?> type) {
        return java.lang.reflect.Array.get(java.lang.reflect.Array.newInstance(type, 1), 0);
    }
}
