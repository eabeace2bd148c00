package io.crossdock.api;

/** The settings that every listener has, under its name. */
public record ListenerSettings(String name, Setting<Boolean> enabled, Setting<String> bind, Setting<Integer> port) {
    public static ListenerSettings declare(SettingGroup group, String name, int defaultPort) {
        return new ListenerSettings(
                name,
                group.flag(name + ".enabled", true, "Whether the " + name + " listener runs."),
                group.text(name + ".bind", "", "Its address, if not the broker's."),
                group.integer(
                        name + ".port", defaultPort, 0, 65_535, "Its port, before the offset; 0 takes a free one."));
    }
}
