package io.crossdock.jms.delivery;

import io.crossdock.api.Settlement;
import org.apache.activemq.command.ConsumerId;
import org.apache.activemq.command.RemoveInfo;

/**
 * How a consumer ends, which decides what becomes of its unsettled messages.
 *
 * @param lastSeen the number of the last message that the application got
 * @param ofThisConsumer false if that number is the highest of a whole session or connection
 */
public record ConsumerEnd(Kind kind, long lastSeen, boolean ofThisConsumer) {
    public static final ConsumerEnd LOST = new ConsumerEnd(Kind.LOST, Long.MAX_VALUE, false);
    public static final ConsumerEnd INTERRUPTED = new ConsumerEnd(Kind.INTERRUPTED, Long.MAX_VALUE, false);

    /** Who ended it. */
    enum Kind {
        CLOSED,
        LOST,
        /** The broker ended it, so no delivery counts as failed. */
        INTERRUPTED
    }

    public static ConsumerEnd after(RemoveInfo remove) {
        long lastSeen = remove.getLastDeliveredSequenceId();
        return lastSeen == RemoveInfo.LAST_DELIVERED_UNKNOWN
                ? new ConsumerEnd(Kind.CLOSED, Long.MAX_VALUE, false)
                : new ConsumerEnd(Kind.CLOSED, lastSeen, remove.getObjectId() instanceof ConsumerId);
    }

    /** Fails what the application surely saw, releases what it surely did not, and marks the rest as redelivered. */
    void settle(Unacknowledged messages) {
        boolean exact = ofThisConsumer || messages.contains(lastSeen);
        // A message that kills its consumer must run out of attempts, and it is the oldest.
        boolean suspect = kind == Kind.LOST;
        for (Dispatched dispatched : messages.all()) {
            if (dispatched.transaction != null) {
                continue;
            }
            boolean maybeSeen = dispatched.number() <= lastSeen;
            if (kind != Kind.INTERRUPTED && (suspect || !dispatched.prefetched || (exact && maybeSeen))) {
                dispatched.delivery.settle(Settlement.FAIL);
            } else {
                dispatched.delivery.settle(maybeSeen ? Settlement.REQUEUE : Settlement.RELEASE);
            }
            suspect = false;
        }
    }
}
