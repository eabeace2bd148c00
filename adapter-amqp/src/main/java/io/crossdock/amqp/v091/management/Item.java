package io.crossdock.amqp.v091.management;

import java.util.AbstractMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One object of an answer, built a field at a time. Each is a map, so that it can be sorted and cut to columns. */
final class Item extends AbstractMap<String, @Nullable Object> {
    private final Map<String, @Nullable Object> fields = new TreeMap<>();

    static Item of(String name, @Nullable Object value) {
        return new Item().and(name, value);
    }

    Item and(String name, @Nullable Object value) {
        fields.put(name, value);
        return this;
    }

    Item and(Map<String, ?> more) {
        fields.putAll(more);
        return this;
    }

    /** A count, with its rate beside it. */
    Item and(String name, long count, double perSecond) {
        return and(name, count).and(name + "_details", of("rate", Math.round(perSecond * 10) / 10.0));
    }

    Item only(String... names) {
        fields.keySet().retainAll(List.of(names));
        return this;
    }

    @Override
    public @Nullable Object get(Object name) {
        return fields.get(name);
    }

    @Override
    public Set<Map.Entry<String, @Nullable Object>> entrySet() {
        return fields.entrySet();
    }

    /** The value at a path such as {@code message_stats.publish}, or null. */
    static @Nullable Object at(@Nullable Object item, String path) {
        Object value = item;
        for (String name : path.split("\\.", -1)) {
            value = value instanceof Map<?, ?> fields ? fields.get(name) : null;
        }
        return value;
    }

    static double sum(List<Item> items, String path) {
        return items.stream()
                .mapToDouble(item -> at(item, path) instanceof Number number ? number.doubleValue() : 0)
                .sum();
    }
}
