package io.crossdock.amqp.v091.topology;

import io.crossdock.amqp.v091.codec.Arguments;
import io.crossdock.api.QueueSettings;
import io.crossdock.api.QueueSettings.Overflow;
import io.crossdock.api.Setting;
import io.crossdock.api.Settings;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Maps the arguments of a queue onto core's settings. */
public final class QueueArguments {
    /** Ten years, as in RabbitMQ. */
    static final long MAX_MILLIS = 315_360_000_000L;

    /** The arguments that a second declare must repeat. */
    public static final List<String> COMPARED = List.of(
            "x-message-ttl",
            "x-expires",
            "x-max-length",
            "x-max-length-bytes",
            "x-overflow",
            "x-dead-letter-exchange",
            "x-dead-letter-routing-key",
            "x-max-priority",
            "x-single-active-consumer",
            "x-delivery-limit");

    private static final long MAX_COUNT = 999_999_999_999_999L;

    private final Arguments arguments;
    private Settings settings = Settings.NONE;

    public QueueArguments(Arguments arguments) {
        this.arguments = arguments;
        // A time to live of zero means none to core, so RabbitMQ's zero becomes one millisecond.
        set(
                QueueSettings.MESSAGE_TTL,
                arguments.number("x-message-ttl", 0, MAX_MILLIS),
                ttl -> Duration.ofMillis(Math.max(1, ttl)));
        set(QueueSettings.EXPIRES_AFTER, arguments.number("x-expires", 1, MAX_MILLIS), Duration::ofMillis);
        set(QueueSettings.MAX_PRIORITY, arguments.number("x-max-priority", 0, 255), Long::intValue);
        set(
                QueueSettings.MAX_DELIVERIES,
                arguments.number("x-delivery-limit", -1, Integer.MAX_VALUE - 1),
                limit -> limit.intValue() + 1);
        if (settings.has(QueueSettings.MAX_PRIORITY)) {
            settings = settings.with(QueueSettings.DEFAULT_PRIORITY, 0);
        }
        if (arguments.flag("x-single-active-consumer")) {
            settings = settings.with(QueueSettings.SINGLE_ACTIVE_CONSUMER, true);
        }
        readDeadLettering();
        readLimits();
    }

    public static String type(Arguments arguments) {
        return arguments.choice("x-queue-type", "classic", "quorum", "stream");
    }

    private void readDeadLettering() {
        String exchange = arguments.text("x-dead-letter-exchange");
        String key = arguments.text("x-dead-letter-routing-key");
        if (key != null && exchange == null) {
            throw arguments.invalid("x-dead-letter-routing-key", "given together with x-dead-letter-exchange");
        }
        set(QueueSettings.DEAD_LETTER_EXCHANGE, exchange, VirtualHost::coreName);
        set(QueueSettings.DEAD_LETTER_EXPIRED, exchange, any -> true);
        set(QueueSettings.DEAD_LETTER_KEY, key, same -> same);
    }

    private void readLimits() {
        Long messages = arguments.number("x-max-length", 0, MAX_COUNT);
        Long bytes = arguments.number("x-max-length-bytes", 0, MAX_COUNT);
        String overflow = arguments.choice("x-overflow", "drop-head", "reject-publish", "reject-publish-dlx");
        if (messages == null && bytes == null && overflow.equals("drop-head")) {
            // A policy may yet give it a limit, so only a stated refusal is recorded.
            return;
        }
        // No stored message is as small as one byte, so that limit stands for a length of zero.
        boolean holdsNone = (messages != null && messages == 0) || (bytes != null && bytes == 0);
        set(QueueSettings.MAX_MESSAGES, messages, same -> same);
        set(QueueSettings.MAX_BYTES, holdsNone ? Long.valueOf(1) : bytes, same -> same);
        Overflow dropping =
                settings.has(QueueSettings.DEAD_LETTER_EXCHANGE) ? Overflow.DEAD_LETTER : Overflow.DROP_OLDEST;
        settings = settings.with(QueueSettings.OVERFLOW, overflow.equals("drop-head") ? dropping : Overflow.REFUSE);
        if (overflow.equals("reject-publish-dlx")) {
            settings = settings.with(QueueSettings.DEAD_LETTER_REFUSED, true);
        }
    }

    private <V, T> void set(Setting<T> setting, @Nullable V value, Function<V, T> mapping) {
        if (value != null) {
            settings = settings.with(setting, mapping.apply(value));
        }
    }

    /** Only what the arguments ask for. */
    public Settings asked() {
        return settings;
    }

    /** The settings of a new queue. A classic one retries for ever, has no priorities, and drops what is rejected. */
    public Settings all(boolean durable) {
        Settings base = durable ? Settings.NONE : Settings.NONE.with(QueueSettings.DURABLE, false);
        if (type(arguments).equals("classic")) {
            base = base.with(QueueSettings.MAX_DELIVERIES, 0)
                    .with(QueueSettings.MAX_PRIORITY, 0)
                    .with(QueueSettings.DEAD_LETTER_QUEUE, "");
        }
        return settings.over(base);
    }
}
