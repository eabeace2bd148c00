package io.crossdock.amqp.v10.session;

import io.crossdock.amqp.v10.codec.Errors;
import io.crossdock.api.Delivery;
import io.crossdock.api.Settlement;
import org.apache.qpid.protonj2.engine.OutgoingDelivery;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.messaging.Modified;
import org.apache.qpid.protonj2.types.messaging.Rejected;
import org.apache.qpid.protonj2.types.messaging.Released;
import org.apache.qpid.protonj2.types.transactions.TransactionErrors;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transport.DeliveryState;
import org.jspecify.annotations.Nullable;

/** A delivery that went to the client unsettled. It turns what the client says into a settlement, once. */
final class SentDelivery {
    private enum State {
        WITH_CLIENT,
        IN_TRANSACTION,
        DONE
    }

    private final ConsumerLink link;
    private final long id;
    private final Delivery delivery;
    private final OutgoingDelivery transfer;
    private State state = State.WITH_CLIENT;
    private boolean rolledBack;

    SentDelivery(ConsumerLink link, long id, Delivery delivery, OutgoingDelivery transfer) {
        this.id = id;
        this.link = link;
        this.delivery = delivery;
        this.transfer = transfer;
    }

    /** The settlement for an outcome, or null for a state that is not one. */
    static @Nullable Settlement settlement(@Nullable Object outcome) {
        if (outcome instanceof Accepted) {
            return Settlement.ACCEPT;
        }
        if (outcome instanceof Rejected rejected) {
            return Settlement.reject(rejected.getError() == null ? "" : Errors.describe(rejected.getError()));
        }
        if (outcome instanceof Modified modified) {
            if (modified.isUndeliverableHere()) {
                return new Settlement(Settlement.Kind.FAIL_HERE, "");
            }
            return modified.isDeliveryFailed() ? Settlement.FAIL : Settlement.RELEASE;
        }
        return outcome instanceof Released ? Settlement.RELEASE : null;
    }

    /** Its delivery-id in the session. */
    long id() {
        return id;
    }

    Delivery delivery() {
        return delivery;
    }

    boolean isUndecided() {
        return state == State.WITH_CLIENT;
    }

    boolean isHeldByClient() {
        return link.isOpen() && !transfer.isRemotelySettled();
    }

    /** Called when the client has sent a disposition. */
    void updated() {
        decide(transfer.getRemoteState(), transfer.isRemotelySettled());
        if (transfer.isRemotelySettled() && link.isOpen()) {
            settleTransfer(null);
        }
    }

    /** Takes what a disposition says, and returns whether the client has now decided. */
    boolean decide(@Nullable DeliveryState said, boolean settled) {
        if (state == State.WITH_CLIENT) {
            if (said instanceof TransactionalState transactional) {
                retire(transactional, settled);
            } else {
                settle(said, settled);
            }
        }
        return !isUndecided();
    }

    private void settle(@Nullable DeliveryState said, boolean settled) {
        Settlement settlement = settlement(said);
        if (settled) {
            state = State.DONE;
            delivery.settle(settlement != null ? settlement : link.defaultSettlement());
        } else if (settlement != null) {
            // The client settles second: it waits to hear that the outcome will not be forgotten.
            state = State.DONE;
            delivery.settleAndConfirm(settlement)
                    .onComplete(result -> confirm(result.succeeded() ? said : new Modified(true, false)));
        }
    }

    private void retire(TransactionalState said, boolean settled) {
        AmqpTransaction transaction = link.peer.transactions().find(said.getTxnId());
        Settlement settlement = settlement(said.getOutcome());
        if (transaction != null && settlement != null) {
            state = State.IN_TRANSACTION;
            transaction.retire(this, settlement);
        } else if (transaction == null && !rolledBack) {
            link.fail(Errors.of(TransactionErrors.UNKNOWN_ID, "no such transaction is open"));
        } else {
            settle(null, settled);
        }
    }

    void transactionEnded(boolean committed) {
        state = State.DONE;
        confirm(
                committed && transfer.getRemoteState() instanceof TransactionalState said
                        ? (DeliveryState) said.getOutcome()
                        : new Modified(true, false));
    }

    /** Called when its transaction has rolled back and left it unsettled. */
    void handBack() {
        rolledBack = true;
        state = isHeldByClient() ? State.WITH_CLIENT : State.DONE;
        if (state == State.DONE) {
            delivery.settle(Settlement.FAIL);
        }
    }

    private void confirm(@Nullable DeliveryState outcome) {
        link.peer.connection().guarded(() -> {
            if (link.isOpen()) {
                settleTransfer(outcome);
            }
        });
    }

    private void settleTransfer(@Nullable DeliveryState outcome) {
        if (transfer.isSettled()) {
            return;
        }
        if (transfer.isPartial()) {
            link.settledEarly();
        } else {
            transfer.disposition(outcome, true);
        }
    }
}
