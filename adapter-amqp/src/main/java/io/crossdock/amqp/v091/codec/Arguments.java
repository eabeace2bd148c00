package io.crossdock.amqp.v091.codec;

import io.crossdock.api.Text;
import io.crossdock.api.Values;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Reads the arguments of a method, and refuses those of the wrong type. */
public record Arguments(Map<String, @Nullable Object> values) {
    public @Nullable Long number(String name, long min, long max) {
        if (!values.containsKey(name)) {
            return null;
        }
        Long number = FieldTable.integer(values.get(name));
        if (number == null || number < min || number > max) {
            throw invalid(name, "an integer from " + min + " to " + max);
        }
        return number;
    }

    public @Nullable String text(String name) {
        Object value = values.get(name);
        if (value != null && !(value instanceof String)) {
            throw invalid(name, "a string");
        }
        return (String) value;
    }

    /** The first choice is the default. */
    public String choice(String name, String... choices) {
        String value = Objects.requireNonNullElse(text(name), choices[0]);
        if (!List.of(choices).contains(value)) {
            throw invalid(name, "one of " + String.join(", ", choices));
        }
        return value;
    }

    public boolean flag(String name) {
        Object value = values.get(name);
        if (value != null && !(value instanceof Boolean)) {
            throw invalid(name, "a boolean");
        }
        return value instanceof Boolean flag && flag;
    }

    public AmqpError invalid(String name, String wanted) {
        return ReplyCode.PRECONDITION_FAILED.error(
                "invalid arg '" + name + "': " + Text.quote(Values.text(values.get(name))) + " must be " + wanted);
    }
}
