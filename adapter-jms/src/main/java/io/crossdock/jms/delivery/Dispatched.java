package io.crossdock.jms.delivery;

import io.crossdock.api.Delivery;
import io.crossdock.api.kit.CreditWindow;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.MessageId;
import org.jspecify.annotations.Nullable;

/** A message that a consumer was sent, until it is settled. */
final class Dispatched {

    final Delivery delivery;
    final MessageId id;
    final int priority;
    final long expiresAtMillis;
    private final Unacknowledged owner;
    private final CreditWindow window;

    /** Whether it still takes a place of the consumer's prefetch. */
    boolean prefetched = true;

    /** The transaction that has acknowledged it. */
    @Nullable
    JmsTransaction transaction;

    Dispatched(Unacknowledged owner, CreditWindow window, Delivery delivery, ActiveMQMessage message) {
        this.owner = owner;
        this.window = window;
        this.delivery = delivery;
        this.id = message.getMessageId();
        this.priority = message.getPriority();
        this.expiresAtMillis = message.getExpiration();
    }

    /**
     * The number rises with each dispatch. The client quotes it in acknowledgements, and when it closes the consumer.
     */
    long number() {
        return id.getBrokerSequenceId();
    }

    boolean isExpired(long nowMillis) {
        return expiresAtMillis != 0 && expiresAtMillis <= nowMillis;
    }

    /** Frees its place in the prefetch, since the application has received it. */
    void taken() {
        if (prefetched) {
            prefetched = false;
            window.release();
        }
    }

    void forget() {
        owner.remove(this);
    }
}
