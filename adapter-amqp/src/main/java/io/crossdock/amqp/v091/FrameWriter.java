package io.crossdock.amqp.v091;

import io.crossdock.api.Connection;
import io.netty.buffer.ByteBuf;

/** Writes frames: a type, a channel in two bytes, a size in four, the payload, and an end mark. */
final class FrameWriter {
    static final int METHOD = 1;
    static final int HEADER = 2;
    static final int BODY = 3;
    static final int HEARTBEAT = 8;
    static final int END = 0xce;
    static final int START_BYTES = 7;
    static final int OVERHEAD_BYTES = START_BYTES + 1;
    static final int HEADER_OVERHEAD_BYTES = OVERHEAD_BYTES + 12;
    static final int BASIC_CLASS = 60;

    private final Connection connection;

    /** The largest frame in either direction, with its overhead. */
    int frameMax = Greeting.FRAME_MAX;

    FrameWriter(Connection connection) {
        this.connection = connection;
    }

    void method(int channel, Method method) {
        ByteBuf out = connection.out().writeByte(METHOD).writeShort(channel);
        Strings.writeSized(out, () -> method.write(out));
        out.writeByte(END);
    }

    void content(int channel, Outbound message) {
        BasicProperties properties = message.properties();
        byte[] body = message.body();
        start(HEADER, channel, HEADER_OVERHEAD_BYTES - OVERHEAD_BYTES + properties.sizeBytes())
                .writeShort(BASIC_CLASS)
                .writeShort(0)
                .writeLong((long) body.length - message.bodyOffset())
                .writeBytes(properties.bytes, properties.start, properties.sizeBytes())
                .writeByte(END);
        for (int at = message.bodyOffset(); at < body.length; ) {
            int length = Math.min(body.length - at, frameMax - OVERHEAD_BYTES);
            start(BODY, channel, length);
            connection.write(body, at, length);
            connection.out().writeByte(END);
            at += length;
        }
    }

    void heartbeat() {
        start(HEARTBEAT, 0, 0).writeByte(END);
    }

    private ByteBuf start(int type, int channel, int sizeBytes) {
        return connection.out().writeByte(type).writeShort(channel).writeInt(sizeBytes);
    }
}
