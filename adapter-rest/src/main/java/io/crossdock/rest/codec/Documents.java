package io.crossdock.rest.codec;

import java.lang.reflect.RecordComponent;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Turns the records of {@link Insight} into JSON. A null field is left out, an enum constant is written like {@code
 * no-credit}, and a time such as {@code lastAtMillis} becomes {@code lastAt} in ISO form.
 */
public final class Documents {
    private static final Pattern MOMENT = Pattern.compile("(at|\\w+At)(Millis|Micros)");

    private Documents() {}

    public static Map<String, Object> of(Record record) {
        Map<String, Object> fields = new LinkedHashMap<>();
        for (RecordComponent component : record.getClass().getRecordComponents()) {
            Object value = read(component, record);
            Matcher moment = MOMENT.matcher(component.getName());
            if (value instanceof Long time && moment.matches()) {
                ChronoUnit unit = moment.group(2).equals("Millis") ? ChronoUnit.MILLIS : ChronoUnit.MICROS;
                fields.put(moment.group(1), Instant.EPOCH.plus(time, unit).toString());
            } else if (value != null) {
                fields.put(component.getName(), write(value));
            }
        }
        return fields;
    }

    public static Object write(Object value) {
        if (value instanceof Record record) {
            return of(record);
        }
        if (value instanceof List<?> items) {
            return items.stream().map(Documents::write).toList();
        }
        return value instanceof Enum<?> constant
                ? constant.name().toLowerCase(Locale.ROOT).replace('_', '-')
                : value;
    }

    private static @Nullable Object read(RecordComponent component, Record record) {
        try {
            return component.getAccessor().invoke(record);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
