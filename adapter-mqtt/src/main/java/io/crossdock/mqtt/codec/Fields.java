package io.crossdock.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;

/** Writes MQTT's data types (1.5). */
public final class Fields {
    public static final int MAX_STRING_BYTES = 65_535;
    static final int MAX_VARIABLE_INTEGER = 268_435_455;

    private Fields() {}

    static int variableIntegerBytes(long value) {
        return value < 1 << 7 ? 1 : value < 1 << 14 ? 2 : value < 1 << 21 ? 3 : 4;
    }

    /** The size of a whole packet with this remaining length. */
    static long packetBytes(long remainingLength) {
        return 1 + variableIntegerBytes(remainingLength) + remainingLength;
    }

    static void writeVariableInteger(ByteBuf out, int value) {
        int rest = value;
        while (rest >= 0x80) {
            out.writeByte(rest | 0x80);
            rest >>>= 7;
        }
        out.writeByte(rest);
    }

    static void writeBinary(ByteBuf out, byte[] bytes) {
        out.writeShort(bytes.length).writeBytes(bytes);
    }

    static void writeString(ByteBuf out, String text) {
        writeBinary(out, text.getBytes(UTF_8));
    }

    /** Whether MQTT can carry this text as a string. */
    public static boolean isString(String text) {
        return text.indexOf(0) < 0 && ByteBufUtil.utf8Bytes(text) <= MAX_STRING_BYTES;
    }
}
