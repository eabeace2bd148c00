package io.crossdock.core.engine.catalog;

import io.crossdock.api.QueueSettings;
import io.crossdock.api.Settings;
import org.jspecify.annotations.Nullable;

/** A queue's effective {@link QueueSettings}, parsed once. */
public record QueuePolicy(
        boolean durable,
        boolean paused,
        boolean lifo,
        int maxPriority,
        int defaultPriority,
        boolean orderByKey,
        boolean singleActiveConsumer,
        boolean lastValue,
        long messageTtlMillis,
        long deliveryDelayMillis,
        long ackTimeoutMillis,
        long retryDelayMillis,
        long maxRetryDelayMillis,
        int maxDeliveries,
        String deadLetterQueue,
        String deadLetterExchange,
        @Nullable String deadLetterKey,
        boolean deadLetterExpired,
        boolean deadLetterExpiredDurable,
        long maxMessages,
        long maxBytes,
        QueueSettings.Overflow overflow,
        boolean deadLetterRefused,
        long maxAtMostOnce,
        boolean setAside,
        long duplicateWindowMillis,
        long expiresAfterMillis) {

    static QueuePolicy of(Settings settings) {
        return new QueuePolicy(
                settings.get(QueueSettings.DURABLE),
                settings.get(QueueSettings.PAUSED),
                settings.get(QueueSettings.ORDER) == QueueSettings.Order.LIFO,
                settings.get(QueueSettings.MAX_PRIORITY),
                settings.get(QueueSettings.DEFAULT_PRIORITY),
                settings.get(QueueSettings.ORDER_BY_KEY),
                settings.get(QueueSettings.SINGLE_ACTIVE_CONSUMER),
                settings.get(QueueSettings.LAST_VALUE),
                settings.get(QueueSettings.MESSAGE_TTL).toMillis(),
                settings.get(QueueSettings.DELIVERY_DELAY).toMillis(),
                settings.get(QueueSettings.ACK_TIMEOUT).toMillis(),
                settings.get(QueueSettings.RETRY_DELAY).toMillis(),
                settings.get(QueueSettings.MAX_RETRY_DELAY).toMillis(),
                settings.get(QueueSettings.MAX_DELIVERIES),
                settings.get(QueueSettings.DEAD_LETTER_QUEUE),
                settings.get(QueueSettings.DEAD_LETTER_EXCHANGE),
                settings.has(QueueSettings.DEAD_LETTER_KEY) ? settings.get(QueueSettings.DEAD_LETTER_KEY) : null,
                settings.get(QueueSettings.DEAD_LETTER_EXPIRED),
                !settings.has(QueueSettings.DEAD_LETTER_EXPIRED)
                        && settings.get(QueueSettings.DEAD_LETTER_EXPIRED_DURABLE),
                settings.get(QueueSettings.MAX_MESSAGES),
                settings.get(QueueSettings.MAX_BYTES),
                settings.get(QueueSettings.OVERFLOW),
                settings.get(QueueSettings.DEAD_LETTER_REFUSED),
                settings.get(QueueSettings.MAX_AT_MOST_ONCE),
                settings.get(QueueSettings.SET_ASIDE),
                settings.get(QueueSettings.DUPLICATE_WINDOW).toMillis(),
                settings.get(QueueSettings.EXPIRES_AFTER).toMillis());
    }

    /** Whether storing a message needs no decision about this one queue, so that an idle one takes it without a leader. */
    public boolean isPlain() {
        return (overflow != QueueSettings.Overflow.REFUSE || (maxMessages == 0 && maxBytes == 0))
                && !lastValue
                && deliveryDelayMillis == 0
                && duplicateWindowMillis == 0;
    }

    public boolean isOverLimit(long messages, long sizeBytes) {
        return (maxMessages > 0 && messages > maxMessages) || (maxBytes > 0 && sizeBytes > maxBytes);
    }

    public long backOffMillis(int failures) {
        double doubled = retryDelayMillis * Math.pow(2, Math.min(failures - 1, 62));
        return (long) Math.min(doubled, (double) Math.max(retryDelayMillis, maxRetryDelayMillis));
    }
}
