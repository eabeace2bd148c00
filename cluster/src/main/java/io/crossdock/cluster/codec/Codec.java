package io.crossdock.cluster.codec;

import static java.util.Objects.requireNonNull;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes and reads the values of one table, on any thread. What it reads shares no bytes with the buffer. */
public record Codec(Types types, MessageCodec messages) {
    /** For values without messages. */
    public static Codec of(Types types) {
        return new Codec(types, new MessageCodec(List.of()));
    }

    public void write(ByteBuf out, @Nullable Object value) {
        new Encoder(types, out).put(value);
    }

    /** Throws some runtime exception if the bytes are not such a value. */
    public <T> T read(ByteBuf in, Class<T> type) {
        return type.cast(requireNonNull(new Decoder(this, in).next()));
    }

    /** For a layout that is written by hand. */
    public Encoder encoder(ByteBuf out) {
        return new Encoder(types, out);
    }

    public Decoder decoder(ByteBuf in) {
        return new Decoder(this, in);
    }

    public byte[] encode(Object value) {
        return Binary.encode(out -> write(out, value));
    }

    public <T> T decode(byte[] bytes, Class<T> type) {
        return read(Unpooled.wrappedBuffer(bytes), type);
    }
}
