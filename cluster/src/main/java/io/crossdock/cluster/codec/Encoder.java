package io.crossdock.cluster.codec;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Topic;
import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.codec.MessageCodec;
import io.netty.buffer.ByteBuf;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Writes values to one buffer. {@link #put} tags each; the other methods are for layouts that are written by hand. */
public final class Encoder {
    private final Types types;
    private final ByteBuf out;

    Encoder(Types types, ByteBuf out) {
        this.types = types;
        this.out = out;
    }

    public Encoder number(long number) {
        Binary.writeSigned(out, number);
        return this;
    }

    public Encoder flag(boolean flag) {
        out.writeBoolean(flag);
        return this;
    }

    public Encoder text(String text) {
        Binary.writeText(out, text);
        return this;
    }

    public Encoder message(Message message) {
        MessageCodec.write(out, message);
        return this;
    }

    public Encoder numbers(long[] numbers) {
        number(numbers.length);
        for (long number : numbers) {
            number(number);
        }
        return this;
    }

    public Encoder put(@Nullable Object value) {
        if (value == null) {
            tag(Tag.NULL);
        } else if (value instanceof Record) {
            putRow(value.getClass(), value);
        } else if (value instanceof Long number) {
            tag(Tag.LONG).number(number);
        } else if (value instanceof Integer number) {
            tag(Tag.INT).number(number);
        } else if (value instanceof Boolean flag) {
            tag(flag ? Tag.TRUE : Tag.FALSE);
        } else if (value instanceof String text) {
            tag(Tag.TEXT).text(text);
        } else if (value instanceof Message message) {
            tag(Tag.MESSAGE).message(message);
        } else if (value instanceof Enum<?> constant) {
            putRow(constant.getDeclaringClass(), constant);
        } else if (value instanceof Collection<?> items) {
            tag(value instanceof Set ? Tag.SET : Tag.LIST).number(items.size());
            items.forEach(this::put);
        } else {
            putRare(value);
        }
        return this;
    }

    private void putRare(Object value) {
        if (value instanceof long[] numbers) {
            tag(Tag.LONGS).numbers(numbers);
        } else if (value instanceof byte[] bytes) {
            Binary.writeBytes(tag(Tag.BYTES).out, bytes);
        } else if (value instanceof ByteBuffer bytes) {
            tag(Tag.BUFFER).number(bytes.remaining()).out.writeBytes(bytes.duplicate());
        } else if (value instanceof Short number) {
            tag(Tag.SHORT).number(number);
        } else if (value instanceof Double number) {
            tag(Tag.DOUBLE).out.writeDouble(number);
        } else if (value instanceof Map<?, ?> map) {
            tag(Tag.MAP).number(map.size());
            map.forEach((key, item) -> put(key).put(item));
        } else if (value instanceof Optional<?> optional) {
            tag(Tag.OPTIONAL).put(optional.orElse(null));
        } else if (value instanceof Topic topic) {
            Binary.writeBytes(tag(Tag.TOPIC).out, topic.utf8());
        } else if (value instanceof Refusal refusal) {
            tag(Tag.REFUSAL).text(refusal.reason().name()).text(refusal.detail());
        } else {
            putRow(value.getClass(), value);
        }
    }

    private void putRow(Class<?> type, Object value) {
        Types.Row<?> row = types.of(type);
        if (row == null) {
            throw new IllegalArgumentException(type + " cannot travel between nodes");
        }
        putRow(row, value);
    }

    private <R> void putRow(Types.Row<R> row, Object value) {
        int start = tag(row.id()).out.writeInt(0).writerIndex();
        row.writer().accept(this, row.type().cast(value));
        out.setInt(start - Integer.BYTES, out.writerIndex() - start);
    }

    private Encoder tag(int tag) {
        Binary.writeNumber(out, tag);
        return this;
    }
}
