package io.crossdock.stream.codec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.vertx.core.Handler;
import java.util.Map;
import java.util.function.BiConsumer;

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
}
