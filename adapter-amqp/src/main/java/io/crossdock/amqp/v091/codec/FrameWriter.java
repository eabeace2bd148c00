package io.crossdock.amqp.v091.codec;

import io.crossdock.api.Connection;
import io.netty.buffer.ByteBuf;
import java.util.function.Supplier;

/** Writes frames: a type, a channel in two bytes, a size in four, the payload, and an end mark. */
public final class FrameWriter {
    /** {@code AMQP 0 0 9 1}. */
    public static final long PROTOCOL_HEADER = 0x414d5150_00000901L;

    /** {@code AMQP 1 1 0 9}, which older Python clients send although they speak 0-9-1. */
    public static final long OLD_PROTOCOL_HEADER = 0x414d5150_01010009L;

    public static final int FRAME_MAX = 128 << 10;
    public static final int METHOD = 1;
    public static final int HEADER = 2;
    public static final int BODY = 3;
    public static final int HEARTBEAT = 8;
    public static final int END = 0xce;
    public static final int START_BYTES = 7;
    public static final int OVERHEAD_BYTES = START_BYTES + 1;
    public static final int HEADER_OVERHEAD_BYTES = OVERHEAD_BYTES + 12;
    public static final int BASIC_CLASS = 60;

    private final Supplier<ByteBuf> output;
    private final Slices bodies;

    /** The largest frame in either direction, with its overhead. */
    public int frameMax = FRAME_MAX;

    /** Appends a part of a body to the output. */
    private interface Slices {
        void write(byte[] body, int offset, int length);
    }

    public FrameWriter(Connection connection) {
        output = connection::out;
        bodies = connection::write;
    }

    public FrameWriter(ByteBuf buffer) {
        output = () -> buffer;
        bodies = buffer::writeBytes;
    }

    public void method(int channel, Method method) {
        ByteBuf out = output.get().writeByte(METHOD).writeShort(channel);
        Strings.writeSized(out, () -> method.write(out));
        out.writeByte(END);
    }

    public void content(int channel, BasicProperties properties, byte[] body, int bodyOffset) {
        start(HEADER, channel, HEADER_OVERHEAD_BYTES - OVERHEAD_BYTES + properties.sizeBytes())
                .writeShort(BASIC_CLASS)
                .writeShort(0)
                .writeLong((long) body.length - bodyOffset)
                .writeBytes(properties.bytes, properties.start, properties.sizeBytes())
                .writeByte(END);
        for (int at = bodyOffset; at < body.length; ) {
            int length = Math.min(body.length - at, frameMax - OVERHEAD_BYTES);
            start(BODY, channel, length);
            bodies.write(body, at, length);
            output.get().writeByte(END);
            at += length;
        }
    }

    public void heartbeat() {
        start(HEARTBEAT, 0, 0).writeByte(END);
    }

    private ByteBuf start(int type, int channel, int sizeBytes) {
        return output.get().writeByte(type).writeShort(channel).writeInt(sizeBytes);
    }
}
