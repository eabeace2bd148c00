package io.crossdock.api;

import java.time.Duration;
import java.util.List;

/** What can be set on a queue. Zero turns a limit or a time off. */
public final class QueueSettings {
    /** Which of the waiting messages of one priority goes first. */
    public enum Order {
        FIFO,
        LIFO
    }

    /** What a queue at its limit does. */
    public enum Overflow {
        REFUSE,
        DROP_OLDEST,
        DEAD_LETTER
    }

    private static final SettingGroup GROUP = new SettingGroup();

    public static final Setting<Boolean> DURABLE =
            GROUP.flag("durable", true, "Sync messages before acknowledging them. If not, a crash may lose them.");
    public static final Setting<Boolean> PAUSED = GROUP.flag("paused", false, "Accept messages but deliver none.");
    public static final Setting<Order> ORDER = GROUP.choice("order", Order.FIFO, "Oldest first, or newest first.");
    public static final Setting<Integer> MAX_PRIORITY =
            GROUP.integer("maxPriority", 9, 0, 255, "Higher priorities count as this one, so 0 ignores priority.");
    public static final Setting<Integer> DEFAULT_PRIORITY = GROUP.integer(
            "defaultPriority", Message.DEFAULT_PRIORITY, 0, 255, "The priority of a message that has none.");
    public static final Setting<Boolean> ORDER_BY_KEY =
            GROUP.flag("orderByKey", true, "Keep messages with one key in order, with one consumer at a time.");
    public static final Setting<Boolean> SINGLE_ACTIVE_CONSUMER =
            GROUP.flag("singleActiveConsumer", false, "One consumer gets everything, and the others stand by.");
    public static final Setting<Boolean> LAST_VALUE =
            GROUP.flag("lastValue", false, "A message replaces the waiting one with the same key.");
    public static final Setting<Duration> MESSAGE_TTL =
            GROUP.duration("messageTtl", "0s", "Messages expire after this time, unless they do sooner.");
    public static final Setting<Duration> DELIVERY_DELAY =
            GROUP.duration("deliveryDelay", "0s", "Messages wait at least this long before their first delivery.");
    public static final Setting<Duration> ACK_TIMEOUT =
            GROUP.duration("ackTimeout", "0s", "A delivery that is not settled in this time has failed.");
    public static final Setting<Duration> RETRY_DELAY =
            GROUP.duration("retryDelay", "0s", "The wait after a first failed delivery. It doubles at each failure.");
    public static final Setting<Duration> MAX_RETRY_DELAY =
            GROUP.duration("maxRetryDelay", "5m", "The longest wait between deliveries.");
    public static final Setting<Integer> MAX_DELIVERIES =
            GROUP.integer("maxDeliveries", 10, 0, Integer.MAX_VALUE, "Failed deliveries before dead-lettering.");
    public static final Setting<String> DEAD_LETTER_QUEUE = GROUP.text(
            "deadLetterQueue", "dead-letters", "Where dead letters go. If empty, they are dropped and counted.");
    public static final Setting<String> DEAD_LETTER_EXCHANGE =
            GROUP.text("deadLetterExchange", "", "If set, dead letters are routed by this exchange instead.");
    public static final Setting<String> DEAD_LETTER_KEY =
            GROUP.text("deadLetterKey", "", "If set, their routing key there; otherwise they keep their own.");
    public static final Setting<Boolean> DEAD_LETTER_EXPIRED =
            GROUP.flag("deadLetterExpired", false, "Dead-letter expired messages, rather than drop and count them.");
    public static final Setting<Boolean> DEAD_LETTER_EXPIRED_DURABLE = GROUP.flag(
            "deadLetterExpiredDurable",
            false,
            "Unless deadLetterExpired is set, dead-letter those that were sent as persistent.");
    public static final Setting<Long> MAX_MESSAGES =
            GROUP.count("maxMessages", 0, "The most messages that wait in it; those in flight do not count.");
    public static final Setting<Long> MAX_BYTES =
            GROUP.size("maxBytes", "0", "The most bytes, as stored, that wait in it.");
    public static final Setting<Overflow> OVERFLOW =
            GROUP.choice("overflow", Overflow.REFUSE, "What happens at maxMessages or maxBytes.");
    public static final Setting<Boolean> DEAD_LETTER_REFUSED = GROUP.flag(
            "deadLetterRefused", false, "Dead-letter a message that overflow refuses, besides telling its sender.");
    public static final Setting<Long> MAX_AT_MOST_ONCE = GROUP.count(
            "maxAtMostOnce",
            0,
            "If set, the most QoS 0 messages that it keeps. They are the first to go at any limit.");
    public static final Setting<Boolean> SET_ASIDE = GROUP.flag(
            "setAside",
            false,
            "End a subscription that reaches its disk share with no consumer, and keep its backlog.");
    public static final Setting<Duration> DUPLICATE_WINDOW =
            GROUP.duration("duplicateWindow", "0s", "For this long, a message with a known id is not taken again.");
    public static final Setting<Duration> EXPIRES_AFTER =
            GROUP.duration("expiresAfter", "0s", "Delete the queue once it has had no consumer for this long.");

    private QueueSettings() {}

    public static List<Setting<?>> all() {
        return GROUP.all();
    }
}
