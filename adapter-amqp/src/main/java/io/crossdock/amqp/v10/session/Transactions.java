package io.crossdock.amqp.v10.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.vertx.core.Future;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.messaging.Outcome;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transport.DeliveryState;
import org.jspecify.annotations.Nullable;

/** The open transactions of one connection, by id. Any of its sessions may work in any of them. */
final class Transactions {
    private static final int MAX_OPEN = 4_096;

    private final Session broker;
    private final Map<Binary, AmqpTransaction> open = new HashMap<>();
    private long declared;

    Transactions(Session broker) {
        this.broker = broker;
    }

    Binary declare() {
        if (open.size() == MAX_OPEN) {
            throw new Refusal(Reason.FULL, "a connection can have " + MAX_OPEN + " open transactions");
        }
        Binary id =
                new Binary(ByteBuffer.allocate(Long.BYTES).putLong(++declared).array());
        open.put(id, new AmqpTransaction(broker.begin()));
        return id;
    }

    @Nullable
    AmqpTransaction find(Binary id) {
        return open.get(id);
    }

    /** Closes an open transaction to further work, so that it can be ended. */
    AmqpTransaction take(Binary id) {
        AmqpTransaction transaction = requireNonNull(open.remove(id));
        transaction.closed.complete();
        return transaction;
    }

    boolean anyOpen() {
        return !open.isEmpty();
    }

    /** Completes once each transaction that is open now has been closed to further work. */
    Future<?> openOnesEnded() {
        return Future.all(
                open.values().stream().map(each -> each.closed.future()).toList());
    }

    /** The outcome as an answer to a transfer with this state: inside the same transaction, if there is one. */
    static <T extends Outcome & DeliveryState> DeliveryState within(@Nullable DeliveryState sent, T outcome) {
        return sent instanceof TransactionalState state
                ? new TransactionalState().setTxnId(state.getTxnId()).setOutcome(outcome)
                : outcome;
    }
}
