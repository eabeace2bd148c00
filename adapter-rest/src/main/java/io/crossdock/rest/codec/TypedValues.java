package io.crossdock.rest.codec;

import io.crossdock.api.Property;
import io.crossdock.api.Refusal;
import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Property values and ids in the JSON form. A value is always plain JSON. Its type is named beside it if the JSON alone
 * would be read back as another type.
 */
final class TypedValues {
    /** The type of a property that a message has several times. Its value is an array of strings. */
    static final String REPEATED = "repeated";

    private static final Map<Class<?>, String> NAMES = Map.of(
            Byte.class, "byte",
            Short.class, "short",
            Long.class, "long",
            Float.class, "float",
            Character.class, "char",
            Property.Untyped.class, "untyped",
            byte[].class, "bytes",
            UUID.class, "uuid",
            Instant.class, "timestamp",
            BigDecimal.class, "decimal");

    private TypedValues() {}

    static @Nullable String typeOf(@Nullable Object value) {
        if (value instanceof Double number && !Double.isFinite(number)) {
            return "double";
        }
        return value == null ? null : NAMES.get(value.getClass());
    }

    static @Nullable Object read(String name, @Nullable Object json, @Nullable String type) {
        if (json == null || type == null) {
            return natural(json);
        }
        try {
            return switch (type) {
                case "string" -> Fields.text(name, json);
                case "untyped" -> new Property.Untyped(Fields.text(name, json));
                case "boolean" -> Fields.flag(name, json);
                case "byte" -> (byte) Fields.number(name, json, Byte.MIN_VALUE, Byte.MAX_VALUE);
                case "short" -> (short) Fields.number(name, json, Short.MIN_VALUE, Short.MAX_VALUE);
                case "int" -> (int) Fields.number(name, json, Integer.MIN_VALUE, Integer.MAX_VALUE);
                case "long" -> Fields.number(name, json, Long.MIN_VALUE, Long.MAX_VALUE);
                case "float" -> Float.valueOf(digits(json));
                case "double" -> Double.valueOf(digits(json));
                case "decimal" -> new BigDecimal(digits(json));
                case "char" -> character(Fields.text(name, json));
                case "bytes" -> Fields.base64(name, json);
                case "uuid" -> UUID.fromString(Fields.text(name, json));
                case "timestamp" -> Instant.ofEpochMilli(Fields.epochMillis(name, json));
                default ->
                    throw Refusal.invalid(
                            name + ": unknown type " + Text.quote(type) + "; use string, untyped, boolean,"
                                    + " byte, short, int, long, float, double, decimal, char, bytes, uuid or timestamp");
            };
        } catch (IllegalArgumentException e) {
            throw Refusal.invalid(name + ": " + Text.quote(Values.text(json)) + " is not a " + type);
        }
    }

    /** Limits a number's length, since parsing a decimal takes quadratic time. */
    private static String digits(Object json) {
        String text = Values.text(json);
        if (text.length() > 1_000) {
            throw new NumberFormatException();
        }
        return text;
    }

    private static Character character(String text) {
        if (text.length() != 1) {
            throw new IllegalArgumentException();
        }
        return text.charAt(0);
    }

    private static @Nullable Object natural(@Nullable Object json) {
        if (json instanceof Map<?, ?> map) {
            Map<Object, @Nullable Object> converted = new LinkedHashMap<>();
            map.forEach((name, value) -> converted.put(name, natural(value)));
            return converted;
        }
        if (json instanceof List<?> list) {
            return list.stream().map(TypedValues::natural).toList();
        }
        if (json instanceof BigDecimal number && Double.isFinite(number.doubleValue())) {
            return number.doubleValue();
        }
        return json instanceof BigInteger number ? new BigDecimal(number) : json;
    }
}
