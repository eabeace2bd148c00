package io.crossdock.amqp.v091.session;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.Transaction;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a transactional channel has sent since its last commit. Delays and times to live count from the commit, so core
 * gets the real transaction only then; until then a draft has core check each message and bound their size.
 */
final class ChannelTransaction {
    private record Sending(Publication publication, Address.Exchange address) {}

    private record Settling(Unacked delivery, Settlement settlement) {}

    private final Channel channel;
    private List<Sending> sendings = new ArrayList<>();
    private List<Settling> settlings = new ArrayList<>();
    private @Nullable Transaction draft;

    ChannelTransaction(Channel channel) {
        this.channel = channel;
    }

    void publish(Publication publication, Address.Exchange address) {
        if (draft == null) {
            draft = channel.session.begin();
        }
        draft.publish(publication.toMessage(address));
        sendings.add(new Sending(publication, address));
    }

    void settle(Unacked delivery, Settlement settlement) {
        settlings.add(new Settling(delivery, settlement));
    }

    Future<?> commit() {
        dropDraft();
        Transaction transaction = channel.session.begin();
        List<Publication> unroutable = new ArrayList<>();
        try {
            for (Sending sending : sendings) {
                Message message = sending.publication().toMessage(sending.address());
                transaction.publish(message);
                if (sending.publication().mandatory
                        && !channel.session.exchanges().reaches(message)) {
                    unroutable.add(sending.publication());
                }
            }
        } catch (Refusal refusal) {
            transaction.rollback(null);
            throw refusal;
        }
        List<Settling> settled = settlings;
        reset();
        settled.forEach(settling -> transaction.settle(settling.delivery().delivery(), settling.settlement()));
        return transaction.commit().andThen(result -> {
            if (result.succeeded()) {
                unroutable.forEach(Publication::sendBack);
            }
            settled.forEach(settling -> channel.deliveries.settled(settling.delivery()));
            channel.deliveries.flow();
        });
    }

    /** Its deliveries are unacknowledged again, and are not redelivered. */
    Future<Void> rollback() {
        settlings.forEach(settling -> channel.deliveries.restore(settling.delivery()));
        reset();
        return Future.succeededFuture();
    }

    private void reset() {
        sendings = new ArrayList<>();
        settlings = new ArrayList<>();
        dropDraft();
    }

    private void dropDraft() {
        if (draft != null) {
            draft.rollback(null);
            draft = null;
        }
    }
}
