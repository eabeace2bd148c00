package io.crossdock.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;

/** Builds the properties of a packet to send, without their leading length. */
public final class PropertyWriter {
    private final ByteBuf out = Unpooled.buffer(64);

    public PropertyWriter number(PropertyId id, long value) {
        out.writeByte(id.value);
        switch (id.type) {
            case FLAG -> out.writeByte((int) value);
            case TWO_BYTES -> out.writeShort((int) value);
            case FOUR_BYTES -> out.writeInt((int) value);
            default -> throw new IllegalArgumentException(id + " is not a number of fixed size");
        }
        return this;
    }

    public PropertyWriter string(PropertyId id, String value) {
        return binary(id, value.getBytes(UTF_8));
    }

    PropertyWriter binary(PropertyId id, byte[] value) {
        Fields.writeBinary(out.writeByte(id.value), value);
        return this;
    }

    PropertyWriter userProperty(String name, String value) {
        string(PropertyId.USER_PROPERTY, name);
        Fields.writeString(out, value);
        return this;
    }

    PropertyWriter encoded(byte[] properties) {
        out.writeBytes(properties);
        return this;
    }

    public byte[] toBytes() {
        return ByteBufUtil.getBytes(out);
    }
}
