package io.crossdock.api;

import io.vertx.core.Future;
import io.vertx.core.Handler;
import org.jspecify.annotations.Nullable;

/**
 * Sends, settlements and state changes that take effect together or not at all, across shards and crashes. It is used
 * once. Closing the session rolls it back, unless it is prepared or is committing.
 */
public interface Transaction {
    /**
     * Nothing is routed before the commit.
     *
     * @throws Refusal if the message is forbidden or past a limit; the transaction goes on without it
     */
    void publish(Message message);

    /** From now on the delivery belongs to the transaction, and outlives its consumer. */
    void settle(Delivery delivery, Settlement settlement);

    /** Accepts a delivery, and puts its message in the queue that one of this session's consumers reads. */
    void handOver(Delivery delivery, Message message, Consumer target);

    /**
     * Call it first, for a client that redelivers from its own memory. If the commit is refused or the prepared branch
     * is rolled back, deliveries then stay with their consumers, unsettled. They fail only if the consumer has gone.
     */
    void keepDeliveriesOnFailure();

    /**
     * During the commit, the handler hears of each message that no subscriber, queue or log takes. If it throws a refusal,
     * the commit fails with that and nothing takes effect.
     */
    void onUnmatched(Handler<Message> handler);

    void change(StateChange change);

    /**
     * If it publishes, it takes its place in the order of the session's publishes and their confirmations. On a failure
     * other than {@link Reason#UNAVAILABLE} nothing took effect, and its deliveries have failed.
     */
    Future<Outcome.Accepted> commit();

    /**
     * As {@link #commit}, but much cheaper for a run of small transactions that each send and change state, since they may be
     * stored together. The outcome says only whether it was routed. This session sees the changes of state at once, but another
     * is sure to see them only after it has taken over one of this session's locks when this one has closed.
     */
    default Future<Outcome.Accepted> commitInGroup() {
        return commit();
    }

    /**
     * Drops the sends and state changes.
     *
     * @param deliveries how to settle its deliveries, or null to hand them back to their consumers, still unsettled
     */
    Future<Void> rollback(@Nullable Settlement deliveries);

    /** Stores it as a branch that only {@link Session#resolve} ends, also after a restart. */
    Future<Void> prepare(String branch);
}
