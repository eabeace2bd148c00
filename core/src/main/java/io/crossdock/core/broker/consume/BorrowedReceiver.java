package io.crossdock.core.broker.consume;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Address;
import io.crossdock.api.Consumer;
import io.crossdock.api.Delivery;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Text;
import io.crossdock.api.admin.ShareSpec;
import io.crossdock.core.engine.catalog.Catalog;
import io.crossdock.core.engine.catalog.QueueDefinition;
import io.crossdock.core.engine.catalog.Share;
import org.jspecify.annotations.Nullable;

/** Shows a borrowed queue's messages under the borrower's name for it, for as long as a share lends it. */
final class BorrowedReceiver implements Receiver {
    private final Catalog catalog;
    private final QueueDefinition queue;
    private final Receiver receiver;
    private @Nullable Consumer consumer;
    private boolean withdrawn;

    BorrowedReceiver(Catalog catalog, QueueDefinition queue, Receiver receiver) {
        this.catalog = catalog;
        this.queue = queue;
        this.receiver = receiver;
    }

    /** Nothing is delivered before the consumer has been given credit, and so before this. */
    void attached(Consumer value) {
        consumer = value;
    }

    static Message seen(Message message, Share loan) {
        Message renamed = message.address().equals(loan.lent())
                ? message.toBuilder().address(loan.alias()).via(null).build()
                : message;
        return renamed.withTokenAsReplyAddress();
    }

    @Override
    public void deliver(Delivery delivery, Message message) {
        Share loan = catalog.loan(new Address.Queue(queue.name()));
        QueueDefinition now = catalog.queue(queue.name());
        if (!withdrawn && loan != null && loan.lends(ShareSpec.RECEIVE) && now != null && now.id() == queue.id()) {
            receiver.deliver(delivery, seen(message, loan));
            return;
        }
        delivery.settle(Settlement.RELEASE);
        if (!withdrawn) {
            withdrawn = true;
            requireNonNull(consumer).close(Settlement.REQUEUE);
            receiver.ended(Refusal.gone("the queue " + Text.quote(queue.name()) + " is no longer lent"));
        }
    }

    @Override
    public void ended(Refusal why) {
        receiver.ended(why);
    }

    @Override
    public void browsed() {
        receiver.browsed();
    }
}
