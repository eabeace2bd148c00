package io.crossdock.amqp.v10.session;

import io.crossdock.amqp.v10.address.Termini;
import io.crossdock.amqp.v10.codec.Capabilities;
import io.crossdock.amqp.v10.codec.Errors;
import io.crossdock.amqp.v10.message.InboundMessage;
import io.crossdock.api.Address;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.api.Transaction;
import io.vertx.core.Future;
import java.util.List;
import org.apache.qpid.protonj2.engine.IncomingDelivery;
import org.apache.qpid.protonj2.engine.Receiver;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.messaging.Released;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.transactions.TransactionErrors;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.jspecify.annotations.Nullable;

/** Publishes what a client sends: to the link's target, or with no target to each message's own address. */
final class ProducerLink extends IncomingLink {
    private final @Nullable Target asked;
    private final Termini termini;
    private Termini.@Nullable Target target;
    private @Nullable Address dynamicNode;

    ProducerLink(Peer peer, int channel, Receiver receiver, Attach attach) {
        super(peer, channel, receiver, attach);
        asked = attach.getTarget();
        termini = new Termini(peer.broker());
    }

    @Override
    Future<?> connect() {
        if (asked == null) {
            throw Refusal.invalid("a sender needs a target");
        }
        boolean topic = Capabilities.markTopic(asked.getCapabilities());
        Target answer = new Target()
                .setAddress(asked.getAddress())
                .setDynamic(asked.isDynamic())
                .setCapabilities(Capabilities.supported(asked.getCapabilities()));
        if (asked.isDynamic()) {
            return peer.temporaryNodes().create(topic).map(node -> {
                dynamicNode = node;
                target = new Termini.Target(List.of(node), false, false);
                return receiver.setTarget(answer.setAddress(node.name()));
            });
        }
        if (asked.getAddress() != null && !asked.getAddress().isEmpty()) {
            target = termini.target(asked.getAddress(), topic);
            // A key that comes with each message is checked then. Any key shows whether the exchange takes this user's
            // messages.
            for (Address part : target.parts()) {
                peer.broker().checkPublish(target.keyFromSubject() ? new Address.Exchange(part.name(), "key") : part);
                peer.temporaryNodes().checkExists(part);
            }
        }
        return Future.succeededFuture(receiver.setTarget(answer));
    }

    @Override
    void received(IncomingDelivery delivery, byte[] bytes) {
        AmqpTransaction transaction = null;
        if (delivery.getRemoteState() instanceof TransactionalState state) {
            transaction = peer.transactions().find(state.getTxnId());
            if (transaction == null) {
                refuse(delivery, Errors.of(TransactionErrors.UNKNOWN_ID, "no such transaction is open"));
                return;
            }
        }
        InboundMessage inbound = null;
        try {
            inbound = new InboundMessage(bytes, peer.limits());
            Termini.Target to = target != null ? target : termini.target(inbound.to(), inbound.isMarkedForTopic());
            to.parts().forEach(peer.temporaryNodes()::checkExists);
            Message message = inbound.toMessage(
                    to.keyFromSubject()
                            ? new Address.Exchange(to.parts().get(0).name(), inbound.subject())
                            : to.parts().get(0),
                    peer.shared().format(),
                    delivery.isRemotelySettled(),
                    peer.broker().loop().nowMillis());
            if (transaction == null) {
                publish(delivery, message, to, bytes.length);
            } else {
                copies(message, to).forEach(transaction::publish);
                answer(delivery, Transactions.within(delivery.getRemoteState(), Accepted.getInstance()));
            }
        } catch (Refusal refusal) {
            ErrorCondition error = inbound == null ? Errors.ofDecoding(refusal) : Errors.of(refusal);
            if (transaction != null) {
                // Clients do not wait for each send of a transaction, so only a failed commit is sure to be noticed.
                transaction.doom(refusal);
            }
            refuse(delivery, error);
        }
    }

    private static List<Message> copies(Message message, Termini.Target to) {
        return to.parts().size() == 1
                ? List.of(message)
                : to.parts().stream()
                        .map(part -> message.toBuilder().address(part).build())
                        .toList();
    }

    private void publish(IncomingDelivery delivery, Message message, Termini.Target to, int sizeBytes) {
        peer.intake().addUnconfirmed(sizeBytes);
        Confirmation confirmation = outcome -> peer.connection().guarded(() -> {
            peer.intake().addUnconfirmed(-sizeBytes);
            if (outcome instanceof Refusal refusal) {
                refuse(delivery, Errors.of(refusal));
            } else if (to.throughExchange() && outcome instanceof Outcome.Accepted accepted && !accepted.routed()) {
                answer(delivery, Released.getInstance());
            } else {
                answer(delivery, Accepted.getInstance());
            }
        });
        if (to.parts().size() == 1) {
            peer.broker().publish(message, confirmation);
        } else {
            publishTogether(copies(message, to))
                    .onComplete(done ->
                            confirmation.confirmed(done.succeeded() ? done.result() : Refusal.from(done.cause())));
        }
    }

    private Future<Outcome.Accepted> publishTogether(List<Message> messages) {
        Transaction all = peer.broker().begin();
        try {
            messages.forEach(all::publish);
        } catch (Refusal refusal) {
            return all.rollback(null).transform(dropped -> Future.failedFuture(refusal));
        }
        return all.commit();
    }

    @Override
    boolean hasRoom() {
        return !peer.broker().isCongested();
    }

    @Override
    Future<Void> disconnect(Ending ending) {
        dropParts();
        return dynamicNode == null
                ? Future.succeededFuture()
                : peer.temporaryNodes().delete(dynamicNode.name());
    }
}
