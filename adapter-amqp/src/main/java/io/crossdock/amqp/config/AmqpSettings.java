package io.crossdock.amqp.config;

import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The settings of the AMQP listener. */
public final class AmqpSettings {
    /** The protocol's name in sessions. */
    public static final String PROTOCOL = "amqp";

    /** The version of RabbitMQ that clients and tools are told, since some pick their features by it. */
    public static final String RABBITMQ_VERSION = "3.12.0";

    private static final SettingGroup GROUP = new SettingGroup();

    public static final ListenerSettings LISTENER = ListenerSettings.declare(GROUP, "amqp", 5672, 5671);
    public static final Setting<Duration> IDLE_TIMEOUT = GROUP.duration(
            "amqp.idleTimeout", "60s", "An AMQP 1.0 client that is silent for this long is disconnected; 0s is never.");
    public static final Setting<Integer> LINK_CREDIT = GROUP.integer(
            "amqp.linkCredit", 1_000, 1, 100_000, "The unconfirmed messages that one AMQP 1.0 sender may have.");

    public static final Setting<Duration> HEARTBEAT =
            GROUP.duration("amqp.heartbeat", "60s", "The heartbeat that is offered to AMQP 0-9-1 clients; 0s is none.");
    public static final Setting<List<String>> VIRTUAL_HOSTS = GROUP.list(
            "amqp.virtualHosts", "Virtual hosts other than /. Each is a namespace, which is made at the start.");
    public static final Setting<List<String>> MOUNTS =
            GROUP.list("amqp.mounts", "Exchanges that are joined to the topic tree, each as EXCHANGE=TOPIC.");

    private AmqpSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
