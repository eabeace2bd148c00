package io.crossdock.stream.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.vertx.core.Handler;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads and writes the length-prefixed fields of the adapter's stored values. */
public final class Stored {
    private Stored() {}

    public static byte[] encode(Handler<ByteBuf> writer) {
        ByteBuf out = Unpooled.buffer();
        writer.handle(out);
        return ByteBufUtil.getBytes(out);
    }

    public static void write(ByteBuf out, byte[] bytes) {
        out.writeInt(bytes.length).writeBytes(bytes);
    }

    public static void write(ByteBuf out, String text) {
        write(out, text.getBytes(UTF_8));
    }

    public static byte[] bytes(ByteBuf in) {
        return ByteBufUtil.getBytes(in.readSlice(in.readInt()));
    }

    public static String text(ByteBuf in) {
        return new String(bytes(in), UTF_8);
    }

    /** Calls the reader with the rest of each name that has this prefix. */
    public static <T> void each(Map<String, T> stored, String prefix, BiConsumer<String, T> reader) {
        stored.forEach((name, value) -> {
            if (name.startsWith(prefix)) {
                reader.accept(name.substring(prefix.length()), value);
            }
        });
    }

    public static void writeOptional(ByteBuf out, @Nullable String text) {
        write(out.writeBoolean(text != null), text == null ? "" : text);
    }

    public static @Nullable String optionalText(ByteBuf in) {
        boolean present = in.readBoolean();
        String text = text(in);
        return present ? text : null;
    }

    public static <T> void writeAll(ByteBuf out, Collection<T> items, Handler<T> writer) {
        out.writeInt(items.size());
        items.forEach(writer::handle);
    }

    public static <T> List<T> list(ByteBuf in, Supplier<T> reader) {
        List<T> items = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            items.add(reader.get());
        }
        return items;
    }

    public static void writePairs(ByteBuf out, Map<String, String> pairs) {
        writeAll(out, pairs.entrySet(), pair -> {
            write(out, pair.getKey());
            write(out, pair.getValue());
        });
    }

    public static Map<String, String> pairs(ByteBuf in) {
        Map<String, String> pairs = new TreeMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            pairs.put(text(in), text(in));
        }
        return pairs;
    }
}
