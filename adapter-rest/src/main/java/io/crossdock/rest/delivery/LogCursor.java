package io.crossdock.rest.delivery;

import io.crossdock.api.LogQuery;
import io.crossdock.api.LogStart;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.rest.http.Call;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A reader's position in a log: the next offset of each partition, written as {@code 0:17,2:5}. A partition that is not
 * named starts at its beginning, which is right for one that was added later.
 */
public final class LogCursor {
    private static final Pattern PLACE = Pattern.compile("(\\d{1,4}):(\\d{1,18})");

    private final LogQuery query;
    private final NavigableMap<Integer, Long> offsets = new TreeMap<>();

    private LogCursor(LogQuery query, List<Long> located) {
        this.query = query;
        if (query.partition() >= located.size()) {
            throw Refusal.notFound(
                    "the log has no partition " + query.partition() + "; its last is " + (located.size() - 1));
        }
        for (int partition = 0; partition < located.size(); partition++) {
            if (query.partition() < 0 || query.partition() == partition) {
                offsets.put(partition, located.get(partition));
            }
        }
    }

    /**
     * Finds where a request starts.
     *
     * @param resumed overrides the request's own start, since a browser reconnects with the same URL
     */
    static Future<LogCursor> locate(Call call, String defaultFrom, @Nullable String resumed) {
        Map<String, String> options = new HashMap<>(call.query().values());
        options.remove("limit");
        String cursor = options.remove("cursor");
        if (cursor != null && options.containsKey("from")) {
            throw Refusal.invalid("give from or cursor, not both");
        }
        options.remove("to");
        LogQuery query = query(call, options, defaultFrom);
        String place = resumed == null || resumed.isEmpty() ? cursor : resumed;
        return call.session()
                .logs()
                .locate(query.log(), place == null ? query.from() : parse(place))
                .map(located -> new LogCursor(query, located));
    }

    public static LogQuery query(Call call, Map<String, String> given, String defaultFrom) {
        Map<String, String> options = new HashMap<>(given);
        // A query reads + as a space, but people type it in a time zone and as a wildcard.
        options.put("from", options.getOrDefault("from", defaultFrom).replaceFirst(" (?=\\d\\d:\\d\\d$)", "+"));
        options.computeIfPresent("topic", (name, filter) -> filter.replaceAll("(?<![^/]) (?![^/])", "+"));
        return LogQuery.parse(call.path("name"), options, call.nowMillis());
    }

    public static LogStart parse(String text) {
        NavigableMap<Integer, Long> offsets = new TreeMap<>();
        for (String place : text.split(",", -1)) {
            Matcher matcher = PLACE.matcher(place);
            if (!matcher.matches()) {
                throw Refusal.invalid(
                        "the cursor " + Text.quote(text) + " must be pairs of partition and offset, as in 0:17,1:5");
            }
            offsets.put(Integer.valueOf(matcher.group(1)), Long.valueOf(matcher.group(2)));
        }
        return start(offsets);
    }

    private static LogStart start(NavigableMap<Integer, Long> offsets) {
        return new LogStart.Offsets(IntStream.rangeClosed(0, offsets.lastKey())
                .mapToObj(partition -> offsets.getOrDefault(partition, 0L))
                .toList());
    }

    Set<Integer> partitions() {
        return offsets.keySet();
    }

    void advance(int partition, long nextOffset) {
        offsets.merge(partition, nextOffset, Math::max);
    }

    /** The query for everything from this position on. */
    LogQuery rest() {
        return query.withFrom(start(offsets));
    }

    LogQuery restOf(int partition) {
        LogStart from = new LogStart.Offset(offsets.getOrDefault(partition, 0L));
        return query.withFrom(from).withPartition(partition);
    }

    @Override
    public String toString() {
        StringBuilder text = new StringBuilder();
        offsets.forEach((partition, offset) -> {
            if (offset > 0) {
                text.append(text.isEmpty() ? "" : ",")
                        .append(partition)
                        .append(':')
                        .append(offset);
            }
        });
        return text.isEmpty() ? "0:0" : text.toString();
    }
}
