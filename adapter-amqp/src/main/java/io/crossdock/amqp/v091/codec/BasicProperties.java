package io.crossdock.amqp.v091.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.crossdock.api.Values;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A view of the flags and properties of a content header, which stay as the sender encoded them. */
public final class BasicProperties {
    /** In wire order. */
    public enum Field {
        CONTENT_TYPE,
        CONTENT_ENCODING,
        HEADERS,
        DELIVERY_MODE,
        PRIORITY,
        CORRELATION_ID,
        REPLY_TO,
        EXPIRATION,
        MESSAGE_ID,
        TIMESTAMP,
        TYPE,
        USER_ID,
        APP_ID,
        CLUSTER_ID;

        int flag() {
            return 0x8000 >> index();
        }

        @SuppressWarnings("EnumOrdinal") // The specification fixes the order.
        int index() {
            return ordinal();
        }

        /** The bytes that its length takes; none for a number. */
        int lengthBytes() {
            return switch (this) {
                case HEADERS -> Integer.BYTES;
                case DELIVERY_MODE, PRIORITY, TIMESTAMP -> 0;
                default -> 1;
            };
        }
    }

    private static final Field[] FIELDS = Field.values();
    public static final BasicProperties NONE = new BasicProperties(new byte[Short.BYTES], 0);
    public static final int PERSISTENT = 2;

    public final byte[] bytes;
    public final int start;

    /** Where each field starts, and where the last one ends. */
    private final int[] bounds = new int[FIELDS.length + 1];

    /** Ignores any bytes after the properties. */
    public BasicProperties(byte[] bytes, int start) {
        this.bytes = bytes;
        this.start = start;
        int at = skip(start, Short.BYTES);
        int flags = (int) unsigned(start, Short.BYTES);
        if ((flags & 3) != 0) {
            throw ReplyCode.FRAME_ERROR.error("a content header has flags for properties that do not exist");
        }
        for (Field field : FIELDS) {
            bounds[field.index()] = at;
            if ((flags & field.flag()) != 0) {
                int lengthBytes = field.lengthBytes();
                at = lengthBytes == 0
                        ? skip(at, field == Field.TIMESTAMP ? Long.BYTES : 1)
                        : skip(skip(at, lengthBytes), unsigned(at, lengthBytes));
            }
        }
        bounds[FIELDS.length] = at;
    }

    private int skip(int at, long length) {
        if (length > bytes.length - at) {
            throw ReplyCode.FRAME_ERROR.error("a content header ends inside a property");
        }
        return at + (int) length;
    }

    private long unsigned(int at, int length) {
        long value = 0;
        for (int i = 0; i < length; i++) {
            value = value << 8 | (bytes[at + i] & 0xff);
        }
        return value;
    }

    public int end() {
        return bounds[FIELDS.length];
    }

    public int sizeBytes() {
        return end() - start;
    }

    private int sizeBytes(Field field) {
        return bounds[field.index() + 1] - bounds[field.index()];
    }

    public boolean has(Field field) {
        return sizeBytes(field) > 0;
    }

    /** Zero if it is absent. */
    public long number(Field field) {
        return unsigned(bounds[field.index()], sizeBytes(field));
    }

    private byte[] value(Field field) {
        return has(field)
                ? Arrays.copyOfRange(bytes, bounds[field.index()] + field.lengthBytes(), bounds[field.index() + 1])
                : new byte[0];
    }

    public @Nullable String text(Field field) {
        return has(field) ? new String(value(field), UTF_8) : null;
    }

    /** Some clients put bytes in an id. */
    public @Nullable Object id(Field field) {
        return has(field) ? FieldTable.textOrBytes(value(field)) : null;
    }

    public Map<String, @Nullable Object> headers() {
        return has(Field.HEADERS) ? FieldTable.decode(value(Field.HEADERS)) : Map.of();
    }

    public BasicProperties withHeaders(Map<String, @Nullable Object> set, Set<String> removed) {
        return set.isEmpty() && removed.isEmpty()
                ? this
                : with(Field.HEADERS, FieldTable.edit(value(Field.HEADERS), set, removed));
    }

    /** Takes a Long for a number, and otherwise text or bytes. Null removes the field. */
    public BasicProperties with(Field field, @Nullable Object value) {
        if (value == null && !has(field)) {
            return this;
        }
        ByteBuf out = Unpooled.buffer(sizeBytes() + 64);
        out.writeBytes(bytes, start, bounds[field.index()] - start);
        out.setShort(0, value == null ? out.getShort(0) & ~field.flag() : out.getShort(0) | field.flag());
        if (value != null) {
            write(out, field, value);
        }
        out.writeBytes(bytes, bounds[field.index() + 1], end() - bounds[field.index() + 1]);
        return new BasicProperties(ByteBufUtil.getBytes(out), 0);
    }

    private static void write(ByteBuf out, Field field, Object value) {
        switch (field) {
            case HEADERS -> Strings.writeLong(out, (byte[]) value);
            case TIMESTAMP -> out.writeLong((Long) value);
            case DELIVERY_MODE, PRIORITY -> out.writeByte(((Long) value).intValue());
            default -> {
                byte[] text = Values.bytes(value);
                if (text.length > Strings.MAX_SHORT_BYTES) {
                    throw Refusal.invalid(field.name().toLowerCase(Locale.ROOT) + " is over AMQP 0-9-1's 255 bytes");
                }
                out.writeByte(text.length).writeBytes(text);
            }
        }
    }
}
