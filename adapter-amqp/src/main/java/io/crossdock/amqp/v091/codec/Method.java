package io.crossdock.amqp.v091.codec;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A method with the values of its fields: Boolean, Number, String or byte[]. */
public record Method(MethodType type, Object[] fields) {
    /** Reads the whole payload of a method frame. */
    public static Method read(ByteBuf in) {
        try {
            MethodType type = MethodType.of(in.readInt());
            Method method = new Method(type, readFields(in, type.fieldTypes));
            if (in.isReadable()) {
                throw ReplyCode.FRAME_ERROR.error(type.label() + " has bytes after its last field");
            }
            return method;
        } catch (IndexOutOfBoundsException cutShort) {
            throw ReplyCode.FRAME_ERROR.error("a method ends before its last field");
        }
    }

    private static Object[] readFields(ByteBuf in, String types) {
        Object[] fields = new Object[types.length()];
        int bits = 0;
        for (int i = 0; i < fields.length; i++) {
            char type = types.charAt(i);
            if (type == 'b') {
                bits = i > 0 && types.charAt(i - 1) == 'b' ? bits >> 1 : in.readByte();
            }
            fields[i] = switch (type) {
                case 'b' -> (bits & 1) != 0;
                case '1' -> (long) in.readUnsignedByte();
                case '2' -> (long) in.readUnsignedShort();
                case '4' -> in.readUnsignedInt();
                case '8' -> in.readLong();
                case 's' -> Strings.readShort(in);
                default -> ByteBufUtil.getBytes(Strings.readLong(in));
            };
        }
        return fields;
    }

    public void write(ByteBuf out) {
        out.writeInt(type.id);
        int bit = 0;
        for (int i = 0; i < fields.length; i++) {
            Object value = fields[i];
            char kind = type.fieldTypes.charAt(i);
            bit = kind != 'b' ? 0 : bit == 0 ? 1 : bit << 1;
            switch (kind) {
                case 'b' -> {
                    int last = out.writeZero(bit == 1 ? 1 : 0).writerIndex() - 1;
                    out.setByte(last, out.getByte(last) | ((Boolean) value ? bit : 0));
                }
                case '1' -> out.writeByte(((Number) value).intValue());
                case '2' -> out.writeShort(((Number) value).intValue());
                case '4' -> out.writeInt((int) Math.min(((Number) value).longValue(), 0xffffffffL));
                case '8' -> out.writeLong(((Number) value).longValue());
                case 's' -> Strings.writeShort(out, (String) value);
                default -> Strings.writeLong(out, (byte[]) value);
            }
        }
    }

    public Method with(String field, Object value) {
        Object[] changed = fields.clone();
        changed[type.indexOf(field)] = value;
        return new Method(type, changed);
    }

    /** False if the method has no such field. */
    public boolean flag(String field) {
        int index = type.indexOf(field);
        return index >= 0 && (Boolean) fields[index];
    }

    public long number(String field) {
        return ((Number) fields[type.indexOf(field)]).longValue();
    }

    public String text(String field) {
        return (String) fields[type.indexOf(field)];
    }

    /** The name of a queue or an exchange, from which RabbitMQ removes line breaks. */
    public String name(String field) {
        return text(field).replace("\n", "").replace("\r", "");
    }

    public byte[] bytes(String field) {
        return (byte[]) fields[type.indexOf(field)];
    }

    public Map<String, @Nullable Object> table(String field) {
        return FieldTable.decode(bytes(field));
    }
}
