package io.crossdock.rest.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.crossdock.api.Values;
import io.vertx.core.buffer.Buffer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Part of a response. A large body is not copied, but escaped a slice at a time as it is sent, since its JSON would
 * take several times its size.
 */
public record Piece(byte[] bytes, Encoding encoding) {
    public static final int LARGE_BYTES = 16 << 10;
    private static final JsonFactory JSON = new JsonFactory();

    /** How the bytes are written. ESCAPED and BASE64 give the inside of a JSON string. */
    enum Encoding {
        RAW,
        ESCAPED,
        BASE64
    }

    /** A large JSON string, kept as its UTF-8 bytes. */
    record Utf8(byte[] bytes) {
        @Override
        public String toString() {
            return new String(bytes, UTF_8);
        }
    }

    public static Piece raw(byte[] bytes) {
        return new Piece(bytes, Encoding.RAW);
    }

    /** Encodes a document of maps, lists and plain values, between a prefix and a suffix. */
    public static List<Piece> json(String before, Object document, String after) {
        Cutter cutter = new Cutter();
        cutter.text(before);
        cutter.value(document);
        cutter.text(after);
        cutter.cut();
        return List.copyOf(cutter.pieces);
    }

    /** Appends about this many of its bytes, and returns the offset after them. */
    public int appendTo(Buffer out, int from, int maxBytes) {
        // Base64 encodes three bytes at a time, and any other length would put padding in the middle.
        int to = (int) Math.min(bytes.length, (long) from + Math.max(3, maxBytes / 3 * 3));
        switch (encoding) {
            case RAW -> out.appendBytes(bytes, from, to - from);
            case BASE64 -> out.appendBytes(Base64.getEncoder().encode(Arrays.copyOfRange(bytes, from, to)));
            case ESCAPED -> {
                byte[] quoted = quote(from, to);
                out.appendBytes(quoted, 1, quoted.length - 2);
            }
        }
        return to;
    }

    /** Only ASCII is ever escaped, so a slice may end within a character. */
    private byte[] quote(int from, int to) {
        ByteArrayOutputStream quoted = new ByteArrayOutputStream(to - from + 2);
        try (JsonGenerator out = JSON.createGenerator(quoted)) {
            out.writeUTF8String(bytes, from, to - from);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return quoted.toByteArray();
    }

    private static final class Cutter {
        final List<Piece> pieces = new ArrayList<>(1);
        private final ByteArrayOutputStream small = new ByteArrayOutputStream();

        void text(String text) {
            small.writeBytes(text.getBytes(UTF_8));
        }

        void value(@Nullable Object value) {
            if (!holdsLarge(value)) {
                small.writeBytes(Values.json(value));
            } else if (value instanceof Map<?, ?> map) {
                String separator = "{";
                for (Map.Entry<?, ?> entry : map.entrySet()) {
                    text(separator);
                    value(String.valueOf(entry.getKey()));
                    text(":");
                    value(entry.getValue());
                    separator = ",";
                }
                text("}");
            } else if (value instanceof List<?> list) {
                String separator = "[";
                for (Object item : list) {
                    text(separator);
                    value(item);
                    separator = ",";
                }
                text("]");
            } else if (value instanceof Utf8 text) {
                quoted(new Piece(text.bytes(), Encoding.ESCAPED));
            } else if (value instanceof byte[] bytes) {
                quoted(new Piece(bytes, Encoding.BASE64));
            }
        }

        private void quoted(Piece body) {
            text("\"");
            cut();
            pieces.add(body);
            text("\"");
        }

        void cut() {
            pieces.add(raw(small.toByteArray()));
            small.reset();
        }

        private static boolean holdsLarge(@Nullable Object value) {
            if (value instanceof Map<?, ?> map) {
                return map.values().stream().anyMatch(Cutter::holdsLarge);
            }
            if (value instanceof List<?> list) {
                return list.stream().anyMatch(Cutter::holdsLarge);
            }
            return value instanceof Utf8 || (value instanceof byte[] bytes && bytes.length >= LARGE_BYTES);
        }
    }
}
