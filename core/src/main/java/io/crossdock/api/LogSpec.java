package io.crossdock.api;

import java.util.List;

/**
 * A log's definition.
 *
 * @param settings values of {@link LogSettings}; the others come from the defaults
 */
public record LogSpec(String name, Settings settings, List<Subscription> subscriptions) {
    public LogSpec {
        subscriptions = List.copyOf(subscriptions);
    }

    public static LogSpec named(String name) {
        return new LogSpec(name, Settings.NONE, List.of());
    }

    public <T> LogSpec with(Setting<T> setting, T value) {
        return new LogSpec(name, settings.with(setting, value), subscriptions);
    }

    public LogSpec withSettings(Settings value) {
        return new LogSpec(name, value, subscriptions);
    }

    public LogSpec withSubscriptions(List<Subscription> value) {
        return new LogSpec(name, settings, value);
    }

    public boolean isStream() {
        return settings.get(LogSettings.STREAM);
    }

    public int partitions() {
        return settings.get(LogSettings.PARTITIONS);
    }

    public boolean isMirror() {
        return settings.get(LogSettings.MIRROR) == LogSettings.Mirror.ON;
    }
}
