package io.crossdock.api;

import io.vertx.core.Future;

/** One delivery of a message. It does not keep the message in memory. Settling a browse or a log does nothing. */
public interface Delivery {
    /**
     * The message's number in its queue, or its offset in its log partition. It is the same at each redelivery and after
     * a restart. In a queue without priorities, consecutive messages have consecutive numbers.
     */
    long sequence();

    /** The log partition, or -1. */
    int partition();

    /** How many earlier deliveries failed. */
    int failures();

    /** Whether some consumer may have seen it before. */
    boolean redelivered();

    /** Lets any session settle it, by {@link Queues#settle}. */
    String receipt();

    /** Does not wait: a crash may bring the message back. */
    void settle(Settlement settlement);

    /** Completes once the settlement is synced, or fails with {@link Reason#GONE}. */
    Future<Void> settleAndConfirm(Settlement settlement);
}
