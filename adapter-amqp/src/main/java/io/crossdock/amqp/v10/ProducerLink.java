package io.crossdock.amqp.v10;

import io.crossdock.api.Address;
import io.crossdock.api.Message;
import io.crossdock.api.Refusal;
import io.vertx.core.Future;
import org.apache.qpid.protonj2.engine.IncomingDelivery;
import org.apache.qpid.protonj2.engine.Receiver;
import org.apache.qpid.protonj2.types.messaging.Accepted;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.transactions.TransactionErrors;
import org.apache.qpid.protonj2.types.transactions.TransactionalState;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.jspecify.annotations.Nullable;

/** Publishes what a client sends: to the link's target, or with no target to each message's own address. */
final class ProducerLink extends IncomingLink {
    private final @Nullable Target asked;
    private @Nullable Address address;
    private @Nullable Address dynamicNode;

    ProducerLink(Peer peer, int channel, Receiver receiver, Attach attach) {
        super(peer, channel, receiver, attach);
        asked = attach.getTarget();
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
                address = node;
                return receiver.setTarget(answer.setAddress(node.name()));
            });
        }
        if (asked.getAddress() != null && !asked.getAddress().isEmpty()) {
            address = Addresses.target(asked.getAddress(), topic);
            peer.broker().checkPublish(address);
            peer.temporaryNodes().checkExists(address);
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
            Address to = address != null ? address : inbound.to();
            peer.temporaryNodes().checkExists(to);
            Message message = inbound.toMessage(
                    to,
                    peer.shared().format(),
                    delivery.isRemotelySettled(),
                    peer.broker().loop().nowMillis());
            if (transaction == null) {
                publish(delivery, message, bytes.length);
            } else {
                transaction.publish(message);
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

    private void publish(IncomingDelivery delivery, Message message, int sizeBytes) {
        peer.intake().addUnconfirmed(sizeBytes);
        peer.broker()
                .publish(
                        message,
                        outcome -> peer.connection().guarded(() -> {
                            peer.intake().addUnconfirmed(-sizeBytes);
                            if (outcome instanceof Refusal refusal) {
                                refuse(delivery, Errors.of(refusal));
                            } else {
                                answer(delivery, Accepted.getInstance());
                            }
                        }));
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
