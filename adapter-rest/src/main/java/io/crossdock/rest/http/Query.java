package io.crossdock.rest.http;

import io.crossdock.api.Quantities;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.rest.codec.Fields;
import io.crossdock.rest.codec.Percent;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A request's query parameters. An unknown or repeated one is refused, so that a typing mistake changes nothing. */
public record Query(Map<String, String> values) {
    static final Query NONE = new Query(Map.of());

    private static final int DEFAULT_PAGE = 100;
    private static final int MAX_PAGE = 1_000;

    /** Without a list of those that are known, any is taken. */
    public static Query parse(@Nullable String raw, @Nullable List<String> known) {
        if (raw == null) {
            return NONE;
        }
        Map<String, String> values = new HashMap<>();
        for (String pair : raw.split("&", -1)) {
            // Every route takes the namespace, which was read at the login.
            if (pair.isEmpty() || pair.startsWith("namespace=")) {
                continue;
            }
            String[] parts = pair.replace('+', ' ').split("=", 2);
            String name = Percent.decodeText(parts[0], "the query");
            if (known != null && !known.contains(name)) {
                throw Refusal.invalid("unknown query parameter " + Text.quote(name) + "; this route takes "
                        + (known.isEmpty() ? "none" : String.join(", ", known)));
            }
            if (values.put(name, parts.length > 1 ? Percent.decodeText(parts[1], name) : "") != null) {
                throw Refusal.invalid("the query parameter " + name + " is given twice");
            }
        }
        return new Query(values);
    }

    public @Nullable String text(String name) {
        return values.get(name);
    }

    public String text(String name, String fallback) {
        return values.getOrDefault(name, fallback);
    }

    public long number(String name, long fallback, long min, long max) {
        String text = values.get(name);
        return text == null ? fallback : Fields.number(name, text, min, max);
    }

    public int limit() {
        return (int) number("limit", DEFAULT_PAGE, 1, MAX_PAGE);
    }

    public boolean flag(String name, boolean fallback) {
        String text = values.get(name);
        return text == null ? fallback : Fields.flag(name, text);
    }

    public long millis(String name, Duration fallback, Duration max) {
        String text = values.get(name);
        if (text == null) {
            return fallback.toMillis();
        }
        long millis = Fields.millis(name, text);
        if (millis > max.toMillis()) {
            throw Refusal.invalid(name + ": must be at most " + Quantities.duration(max));
        }
        return millis;
    }
}
