package io.crossdock.rest.codec;

import io.crossdock.api.Quantities;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.math.BigDecimal;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.DateTimeParseException;
import java.time.format.ResolverStyle;
import java.util.Base64;
import java.util.Collection;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads the values of JSON fields, headers and query parameters. A refusal names the field. */
public final class Fields {
    private static final Pattern WHOLE = Pattern.compile("-?\\d{1,19}(\\.0{1,9})?");
    /** ISO 8601 with an offset, and with the space for its T that RFC 3339 allows. */
    private static final DateTimeFormatter TIME = new DateTimeFormatterBuilder()
            .parseCaseInsensitive()
            .append(DateTimeFormatter.ISO_LOCAL_DATE)
            .appendPattern("['T'][ ]")
            .append(DateTimeFormatter.ISO_LOCAL_TIME)
            .appendPattern("[XXX][X]")
            .toFormatter(Locale.ROOT)
            .withResolverStyle(ResolverStyle.STRICT);

    private Fields() {}

    public static void refuseUnknown(Map<String, ?> given, Collection<String> known, Collection<String> ignored) {
        for (String name : given.keySet()) {
            if (!known.contains(name) && !ignored.contains(name)) {
                throw Refusal.invalid("unknown field " + Text.quote(name) + Settings.hint(name, known.stream())
                        + "; use " + String.join(", ", known));
            }
        }
    }

    /** Runs the reader, and prefixes the text of any refusal with {@code place}. */
    public static <T> T within(String place, Supplier<T> reader) {
        try {
            return reader.get();
        } catch (Refusal refusal) {
            throw refusal.within(place);
        }
    }

    public static String text(String name, @Nullable Object value) {
        if (value instanceof String text) {
            return text;
        }
        throw Refusal.invalid(name + ": must be a string");
    }

    public static @Nullable String optionalText(Map<String, ?> fields, String name) {
        Object value = fields.get(name);
        return value == null ? null : text(name, value);
    }

    public static long number(String name, Object value, long min, long max) {
        String text = Values.text(value);
        if (WHOLE.matcher(text).matches()) {
            BigDecimal number = new BigDecimal(text);
            if (number.compareTo(BigDecimal.valueOf(min)) >= 0 && number.compareTo(BigDecimal.valueOf(max)) <= 0) {
                return number.longValue();
            }
        }
        throw Refusal.invalid(name + ": " + Text.quote(text) + " must be a whole number from " + min + " to " + max);
    }

    public static boolean flag(String name, Object value) {
        String text = Values.text(value);
        if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
            throw Refusal.invalid(name + ": " + Text.quote(text) + " is neither true nor false");
        }
        return Boolean.parseBoolean(text);
    }

    public static long millis(String name, Object value) {
        return within(name, () -> Quantities.parseDuration(Values.text(value))).toMillis();
    }

    static long epochMillis(String name, Object value) {
        String text = Values.text(value);
        try {
            return OffsetDateTime.parse(text, TIME).toInstant().toEpochMilli();
        } catch (DateTimeParseException | ArithmeticException e) {
            throw Refusal.invalid(name + ": " + Text.quote(text) + " must be a time such as 2030-01-31T12:00:00Z");
        }
    }

    public static byte[] base64(String name, Object value) {
        try {
            return Base64.getDecoder().decode(text(name, value));
        } catch (IllegalArgumentException e) {
            throw Refusal.invalid(name + ": must be Base64");
        }
    }
}
