package io.crossdock.example.redis;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** RESP2, the wire format of Redis. A command is an array of bulk strings. */
final class Resp {
    private static final int MAX_ARGUMENTS = 1_024;
    private static final int MAX_LINE_BYTES = 16;
    private static final byte[] END = {'\r', '\n'};

    private Resp() {}

    /** Null, with nothing consumed, until a whole command is there. One that is too large is refused by its lengths. */
    static @Nullable List<byte[]> read(ByteBuf in, long maxBytes) {
        ByteBuf ahead = in.duplicate();
        List<ByteBuf> parts = new ArrayList<>();
        int count = length(ahead, '*', MAX_ARGUMENTS);
        for (long left = maxBytes; parts.size() < count; ) {
            int length = length(ahead, '$', left);
            if (length < 0 || ahead.readableBytes() < length + END.length) {
                return null;
            }
            parts.add(ahead.readSlice(length));
            ahead.skipBytes(END.length);
            left -= length;
        }
        in.readerIndex(count < 0 ? in.readerIndex() : ahead.readerIndex());
        return count < 0 ? null : parts.stream().map(ByteBufUtil::getBytes).toList();
    }

    /** Negative if the line is not whole yet. */
    private static int length(ByteBuf in, char type, long max) {
        int end = in.bytesBefore(Math.min(in.readableBytes(), MAX_LINE_BYTES), (byte) '\n');
        if (end < 0 && in.readableBytes() < MAX_LINE_BYTES) {
            return -1;
        }
        String line = in.readCharSequence(end + 1, UTF_8).toString().strip();
        if (!line.matches("[" + type + "]\\d{1,10}") || Long.parseLong(line.substring(1)) > max) {
            throw Refusal.invalid("expected " + type + " and a length of at most " + max);
        }
        return Integer.parseInt(line.substring(1));
    }

    /** A list is an array, a number an integer, a refusal an error, a String a status, and bytes a bulk string. */
    static void write(ByteBuf out, Object value) {
        if (value instanceof List<?> items) {
            line(out, "*" + items.size());
            items.forEach(item -> write(out, item));
        } else if (value instanceof byte[] bytes) {
            line(out, "$" + bytes.length);
            out.writeBytes(bytes).writeBytes(END);
        } else if (value instanceof Refusal refusal) {
            line(out, "-ERR " + Text.printable(refusal.detail()));
        } else {
            line(out, (value instanceof Number ? ":" : "+") + value);
        }
    }

    private static void line(ByteBuf out, String text) {
        out.writeBytes(text.getBytes(UTF_8)).writeBytes(END);
    }
}
