package io.crossdock.amqp.v091.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;

/** Short strings, behind one byte of length, and long ones, behind four. */
public final class Strings {
    public static final int MAX_SHORT_BYTES = 255;

    private Strings() {}

    /** A name or key, which would not survive being stored unless it is UTF-8. */
    static String readShort(ByteBuf in) {
        int length = in.readUnsignedByte();
        String text = in.readCharSequence(length, UTF_8).toString();
        if (text.indexOf('\ufffd') >= 0 && !ByteBufUtil.isText(in, in.readerIndex() - length, length, UTF_8)) {
            throw ReplyCode.SYNTAX_ERROR.error(Text.quote(text) + " must be UTF-8");
        }
        return text;
    }

    /** Throws IndexOutOfBoundsException if the bytes are not all there. */
    static ByteBuf readLong(ByteBuf in) {
        return in.readSlice((int) Math.min(in.readUnsignedInt(), in.readableBytes() + 1L));
    }

    /** Cuts what is too long, between characters. */
    static void writeShort(ByteBuf out, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        int length = Math.min(bytes.length, MAX_SHORT_BYTES);
        while (length < bytes.length && (bytes[length] & 0xc0) == 0x80) {
            length--;
        }
        out.writeByte(length).writeBytes(bytes, 0, length);
    }

    public static void writeLong(ByteBuf out, byte[] bytes) {
        out.writeInt(bytes.length).writeBytes(bytes);
    }

    /** Writes something behind its length in four bytes. */
    static void writeSized(ByteBuf out, Runnable writer) {
        int start = out.writeInt(0).writerIndex();
        writer.run();
        out.setInt(start - Integer.BYTES, out.writerIndex() - start);
    }
}
