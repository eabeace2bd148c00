package io.crossdock.core.engine.memory;

import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import java.time.Duration;
import java.util.List;

/** The parts of the memory budget. Each is by default a fraction of the heap that is left once the broker itself has its 32 MiB. */
public final class MemorySettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<Long> INPUT = GROUP.size(
            "limits.inputMemory",
            "0",
            "Memory for partly read input and unconfirmed publishes; 0 means a sixteenth of the heap.");
    public static final Setting<Long> OUTPUT = GROUP.size(
            "limits.outputMemory", "0", "Memory for reads and unsent output; 0 means an eighth of the heap.");
    public static final Setting<Long> TRANSACTIONS = GROUP.size(
            "limits.transactionMemory", "0", "Memory for all open transactions; 0 means an eighth of the heap.");
    public static final Setting<Long> DELIVERIES = GROUP.size(
            "limits.deliveryMemory",
            "0",
            "Memory for unacknowledged deliveries, at 512 bytes each; 0 means a sixteenth of the heap.");
    public static final Setting<Long> BRIDGES = GROUP.size(
            "limits.bridgeMemory",
            "0",
            "Memory for the messages that bridges and webhooks hold; 0 means a sixteenth of the heap.");
    public static final Setting<Long> DEFINITIONS = GROUP.size(
            "limits.definitionMemory",
            "0",
            "Memory for connections, sessions, queues, subscriptions and retained topics; 0 means a third of the heap.");
    public static final Setting<Duration> STALL_TIMEOUT = GROUP.duration(
            "limits.stallTimeout",
            "5s",
            "How long a client may hold memory without making progress while others wait for it.");

    private MemorySettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
