package io.crossdock.api;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Declares settings, and remembers them in order. Fill it from one class initializer. */
public final class SettingGroup {
    private final List<Setting<?>> all = new ArrayList<>();

    public List<Setting<?>> all() {
        return List.copyOf(all);
    }

    public Setting<Boolean> flag(String key, boolean value, String help) {
        return add(new Setting<>(key, Setting.Type.FLAG, value, help, SettingGroup::parseFlag, String::valueOf));
    }

    public Setting<Integer> integer(String key, int value, int min, int max, String help) {
        return add(new Setting<>(
                key, Setting.Type.NUMBER, value, help, text -> (int) parseNumber(text, min, max), String::valueOf));
    }

    public Setting<Long> count(String key, long value, String help) {
        return add(new Setting<>(
                key, Setting.Type.NUMBER, value, help, text -> parseNumber(text, 0, Long.MAX_VALUE), String::valueOf));
    }

    public Setting<Long> size(String key, String value, String help) {
        return add(new Setting<>(
                key, Setting.Type.SIZE, Quantities.parseSize(value), help, Quantities::parseSize, Quantities::size));
    }

    public Setting<Duration> duration(String key, String value, String help) {
        Duration parsed = Quantities.parseDuration(value);
        return add(new Setting<>(
                key, Setting.Type.DURATION, parsed, help, Quantities::parseDuration, Quantities::duration));
    }

    public Setting<String> text(String key, String value, String help) {
        return add(new Setting<>(key, Setting.Type.TEXT, value, help, text -> text, text -> text));
    }

    public Setting<String> secret(String key, String help) {
        return add(new Setting<>(key, Setting.Type.SECRET, "", help, text -> text, text -> text));
    }

    public Setting<List<String>> list(String key, String help) {
        Function<String, List<String>> parser = text -> Arrays.stream(text.split(",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
        return add(new Setting<>(key, Setting.Type.LIST, List.of(), help, parser, items -> String.join(",", items)));
    }

    /** {@code DROP_OLDEST} is written {@code drop-oldest}. */
    public <E extends Enum<E>> Setting<E> choice(String key, E value, String help) {
        Function<E, String> printer =
                choice -> choice.name().toLowerCase(Locale.ROOT).replace('_', '-');
        List<E> choices = List.of(value.getDeclaringClass().getEnumConstants());
        Function<String, E> parser = text -> choices.stream()
                .filter(choice -> printer.apply(choice).equals(text))
                .findFirst()
                .orElseThrow(() -> Refusal.invalid(Text.quote(text) + " must be one of "
                        + choices.stream().map(printer).collect(Collectors.joining(", "))));
        return add(new Setting<>(key, Setting.Type.TEXT, value, help, parser, printer)
                .offering(choices.stream().map(printer).toList()));
    }

    private <T> Setting<T> add(Setting<T> setting) {
        all.add(setting);
        return setting;
    }

    private static boolean parseFlag(String text) {
        if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
            throw Refusal.invalid(Text.quote(text) + " must be true or false");
        }
        return Boolean.parseBoolean(text);
    }

    private static long parseNumber(String text, long min, long max) {
        long value = text.matches("-?\\d{1,18}") ? Long.parseLong(text) : Long.MIN_VALUE;
        if (value < min || value > max) {
            String range = max == Long.MAX_VALUE ? " up" : " to " + max;
            throw Refusal.invalid(Text.quote(text) + " must be a whole number from " + min + range);
        }
        return value;
    }
}
