package io.crossdock.api;

/** Which way messages pass between a log and its home topic, which is its name with dots as levels. */
public enum HomeTopic {
    /** Both ways, except for logs that stream processors keep for themselves. */
    AUTO,
    BOTH,
    /** The log captures what is published on the topic. */
    IN,
    /** What is appended to the log by name is published on the topic. */
    OUT,
    OFF;

    public static Topic of(String log) {
        return Topic.of(log.replace('.', '/'));
    }

    public static boolean captures(LogSpec log) {
        return isOn(log, IN);
    }

    public static boolean publishes(LogSpec log) {
        return isOn(log, OUT);
    }

    private static boolean isOn(LogSpec log, HomeTopic way) {
        HomeTopic chosen = log.settings().get(LogSettings.HOME_TOPIC);
        if (chosen != AUTO) {
            return chosen == BOTH || chosen == way;
        }
        String name = log.name();
        return !log.settings().get(LogSettings.COMPACTED)
                && !name.startsWith("__")
                && !name.endsWith("-changelog")
                && !name.endsWith("-repartition");
    }
}
