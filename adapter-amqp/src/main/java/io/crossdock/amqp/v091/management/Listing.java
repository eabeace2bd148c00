package io.crossdock.amqp.v091.management;

import io.crossdock.api.Refusal;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Values;
import io.crossdock.api.admin.NameExpression;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Filters, sorts, pages and cuts an answer, as its query asks. */
record Listing(Map<String, String> query) {
    private static final int MAX_PAGE_SIZE = 500;

    Object shape(Object document) {
        if (!(document instanceof List<?> all)) {
            return columns(document);
        }
        List<?> matching = all.stream()
                .filter(item -> keeps(Values.text(Item.at(item, "name"))))
                .sorted(order())
                .toList();
        if (!query.containsKey("page")) {
            return matching.stream().map(this::columns).toList();
        }
        int page = number("page", 1, Integer.MAX_VALUE);
        int size = number("page_size", 100, MAX_PAGE_SIZE);
        int pages = (matching.size() + size - 1) / size;
        if (page > Math.max(1, pages)) {
            throw Refusal.invalid("page_out_of_range");
        }
        List<?> items = matching.stream()
                .skip((page - 1L) * size)
                .limit(size)
                .map(this::columns)
                .toList();
        return Item.of("items", items)
                .and("item_count", items.size())
                .and("filtered_count", matching.size())
                .and("total_count", all.size())
                .and("page", page)
                .and("page_count", pages)
                .and("page_size", size);
    }

    /** As in RabbitMQ, a name filters only pages, and case does not count. */
    boolean keeps(String name) {
        String wanted = query.containsKey("page") ? query.getOrDefault("name", "") : "";
        return wanted.isEmpty()
                || NameExpression.of("(?i)"
                                + ("true".equals(query.get("use_regex")) ? wanted : NameExpression.quote(wanted)))
                        .finds(name);
    }

    private int number(String name, int usual, int max) {
        return new SettingGroup()
                .integer(name, usual, 1, max, "")
                .parse(query.getOrDefault(name, String.valueOf(usual)));
    }

    private Comparator<Object> order() {
        Comparator<Object> order = Comparator.comparingInt(unused -> 0);
        for (String path : Stream.concat(Stream.ofNullable(query.get("sort")), Stream.of("vhost", "name"))
                .toList()) {
            order = order.thenComparingDouble(
                            item -> Item.at(item, path) instanceof Number number ? number.doubleValue() : 0)
                    .thenComparing(item -> Values.text(Item.at(item, path)));
        }
        return "true".equals(query.get("sort_reverse")) ? order.reversed() : order;
    }

    private Object columns(Object item) {
        String columns = query.get("columns");
        return columns == null ? item : cut(item, List.of(columns.split(",", -1)));
    }

    private static Object cut(Object value, List<String> paths) {
        if (value instanceof List<?> items) {
            return items.stream().map(item -> cut(item, paths)).toList();
        }
        if (!(value instanceof Map<?, ?> fields)) {
            return value;
        }
        Item kept = new Item();
        fields.forEach((name, field) -> {
            String start = name + ".";
            List<String> below = paths.stream()
                    .filter(path -> path.startsWith(start))
                    .map(path -> path.substring(start.length()))
                    .toList();
            if (paths.contains(name.toString())) {
                kept.and(name.toString(), field);
            } else if (field != null && !below.isEmpty()) {
                kept.and(name.toString(), cut(field, below));
            }
        });
        return kept;
    }
}
