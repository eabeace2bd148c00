package io.crossdock.amqp.v10.session;

import io.crossdock.amqp.v10.codec.Errors;
import io.crossdock.amqp.v10.codec.Sections;
import io.crossdock.amqp.v10.codec.TypeReader;
import io.crossdock.api.Futures;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.Set;
import org.apache.qpid.protonj2.engine.IncomingDelivery;
import org.apache.qpid.protonj2.engine.Receiver;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.transactions.Coordinator;
import org.apache.qpid.protonj2.types.transactions.Declared;
import org.apache.qpid.protonj2.types.transactions.TransactionErrors;
import org.apache.qpid.protonj2.types.transactions.TxnCapability;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.jspecify.annotations.Nullable;

/** Declares and discharges local transactions (part 4). Those still open when the link ends are rolled back. */
final class CoordinatorLink extends IncomingLink {
    private static final Set<Object> DECLARE = Set.of(0x31L, "amqp:declare:list");
    private static final Set<Object> DISCHARGE = Set.of(0x32L, "amqp:discharge:list");

    private final Set<Binary> declared = new HashSet<>();

    CoordinatorLink(Peer peer, int channel, Receiver receiver, Attach attach) {
        super(peer, channel, receiver, attach);
    }

    @Override
    Future<?> connect() {
        return Future.succeededFuture(receiver.setTarget(new Coordinator()
                .setCapabilities(
                        TxnCapability.LOCAL_TXN, TxnCapability.MULTI_TXNS_PER_SSN, TxnCapability.MULTI_SSNS_PER_TXN)));
    }

    @Override
    void received(IncomingDelivery delivery, byte[] message) {
        try {
            TypeReader in = new Sections(message).open(Sections.BODY);
            Object request = in.descriptor();
            int fields = in.enterList();
            Object first = fields > 0 ? in.value(1) : null;
            if (DECLARE.contains(request)) {
                declare(delivery, first);
            } else if (DISCHARGE.contains(request) && first instanceof byte[] id) {
                discharge(delivery, new Binary(id), fields > 1 && Boolean.TRUE.equals(in.value(0)));
            } else {
                throw Refusal.invalid("a coordinator takes only declare and discharge");
            }
        } catch (Refusal refusal) {
            refuse(delivery, Errors.ofDecoding(refusal));
        }
    }

    private void declare(IncomingDelivery delivery, @Nullable Object globalId) {
        if (globalId != null) {
            throw Refusal.unsupported("distributed transactions are not supported over AMQP 1.0");
        }
        Binary id = peer.transactions().declare();
        declared.add(id);
        answer(delivery, new Declared().setTxnId(id));
    }

    private void discharge(IncomingDelivery delivery, Binary id, boolean rollback) {
        if (!declared.remove(id)) {
            refuse(delivery, Errors.of(TransactionErrors.UNKNOWN_ID, "no such transaction is open on this link"));
            return;
        }
        AmqpTransaction transaction = peer.transactions().take(id);
        Future<Void> ended = rollback ? transaction.rollback() : transaction.commit();
        peer.connection().answerDischarge(ended, result -> {
            if (result.succeeded()) {
                answer(delivery, Accepted.getInstance());
            } else {
                failed(delivery, Refusal.from(result.cause()));
            }
        });
    }

    private void failed(IncomingDelivery discharge, Refusal why) {
        if (why.reason() == Reason.UNAVAILABLE) {
            // The outcome is unknown, and a client would take any answer for a rollback. So the connection closes.
            throw why;
        }
        // Qpid JMS reports the condition for a rollback as "in doubt", and every other as a rollback.
        refuse(
                discharge,
                peer.jms() ? Errors.of(why) : Errors.of(TransactionErrors.TRANSACTION_ROLLBACK, why.detail()));
    }

    @Override
    boolean hasRoom() {
        return true;
    }

    @Override
    Future<Void> disconnect(Ending ending) {
        dropParts();
        return Futures.forEach(
                declared.stream(), id -> peer.transactions().take(id).rollback());
    }
}
