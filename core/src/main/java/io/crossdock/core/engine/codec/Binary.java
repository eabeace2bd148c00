package io.crossdock.core.engine.codec;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Variable-length numbers, and bytes and text behind a length. A nullable length is stored plus one. */
public final class Binary {
    private Binary() {}

    public static void writeNumber(ByteBuf out, long value) {
        long rest = value;
        while ((rest & ~0x7fL) != 0) {
            out.writeByte((int) (rest | 0x80));
            rest >>>= 7;
        }
        out.writeByte((int) rest);
    }

    /** The bytes that {@link #writeNumber} takes. */
    public static int sizeOf(long number) {
        return (Long.SIZE - Long.numberOfLeadingZeros(number | 1) + 6) / 7;
    }

    /** The bytes that {@link #writeText} takes. */
    public static int sizeOf(@Nullable String text) {
        int length = text == null ? 0 : ByteBufUtil.utf8Bytes(text);
        return sizeOf(length + 1L) + length;
    }

    /** The number that the bytes begin with. */
    public static long firstNumber(byte[] bytes) {
        long value = 0;
        for (int i = 0; i == 0 || bytes[i - 1] < 0; i++) {
            value |= (bytes[i] & 0x7fL) << (7 * i);
        }
        return value;
    }

    public static long readNumber(ByteBuf in) {
        long value = 0;
        for (int shift = 0; shift < Long.SIZE; shift += 7) {
            byte next = in.readByte();
            value |= (next & 0x7fL) << shift;
            if (next >= 0) {
                return value;
            }
        }
        throw new IllegalArgumentException("a number is too long");
    }

    public static int readInt(ByteBuf in) {
        return Math.toIntExact(readNumber(in));
    }

    /** Zigzag, so that small negative numbers are short too. */
    public static void writeSigned(ByteBuf out, long value) {
        writeNumber(out, (value << 1) ^ (value >> 63));
    }

    public static long readSigned(ByteBuf in) {
        long zigzag = readNumber(in);
        return (zigzag >>> 1) ^ -(zigzag & 1);
    }

    public static void writeBytes(ByteBuf out, byte @Nullable [] bytes) {
        writeNumber(out, bytes == null ? 0 : bytes.length + 1L);
        if (bytes != null && bytes.length >= SharingBuffer.LARGE_BYTES) {
            SharingBuffer.append(out, Unpooled.wrappedBuffer(bytes));
        } else if (bytes != null) {
            out.writeBytes(bytes);
        }
    }

    public static byte @Nullable [] readOptionalBytes(ByteBuf in) {
        int length = readInt(in) - 1;
        return length < 0 ? null : take(in, length);
    }

    public static byte[] readBytes(ByteBuf in) {
        return requireNonNull(readOptionalBytes(in));
    }

    /** Checks the length before it allocates. */
    public static byte[] take(ByteBuf in, int length) {
        int start = in.readerIndex();
        return ByteBufUtil.getBytes(in.skipBytes(length), start, length);
    }

    public static void writeText(ByteBuf out, @Nullable String text) {
        writeBytes(out, text == null ? null : text.getBytes(UTF_8));
    }

    public static @Nullable String readOptionalText(ByteBuf in) {
        int length = readInt(in) - 1;
        return length < 0 ? null : in.readCharSequence(length, UTF_8).toString();
    }

    public static String readText(ByteBuf in) {
        return requireNonNull(readOptionalText(in));
    }

    public static <T> void writeAll(ByteBuf out, Collection<T> items, Consumer<T> writer) {
        writeNumber(out, items.size());
        items.forEach(writer);
    }

    public static <T> List<T> readList(ByteBuf in, Supplier<T> reader) {
        List<T> items = new ArrayList<>();
        repeat(in, () -> items.add(reader.get()));
        return items;
    }

    /** Reads a count, and then that many items. */
    public static void repeat(ByteBuf in, Runnable reader) {
        for (int left = readInt(in); left > 0; left--) {
            reader.run();
        }
    }

    public static int checksum(ByteBuf bytes, int index, int length) {
        CRC32C crc = new CRC32C();
        for (ByteBuffer part : bytes.nioBuffers(index, length)) {
            crc.update(part);
        }
        return (int) crc.getValue();
    }

    /** The bytes that a writer produces. */
    public static byte[] encode(Consumer<ByteBuf> writer) {
        ByteBuf out = Unpooled.buffer();
        writer.accept(out);
        return ByteBufUtil.getBytes(out);
    }

    public static void writeNumbers(ByteBuf out, long[] numbers) {
        writeNumber(out, numbers.length);
        for (long number : numbers) {
            writeNumber(out, number);
        }
    }

    public static long[] readNumbers(ByteBuf in) {
        return readList(in, () -> readNumber(in)).stream()
                .mapToLong(Long::longValue)
                .toArray();
    }
}
