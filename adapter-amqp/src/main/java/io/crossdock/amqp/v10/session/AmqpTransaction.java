package io.crossdock.amqp.v10.session;

import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Transaction;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One local transaction. After a rollback, a delivery that the client has settled counts as failed, and one that it has
 * not settled is the client's again (part 4, section 4.4.4).
 */
final class AmqpTransaction {
    private final Transaction transaction;
    private final List<SentDelivery> retired = new ArrayList<>();

    /** Completes when it takes no further work. */
    final Promise<Void> closed = Promise.promise();

    private @Nullable Refusal doomed;

    AmqpTransaction(Transaction transaction) {
        this.transaction = transaction;
    }

    void publish(Message message) {
        transaction.publish(message);
    }

    void retire(SentDelivery sent, Settlement settlement) {
        transaction.settle(sent.delivery(), settlement);
        retired.add(sent);
    }

    /** Makes a commit roll back instead. */
    void doom(Refusal why) {
        doomed = doomed == null ? why : doomed;
    }

    Future<Void> commit() {
        Refusal why = doomed;
        if (why != null) {
            return rollback().compose(unused -> Future.failedFuture(why));
        }
        return transaction
                .commit()
                .andThen(result -> retired.forEach(sent -> sent.transactionEnded(result.succeeded())))
                .mapEmpty();
    }

    Future<Void> rollback() {
        if (retired.stream().noneMatch(SentDelivery::isHeldByClient)) {
            return transaction.rollback(Settlement.FAIL);
        }
        return transaction.rollback(null).andThen(unused -> retired.forEach(SentDelivery::handBack));
    }
}
