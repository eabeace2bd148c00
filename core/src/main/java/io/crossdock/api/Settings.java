package io.crossdock.api;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The values that were given for some settings, as text by key. Reading one parses it, so keep it off hot paths.
 */
public record Settings(Map<String, String> values) {
    public static final Settings NONE = new Settings(Map.of());

    public Settings {
        values = Collections.unmodifiableMap(new TreeMap<>(values));
    }

    /** Checks each key and value, and throws a refusal that names the first mistake and the nearest known key. */
    public static Settings parse(Map<String, String> given, List<Setting<?>> known) {
        Settings settings = NONE;
        for (Map.Entry<String, String> entry : given.entrySet()) {
            settings = settings.withText(find(entry.getKey(), known), entry.getValue());
        }
        return settings;
    }

    public <T> T get(Setting<T> setting) {
        String text = values.get(setting.key());
        return text == null ? setting.defaultValue() : setting.parse(text);
    }

    /** The value or the default, as it is written. */
    public <T> String print(Setting<T> setting) {
        return setting.print(get(setting));
    }

    public boolean has(Setting<?> setting) {
        return values.containsKey(setting.key());
    }

    public <T> Settings with(Setting<T> setting, T value) {
        return new Settings(Map.of(setting.key(), setting.print(value))).over(this);
    }

    /** These values, and those of {@code base} for the rest. */
    public Settings over(Settings base) {
        Map<String, String> merged = new HashMap<>(base.values);
        merged.putAll(values);
        return new Settings(merged);
    }

    /** Prints only the keys, since a value may be a secret. */
    @Override
    public String toString() {
        return "Settings" + values.keySet();
    }

    private <T> Settings withText(Setting<T> setting, String text) {
        return with(setting, setting.parse(text));
    }

    private static Setting<?> find(String key, List<Setting<?>> known) {
        for (Setting<?> setting : known) {
            if (setting.key().equals(key)) {
                return setting;
            }
        }
        throw Refusal.invalid(
                "unknown setting " + Text.quote(key) + hint(key, known.stream().map(Setting::key)));
    }

    /** The end of a refusal, which names the nearest of the known keys. */
    public static String hint(String key, Stream<String> known) {
        String shortened = key.substring(0, Math.min(key.length(), 100));
        return known.min(Comparator.comparingInt(candidate -> editDistance(shortened, candidate)))
                .map(nearest -> "; the nearest is " + nearest)
                .orElse("");
    }

    private static int editDistance(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 0; i < from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 0; j < to.length(); j++) {
                int replace = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
                diagonal = row[j + 1];
                row[j + 1] = Math.min(replace, Math.min(row[j], row[j + 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
