package io.crossdock.cluster.codec;

import io.crossdock.api.Message;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.core.engine.codec.Binary;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads what an {@link Encoder} wrote. While it reads a record, the buffer ends where the record does. */
public final class Decoder {
    private static final int MAX_DEPTH = 64;

    private final Codec codec;
    private final ByteBuf in;
    private int depth;

    Decoder(Codec codec, ByteBuf in) {
        this.codec = codec;
        this.in = in;
    }

    public long number() {
        return Binary.readSigned(in);
    }

    public int integer() {
        return Math.toIntExact(number());
    }

    /** Reads how many items follow. Each takes a byte at least, so a false count cannot use up the memory. */
    public int count() {
        int count = integer();
        if (count < 0 || count > in.readableBytes()) {
            throw new IllegalArgumentException("there is no room for " + count + " items");
        }
        return count;
    }

    public boolean flag() {
        return in.readBoolean();
    }

    public String text() {
        return Binary.readText(in);
    }

    public Message message() {
        return codec.messages().read(in);
    }

    public long[] numbers() {
        long[] numbers = new long[count()];
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = number();
        }
        return numbers;
    }

    /** The next field. The constructor that takes it checks its class, and says whether it may be null. */
    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals", "NullAway"})
    public <T> T get() {
        return (T) next();
    }

    /** The next field, or the given value if the writer's release did not have that field yet. */
    public <T> T getOr(T absent) {
        return in.isReadable() ? get() : absent;
    }

    @Nullable
    Object next() {
        if (++depth > MAX_DEPTH) {
            throw new IllegalArgumentException("values nest too deep");
        }
        int tag = Binary.readInt(in);
        Object value = tag >= Types.FIRST_ID ? row(codec.types().of(tag)) : builtIn(tag);
        depth--;
        return value;
    }

    private Object row(Types.Row<?> row) {
        int length = in.readInt();
        if (length < 0 || length > in.readableBytes()) {
            throw new IllegalArgumentException("a " + row.type().getSimpleName() + " is cut short");
        }
        int outerEnd = in.writerIndex();
        int end = in.readerIndex() + length;
        in.writerIndex(end);
        Object value = row.reader().apply(this);
        in.setIndex(end, outerEnd);
        return value;
    }

    private @Nullable Object builtIn(int tag) {
        return switch (tag) {
            case Tag.NULL -> null;
            case Tag.FALSE, Tag.TRUE -> tag == Tag.TRUE;
            case Tag.SHORT -> (short) number();
            case Tag.INT -> integer();
            case Tag.LONG -> number();
            case Tag.DOUBLE -> in.readDouble();
            case Tag.TEXT -> text();
            case Tag.BYTES -> Binary.readBytes(in);
            case Tag.BUFFER -> ByteBuffer.wrap(Binary.take(in, count()));
            case Tag.LONGS -> numbers();
            case Tag.LIST -> fill(new ArrayList<>());
            case Tag.SET -> fill(new LinkedHashSet<>());
            case Tag.MAP -> map();
            case Tag.OPTIONAL -> Optional.ofNullable(next());
            case Tag.MESSAGE -> message();
            case Tag.TOPIC -> Topic.ofUtf8(Binary.readBytes(in));
            case Tag.REFUSAL -> new Refusal(Reason.valueOf(text()), text());
            default -> throw new IllegalArgumentException("unknown tag " + tag);
        };
    }

    private Object fill(Collection<@Nullable Object> items) {
        for (int left = count(); left > 0; left--) {
            items.add(next());
        }
        return items;
    }

    private Object map() {
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        for (int left = count(); left > 0; left--) {
            map.put(next(), next());
        }
        return map;
    }
}
