package io.crossdock.api;

import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/** One declared setting of the broker, a queue or a log. {@link SettingGroup} makes them. */
public final class Setting<T> {
    /** How a value is written. */
    public enum Type {
        FLAG,
        NUMBER,
        SIZE,
        DURATION,
        TEXT,
        /** Text that is never shown. */
        SECRET,
        /** Texts, separated by commas. */
        LIST
    }

    private final String key;
    private final Type type;
    private final String help;
    private final Function<String, T> parser;
    private final Function<T, String> printer;
    private final T defaultValue;
    private List<String> choices = List.of();

    Setting(
            String key,
            Type type,
            T defaultValue,
            String help,
            Function<String, T> parser,
            Function<T, String> printer) {
        this.key = key;
        this.type = type;
        this.defaultValue = defaultValue;
        this.help = help;
        this.parser = parser;
        this.printer = printer;
    }

    public String key() {
        return key;
    }

    /** {@code limits.messageSize} is {@code CROSSDOCK_LIMITS_MESSAGE_SIZE}. */
    public String environmentVariable() {
        return "CROSSDOCK_" + key.replaceAll("([A-Z])", "_$1").replace('.', '_').toUpperCase(Locale.ROOT);
    }

    public Type type() {
        return type;
    }

    public String help() {
        return help;
    }

    /** The only values that it takes, as they are written. It is empty if there is no such list. */
    public List<String> choices() {
        return choices;
    }

    /** Call it before the setting is shared. */
    Setting<T> offering(List<String> values) {
        choices = values;
        return this;
    }

    public T defaultValue() {
        return defaultValue;
    }

    /** Throws a refusal that names the setting. */
    public T parse(String text) {
        try {
            return parser.apply(text);
        } catch (Refusal refusal) {
            throw Refusal.invalid(key + ": " + refusal.detail());
        }
    }

    public String print(T value) {
        return printer.apply(value);
    }
}
