package io.crossdock.api;

import org.jspecify.annotations.Nullable;

/**
 * A named value on a message. Names may repeat.
 *
 * <p>A value is null, or a Boolean, Byte, Short, Integer, Long, Float, Double, Character, String, {@link Untyped},
 * byte[], UUID, Instant or BigDecimal, or a List or a Map with String keys of such values.
 */
public record Property(String name, @Nullable Object value) {
    /** Text from a protocol without types. A selector compares it with a number as a number. */
    public record Untyped(String text) {
        @Override
        public String toString() {
            return text;
        }
    }

    public static Property untyped(String name, String text) {
        return new Property(name, new Untyped(text));
    }

    /** The value for a protocol without types. */
    public String text() {
        return Values.text(value);
    }
}
