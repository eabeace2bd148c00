package io.crossdock.api.admin;

import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.util.List;

/** The limits of one user, on each node. Zero turns a limit off, and one that is not set comes from the broker's settings. */
public final class UserSettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<Long> MAX_CONNECTIONS =
            GROUP.count("maxConnections", 0, "Open connections and HTTP requests.");
    public static final Setting<Long> MAX_SUBSCRIPTIONS = GROUP.count(
            "maxSubscriptions", 0, "Subscriptions and consumers on one connection, and filters on one queue or log.");
    public static final Setting<Long> MAX_DESTINATIONS =
            GROUP.count("maxDestinations", 0, "Queues and logs that the user owns, with those behind sessions.");
    public static final Setting<Long> MAX_RATE =
            GROUP.count("maxRate", 0, "Messages sent each second, over all connections.");

    public static final Setting<Long> KAFKA_PRODUCE_RATE =
            GROUP.count("kafkaProduceRate", 0, "Bytes that its Kafka clients produce each second.");
    public static final Setting<Long> KAFKA_FETCH_RATE =
            GROUP.count("kafkaFetchRate", 0, "Bytes that its Kafka clients fetch each second.");
    public static final Setting<List<String>> TAGS =
            GROUP.list("tags", "Labels that RabbitMQ's tools have given it. They grant nothing.");

    private UserSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
