package io.crossdock.core.broker.config;

import io.crossdock.api.Limits;
import io.crossdock.api.ListenerSettings;
import io.crossdock.api.Refusal;
import io.crossdock.api.Setting;
import io.crossdock.api.SettingGroup;
import io.crossdock.api.Settings;
import io.crossdock.core.engine.memory.Heap;
import io.crossdock.core.engine.memory.MemoryBudget;
import io.crossdock.core.engine.memory.MemorySettings;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** The settings of the broker itself. Each adapter declares its own. */
public final class BrokerSettings {
    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<String> DATA = GROUP.text("data", "data", "The data folder.");
    public static final Setting<String> BIND = GROUP.text("bind", "127.0.0.1", "The address that listeners bind.");
    public static final Setting<Integer> PORT_OFFSET =
            GROUP.integer("portOffset", 0, 0, 65_535, "Added to every port.");
    public static final Setting<Boolean> FREE_PORTS =
            GROUP.flag("freePorts", false, "Every listener takes a free port, as tests want.");
    public static final Setting<Boolean> AUTO_CREATE =
            GROUP.flag("autoCreate", true, "Create queues and logs on first use.");
    public static final Setting<Integer> LOOPS =
            GROUP.integer("loops", 0, 0, 256, "Event loops; 0 means one for each core.");

    public static final Setting<Boolean> ALLOW_ANONYMOUS =
            GROUP.flag("allowAnonymous", false, "Allow an address other than loopback although there is no user.");
    public static final Setting<String> ADMIN_PASSWORD =
            GROUP.secret("admin.password", "Creates the user admin, which turns logins on.");
    public static final Setting<List<String>> DENY = GROUP.list(
            "security.deny", "What nobody may do, as in 'receive topic://secret/#' or 'send queue://audit*'.");

    public static final ListenerSettings HTTP = ListenerSettings.declare(GROUP, "http", 8080, 8443);
    public static final Setting<List<String>> HTTP_HOSTS = GROUP.list(
            "http.allowedHosts", "Host names that are served while logins are off, beside localhost and IP addresses.");
    public static final Setting<List<String>> HTTP_ORIGINS =
            GROUP.list("http.allowedOrigins", "Other origins whose pages may open a WebSocket or send requests.");

    public static final Setting<Long> MESSAGE_SIZE = GROUP.size(
            "limits.messageSize", "64MiB", "The largest message, or less in a small heap: a sixteenth of it.");
    public static final Setting<Long> PRE_LOGIN_SIZE =
            GROUP.size("limits.preLoginSize", "256KiB", "What a client may send before it has logged in.");
    public static final Setting<Duration> LOGIN_TIMEOUT =
            GROUP.duration("limits.loginTimeout", "10s", "The time that a client has to log in.");
    public static final Setting<Long> PRE_LOGIN_CONNECTIONS = GROUP.count(
            "limits.preLoginConnections",
            0,
            "Connections that have not logged in, past which the oldest is closed; 0 means one for each 40KiB of heap.");
    public static final Setting<Duration> HTTP_IDLE_TIMEOUT =
            GROUP.duration("http.idleTimeout", "5m", "How long a connection may wait between requests.");
    public static final Setting<Long> TOPIC_SIZE =
            GROUP.size("limits.topicSize", "65535", "The longest topic, filter or queue name.");
    public static final Setting<Integer> TOPIC_LEVELS =
            GROUP.integer("limits.topicLevels", 256, 1, 1_024, "The most levels in a topic or filter.");
    public static final Setting<Long> PROPERTIES_SIZE =
            GROUP.size("limits.propertiesSize", "256KiB", "The most that a message's properties take.");
    public static final Setting<Integer> PROPERTIES_DEPTH =
            GROUP.integer("limits.propertiesDepth", 32, 1, 256, "How deep lists and maps nest in a message.");
    public static final Setting<Long> SELECTOR_SIZE =
            GROUP.size("limits.selectorSize", "64KiB", "The longest selector.");
    public static final Setting<Integer> SELECTOR_DEPTH =
            GROUP.integer("limits.selectorDepth", 100, 1, 200, "How deep a selector nests.");
    public static final Setting<Long> TRANSACTION_SIZE = GROUP.size(
            "limits.transactionSize",
            "128MiB",
            "The most that one transaction sends, within limits.transactionMemory.");
    public static final Setting<Long> LIVE_BUFFER = GROUP.size(
            "limits.liveBuffer",
            "16MiB",
            "Unsent output past which a live subscriber loses messages or is disconnected; at most a quarter of limits.outputMemory.");
    public static final Setting<Integer> QUEUE_DISK_PERCENT = GROUP.integer(
            "limits.queueDiskPercent", 25, 1, 100, "A queue's share of the disk, past which its producers wait.");
    public static final Setting<Long> QUEUE_DISK_BYTES = GROUP.size(
            "limits.queueDiskBytes", "0", "A cap on that share, for a disk that holds other things too; 0 means none.");
    public static final Setting<Integer> NAMESPACE_PERCENT = GROUP.integer(
            "limits.namespacePercent",
            50,
            1,
            100,
            "The part of the disk and of the memory budget for each namespace but default, unless it sets its own quota.");
    public static final Setting<Long> MIN_FREE_DISK =
            GROUP.size("limits.minFreeDisk", "256MiB", "Free disk below which all publishing waits.");

    public static final Setting<Boolean> METRICS_OPEN =
            GROUP.flag("metrics.open", false, "Serve /metrics without a login although logins are on.");
    public static final Setting<Integer> METRICS_DESTINATIONS = GROUP.integer(
            "metrics.maxDestinations", 500, 0, 100_000, "How many queues, logs and groups get labels of their own.");

    public static final Setting<Integer> SHARDS = GROUP.integer(
            "storage.shards",
            0,
            0,
            256,
            "Shards in a new data folder; 0 means one for each core, from 2 to 8, and 6 in a cluster.");
    public static final Setting<Long> RESERVE =
            GROUP.size("storage.reserve", "32MiB", "Space set aside so that consumers can drain a full disk.");
    public static final Setting<Long> CACHE = GROUP.size(
            "storage.cache", "0", "Memory for queued messages; 0 means a sixteenth of the heap, up to 256MiB.");
    public static final Setting<Duration> CHECKPOINT_INTERVAL = GROUP.duration(
            "storage.checkpointInterval",
            "5s",
            "How soon a write is followed by a checkpoint, which frees disk and shortens recovery. A large state adds to it.");

    private BrokerSettings() {}

    public static List<Setting<?>> all() {
        return Stream.concat(GROUP.all().stream(), MemorySettings.all().stream())
                .toList();
    }

    public static Limits limits(Settings settings) {
        Heap heap = heap(settings);
        return new Limits(
                (int) Math.min(bytes(settings, MESSAGE_SIZE), heap.largestMessageBytes()),
                bytes(settings, TOPIC_SIZE),
                settings.get(TOPIC_LEVELS),
                bytes(settings, PROPERTIES_SIZE),
                settings.get(PROPERTIES_DEPTH),
                bytes(settings, SELECTOR_SIZE),
                settings.get(SELECTOR_DEPTH),
                bytes(settings, PRE_LOGIN_SIZE),
                Math.min(settings.get(LIVE_BUFFER), MemoryBudget.outputBytes(settings, heap) / 4));
    }

    public static Heap heap(Settings settings) {
        return Heap.ofThisProcess(!settings.get(ClusterSettings.NODES).isEmpty());
    }

    /** The most that the records of a compressed batch may take. */
    public static int inflatedBytes(Settings settings) {
        return (int) Math.min(bytes(settings, MESSAGE_SIZE), heap(settings).largestInflatedBytes());
    }

    /** A size that must fit in one array. */
    public static int bytes(Settings settings, Setting<Long> setting) {
        long value = settings.get(setting);
        if (value < 1 || value > 1 << 30) {
            throw Refusal.invalid(setting.key() + ": must be from 1 to 1GiB");
        }
        return (int) value;
    }

    /** The size at which a queue's publishers start to wait. */
    public static long queueShareBytes(Settings settings, long diskBytes) {
        long shareBytes = diskBytes / 100 * settings.get(QUEUE_DISK_PERCENT);
        long capBytes = settings.get(QUEUE_DISK_BYTES);
        return capBytes == 0 ? shareBytes : Math.min(shareBytes, capBytes);
    }
}
