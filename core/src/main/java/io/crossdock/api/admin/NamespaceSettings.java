package io.crossdock.api.admin;

import io.crossdock.api.Namespace;
import io.crossdock.api.Quantities;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.api.Text;
import java.util.List;
import java.util.Map;

/** The quotas of one namespace. Zero leaves the default. */
public final class NamespaceSettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<Long> MAX_DISK = GROUP.size(
            "maxDisk", "0", "What its queues, logs and retained messages may hold; 0 is limits.namespacePercent.");
    public static final Setting<Long> MAX_MEMORY =
            GROUP.size("maxMemory", "0", "Its part of each node's memory budget; 0 is limits.namespacePercent.");
    public static final Setting<Long> MAX_CONNECTIONS =
            GROUP.count("maxConnections", 0, "Open connections and HTTP requests; 0 is no limit.");
    public static final Setting<Long> MAX_DESTINATIONS =
            GROUP.count("maxDestinations", 0, "Queues and logs, with those behind sessions; 0 is no limit.");
    public static final Setting<Long> MAX_RATE =
            GROUP.count("maxRate", 0, "Messages sent each second, by all its clients; 0 is no limit.");

    public static final Setting<String> DESCRIPTION = GROUP.text("description", "", "What it is for.");
    public static final Setting<String> DEFAULT_QUEUE_TYPE = GROUP.text(
            "defaultQueueType", "classic", "The x-queue-type of a durable queue that is declared without one.");

    private static final long LEAST_MEMORY_BYTES = 1 << 20;

    private NamespaceSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }

    /** Throws a refusal that names the first mistake. */
    public static Settings parse(String namespace, Map<String, String> given) {
        Namespace.checkName(namespace);
        Settings quotas = Settings.parse(given, all());
        long memoryBytes = quotas.get(MAX_MEMORY);
        if (memoryBytes > 0 && namespace.equals(Namespace.DEFAULT)) {
            throw Refusal.invalid("maxMemory: the namespace default may use the whole memory budget");
        }
        if (memoryBytes > 0 && memoryBytes < LEAST_MEMORY_BYTES) {
            throw Refusal.invalid("maxMemory: must be at least " + Quantities.size(LEAST_MEMORY_BYTES));
        }
        if (!List.of("classic", "quorum", "stream").contains(quotas.get(DEFAULT_QUEUE_TYPE))) {
            throw Refusal.invalid("defaultQueueType: must be classic, quorum or stream");
        } else if (quotas.get(DESCRIPTION).length() > 1_000) {
            throw Refusal.invalid("description: must have at most 1,000 characters");
        }
        return quotas;
    }

    public static Refusal reached(Reason reason, String namespace, Setting<Long> quota, long value) {
        return new Refusal(
                reason,
                "the namespace " + Text.quote(namespace) + " is at its " + quota.key() + " (" + quota.print(value)
                        + ")");
    }
}
