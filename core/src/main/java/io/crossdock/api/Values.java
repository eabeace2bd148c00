package io.crossdock.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.netty.buffer.ByteBufUtil;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Base64;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes the typed values of {@link Property} for protocols that have no such types. */
public final class Values {
    private static final JsonFactory JSON = new JsonFactory();

    private Values() {}

    /** Null is empty, bytes are themselves if they are text and Base64 if not, and lists and maps are JSON. */
    public static String text(@Nullable Object value) {
        if (value instanceof byte[] bytes) {
            return Text.looksLikeText(bytes)
                    ? new String(bytes, UTF_8)
                    : Base64.getEncoder().encodeToString(bytes);
        }
        if (value instanceof List || value instanceof Map) {
            return new String(json(value), UTF_8);
        }
        return value == null ? "" : value.toString();
    }

    /** Bytes as they are, anything else as its text in UTF-8. */
    public static byte[] bytes(Object value) {
        return value instanceof byte[] bytes ? bytes : text(value).getBytes(UTF_8);
    }

    /** Bytes become Base64 strings. */
    public static byte[] json(@Nullable Object value) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (JsonGenerator out = JSON.createGenerator(bytes)) {
            write(value, out);
        } catch (IOException e) {
            throw Refusal.invalid("the value cannot be written as JSON: " + e.getMessage());
        }
        return bytes.toByteArray();
    }

    /** Roughly the bytes that the value takes. */
    public static int sizeBytes(@Nullable Object value) {
        if (value instanceof byte[] bytes) {
            return bytes.length;
        }
        if (value instanceof String || value instanceof Property.Untyped) {
            return ByteBufUtil.utf8Bytes(value.toString());
        }
        if (value instanceof Map<?, ?> map) {
            return sizeBytes(map.keySet()) + sizeBytes(map.values());
        }
        if (value instanceof Collection<?> items) {
            return items.stream().mapToInt(item -> 1 + sizeBytes(item)).sum();
        }
        return value == null ? 0 : Long.BYTES;
    }

    /** How deep lists and maps nest in the value; zero for any other. */
    public static int depth(@Nullable Object value) {
        Object items = value instanceof Map<?, ?> map ? map.values() : value;
        return items instanceof Collection<?> all
                ? 1 + all.stream().mapToInt(Values::depth).max().orElse(0)
                : 0;
    }

    private static void write(@Nullable Object value, JsonGenerator out) throws IOException {
        if (value instanceof Map<?, ?> map) {
            out.writeStartObject();
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                out.writeFieldName(String.valueOf(entry.getKey()));
                write(entry.getValue(), out);
            }
            out.writeEndObject();
        } else if (value instanceof List<?> list) {
            out.writeStartArray();
            for (Object item : list) {
                write(item, out);
            }
            out.writeEndArray();
        } else if (value == null || value instanceof Number || value instanceof Boolean || value instanceof byte[]) {
            out.writeObject(value);
        } else {
            out.writeString(value.toString());
        }
    }
}
