package io.crossdock.cluster.codec;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A table of the records and enums that may travel, each under an id that never changes. Nothing else is ever built
 * from another node's bytes. It is filled once, and then any thread may read it.
 *
 * <p>A record may gain fields at its end. An older reader skips them, and a newer one reads them with
 * {@link Decoder#getOr}. A new type may be sent only once the receiver's version of the link knows it.
 */
public final class Types {
    /** Lower ids are the tags of {@link Tag}. */
    static final int FIRST_ID = 20;

    /** Reads one field of a record. */
    @FunctionalInterface
    public interface Field<R> {
        @Nullable
        Object of(R record);
    }

    record Row<R>(int id, Class<R> type, Function<Decoder, R> reader, BiConsumer<Encoder, R> writer) {}

    private final Map<Class<?>, Row<?>> byType = new HashMap<>();
    private final Map<Integer, Row<?>> byId = new HashMap<>();

    /** Adds a record, given its constructor and then its accessors in the same order. */
    @SafeVarargs
    public final <R extends Record> Types add(int id, Class<R> type, Function<Decoder, R> reader, Field<R>... fields) {
        return addRow(id, type, reader, (out, record) -> {
            for (Field<R> field : fields) {
                out.put(field.of(record));
            }
        });
    }

    /** Adds an enum. Its constants travel by name. */
    public <E extends Enum<E>> Types addEnum(int id, Class<E> type, Function<String, E> valueOf) {
        return addRow(id, type, in -> valueOf.apply(in.text()), (out, constant) -> out.text(constant.name()));
    }

    private <R> Types addRow(int id, Class<R> type, Function<Decoder, R> reader, BiConsumer<Encoder, R> writer) {
        Row<R> row = new Row<>(id, type, reader, writer);
        if (id < FIRST_ID || byId.put(id, row) != null || byType.put(type, row) != null) {
            throw new IllegalArgumentException(type + " is listed twice, or its id " + id + " is taken");
        }
        return this;
    }

    /** Every type, by its id. */
    public Map<Integer, Class<?>> all() {
        Map<Integer, Class<?>> all = new TreeMap<>();
        byId.forEach((id, row) -> all.put(id, row.type()));
        return Collections.unmodifiableMap(all);
    }

    @Nullable
    Row<?> of(Class<?> type) {
        return byType.get(type);
    }

    Row<?> of(int id) {
        Row<?> row = byId.get(id);
        if (row == null) {
            throw new IllegalArgumentException("the other node sent the type " + id + ", which this one does not know");
        }
        return row;
    }
}
