package io.crossdock.jms.artemis.session;

import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Settlement;
import io.crossdock.api.Transaction;
import io.crossdock.jms.artemis.codec.CoreError;
import io.vertx.core.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A local transaction or an XA branch. A client waits for no send or acknowledgement in one, so a refusal dooms it. */
final class Work {
    private final Transaction transaction;
    private @Nullable Refusal doomed;
    private boolean empty = true;

    Work(Session broker) {
        transaction = broker.begin();
    }

    void publish(Message message) {
        transaction.publish(message);
        empty = false;
    }

    void accept(Delivery delivery) {
        transaction.settle(delivery, Settlement.ACCEPT);
        empty = false;
    }

    void doom(Refusal why) {
        doomed = doomed == null ? why : doomed;
    }

    boolean isReadOnly() {
        return empty && doomed == null;
    }

    Future<?> commit() {
        return end(() -> transaction.commit().mapEmpty());
    }

    Future<?> prepare(String branch) {
        return end(() -> transaction.prepare(branch));
    }

    private Future<?> end(Supplier<Future<Void>> ending) {
        Refusal why = doomed;
        Future<Void> ended = why == null
                ? ending.get()
                : rollBack(Settlement.FAIL).transform(done -> Future.failedFuture(Refusal.invalid(why.detail())));
        return ended.recover(failure -> Future.failedFuture(CoreError.ofCommit(failure)));
    }

    Future<Void> rollBack(Settlement deliveries) {
        return transaction.rollback(deliveries);
    }
}
