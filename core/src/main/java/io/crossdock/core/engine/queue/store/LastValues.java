package io.crossdock.core.engine.queue.store;

import io.crossdock.core.engine.codec.Binary;
import io.crossdock.core.engine.journal.Extent;
import io.netty.buffer.ByteBuf;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The current message for each key of a last-value queue. */
public final class LastValues {
    public record Value(String key, long id, Extent record) {}

    private final Map<String, Value> byKey = new HashMap<>();
    private final Map<Long, Value> byId = new HashMap<>();

    public @Nullable Value get(String key) {
        return byKey.get(key);
    }

    @Nullable
    String keyOf(long id) {
        Value value = byId.get(id);
        return value == null ? null : value.key();
    }

    int size() {
        return byKey.size();
    }

    void add(Value value) {
        byKey.put(value.key(), value);
        byId.put(value.id(), value);
    }

    void removed(long id) {
        Value value = byId.isEmpty() ? null : byId.remove(id);
        if (value != null) {
            byKey.remove(value.key());
        }
    }

    void write(ByteBuf out) {
        Binary.writeAll(out, byKey.values(), value -> {
            Binary.writeText(out, value.key());
            Binary.writeNumber(out, value.id());
            value.record().write(out);
        });
    }

    void read(ByteBuf in) {
        Binary.repeat(in, () -> add(new Value(Binary.readText(in), Binary.readNumber(in), Extent.read(in))));
    }
}
