package io.crossdock.mqtt.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;

/** Reads MQTT's data types (1.5) from a range of a buffer, and never past it. */
public final class FieldReader {
    public static final byte[] NO_BYTES = {};

    private final ByteBuf in;
    private final int end;
    private int position;

    FieldReader(ByteBuf in, int position, int end) {
        this.in = in;
        this.position = position;
        this.end = end;
    }

    int position() {
        return position;
    }

    boolean hasMore() {
        return position < end;
    }

    void expectEnd() {
        if (hasMore()) {
            throw Violation.malformed("the packet has bytes after its last field");
        }
    }

    int oneByte() {
        return in.getUnsignedByte(take(1));
    }

    int twoBytes() {
        return in.getUnsignedShort(take(2));
    }

    long fourBytes() {
        return in.getUnsignedInt(take(4));
    }

    int variableInteger() {
        int value = 0;
        for (int shift = 0; shift <= 21; shift += 7) {
            int digit = oneByte();
            value |= (digit & 0x7F) << shift;
            if (digit == 0 && shift > 0) {
                throw Violation.malformed("a variable byte integer is not in its shortest form");
            }
            if (digit < 0x80) {
                return value;
            }
        }
        throw Violation.malformed("a variable byte integer is longer than four bytes");
    }

    int packetId() {
        int id = twoBytes();
        if (id == 0) {
            throw Violation.protocolError("a packet identifier cannot be 0");
        }
        return id;
    }

    byte[] binary() {
        return bytes(twoBytes());
    }

    byte[] rest() {
        return bytes(end - position);
    }

    String string() {
        return new String(utf8(), UTF_8);
    }

    /** The bytes of a string, checked as 1.5.4 asks. */
    byte[] utf8() {
        byte[] bytes = binary();
        boolean ascii = true;
        for (byte b : bytes) {
            if (b == 0) {
                throw Violation.malformed("a string holds U+0000");
            }
            ascii &= b > 0;
        }
        if (!ascii && !Text.isUtf8(bytes)) {
            throw Violation.malformed("a string is not valid UTF-8");
        }
        return bytes;
    }

    /** Skips the next string if it has exactly these bytes. */
    boolean skipIfNext(byte[] string) {
        int start = position + 2;
        if (end - start < string.length || in.getUnsignedShort(position) != string.length) {
            return false;
        }
        // Topics tend to differ at their ends.
        for (int i = string.length - 1; i >= 0; i--) {
            if (in.getByte(start + i) != string[i]) {
                return false;
            }
        }
        position = start + string.length;
        return true;
    }

    /** A reader for the next bytes, which this one skips. */
    FieldReader section(int length) {
        int start = take(length);
        return new FieldReader(in, start, position);
    }

    /** The bytes read since an earlier position. */
    byte[] since(int start) {
        return ByteBufUtil.getBytes(in, start, position - start);
    }

    private byte[] bytes(int length) {
        int start = take(length);
        if (length == 0) {
            return NO_BYTES;
        }
        byte[] bytes = new byte[length];
        in.getBytes(start, bytes);
        return bytes;
    }

    private int take(int length) {
        if (length > end - position) {
            throw Violation.malformed("a field runs past the end of the packet");
        }
        position += length;
        return position - length;
    }
}
