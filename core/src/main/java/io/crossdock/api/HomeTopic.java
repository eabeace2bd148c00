package io.crossdock.api;

/** Which way messages pass between a log and its home topic, which is its name with dots as levels. */
public enum HomeTopic {
    /**
     * Both ways, except for streams and the logs that stream processors keep for themselves, and only for users who have the same right on the log.
     * The other values open the log to all who have the right on the topic.
     */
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

    /** Whether the right on the topic is enough. */
    public static boolean isOpen(LogSpec log) {
        return log.settings().get(LogSettings.HOME_TOPIC) != AUTO;
    }

    /** A record that is addressed to its log, as the home topic's subscribers see it. Any other message stays as it is. */
    public static Message onTopic(Message message) {
        return message.address() instanceof Address.Log log
                ? message.toBuilder().address(of(log.name())).build()
                : message;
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
                && !log.isStream()
                && !name.startsWith("__")
                && !name.endsWith("-changelog")
                && !name.endsWith("-repartition");
    }
}
