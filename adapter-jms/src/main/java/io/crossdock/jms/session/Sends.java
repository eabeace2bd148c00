package io.crossdock.jms.session;

import io.crossdock.api.Address;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.Transaction;
import io.crossdock.jms.codec.Inbound;
import io.crossdock.jms.codec.JmsDestinations;
import io.crossdock.jms.codec.JmsError;
import io.crossdock.jms.delivery.JmsTransaction;
import io.crossdock.jms.delivery.Peer;
import io.crossdock.jms.failover.History;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.command.ProducerAck;
import org.apache.activemq.command.ProducerId;
import org.apache.activemq.command.ProducerInfo;
import org.jspecify.annotations.Nullable;

/** One connection's producers: publishes what they send, and answers once it is stored. */
final class Sends {
    /** Up to this much may wait for room while acknowledgements, which make the room, are still read. */
    private static final long MAX_WAITING_BYTES = 32 << 20;

    private final Peer peer;
    private final Inbound inbound;
    private final JmsTransactions transactions;
    private final History history;
    private final Runnable pressureChanged;
    private final Set<ProducerId> windowed = new HashSet<>();
    private @Nullable ActiveMQDestination lastDestination;
    private List<Address> lastAddresses = List.of();
    private long unconfirmedBytes;
    private boolean lost;
    private @Nullable Promise<Void> arrival;

    Sends(Peer peer, JmsTransactions transactions, History history, Runnable pressureChanged) {
        this.peer = peer;
        Limits limits = peer.shared().host().limits();
        inbound = new Inbound(peer.shared().format(), limits, peer.broker().loop());
        this.transactions = transactions;
        this.history = history;
        this.pressureChanged = pressureChanged;
        peer.broker().onPressure(() -> {
            pressureChanged.run();
            if (peer.broker().isBlocked()) {
                peer.broker().loop().execute(this::stopWaiting);
            }
        });
    }

    void addProducer(ProducerInfo info) {
        if (info.getWindowSize() > 0 && info.getProducerId() != null) {
            Peer.checkRoom(windowed.size(), "producers with a window");
            windowed.add(info.getProducerId());
        }
        if (info.getDestination() != null) {
            lastDestination = null;
            addresses(info.getDestination()).forEach(peer.broker()::checkPublish);
        }
    }

    void removeProducers(Predicate<ProducerId> which) {
        windowed.removeIf(which);
    }

    void send(ActiveMQMessage sent, byte[] original) {
        MessageId id = sent.getMessageId();
        if (id == null || id.getProducerId() == null || id.getProducerId().getConnectionId() == null) {
            throw Refusal.invalid("a message needs an id");
        }
        JmsTransaction transaction = null;
        try {
            if (sent.getTransactionId() != null) {
                transaction = transactions.require(sent.getTransactionId());
                transaction.publish(() -> messages(sent, original));
                answer(sent, null);
            } else if (history.isReplay(id)) {
                peer.shared().host().counter("openwire.replaysDropped").increment();
                answer(sent, null);
            } else {
                publish(sent, messages(sent, original), original.length);
            }
        } catch (Refusal | JmsError refused) {
            if (transaction != null && !sent.isResponseRequired()) {
                // Nobody waits for this send, so the commit is what tells the application.
                transaction.doom(JmsError.from(refused).text());
                answer(sent, null);
            } else {
                answer(sent, refused);
            }
        }
    }

    private List<Message> messages(ActiveMQMessage sent, byte[] original) {
        List<Address> addresses = addresses(sent.getDestination());
        addresses.forEach(peer.temporaries()::checkExists);
        Message first = inbound.toMessage(sent, original, addresses.get(0));
        return addresses.size() == 1
                ? List.of(first)
                : addresses.stream()
                        .map(to -> first.toBuilder().address(to).build())
                        .toList();
    }

    private List<Address> addresses(ActiveMQDestination destination) {
        if (lastDestination == null || !lastDestination.equals(destination)) {
            lastAddresses = JmsDestinations.parts(destination).stream()
                    .map(this::address)
                    .toList();
            lastDestination = destination;
        }
        return lastAddresses;
    }

    private Address address(ActiveMQDestination part) {
        if (JmsDestinations.queuePattern(part) != null) {
            throw JmsError.invalidDestination(
                    "cannot send to " + Text.quote(part.getPhysicalName()) + ", which has a wildcard");
        }
        return JmsDestinations.resolve(part, peer.broker().queues());
    }

    private void publish(ActiveMQMessage sent, List<Message> messages, int sizeBytes) {
        Confirmation confirmation = outcome -> confirmed(sent, outcome, sizeBytes);
        StateChange mark = history.mark(sent, messages.get(0).address());
        if (messages.size() == 1 && mark == null) {
            unconfirmedBytes += sizeBytes;
            peer.broker().publish(messages.get(0), confirmation);
            return;
        }
        Transaction together = peer.broker().begin();
        try {
            messages.forEach(together::publish);
        } catch (Refusal refusal) {
            together.rollback(null);
            throw refusal;
        }
        if (mark != null) {
            together.change(mark);
        }
        unconfirmedBytes += sizeBytes;
        together.commit()
                .onSuccess(confirmation::confirmed)
                .onFailure(why -> confirmation.confirmed(Refusal.from(why)));
    }

    private void confirmed(ActiveMQMessage sent, Outcome outcome, int sizeBytes) {
        if (outcome instanceof Outcome.Accepted) {
            history.stored(sent.getMessageId());
        }
        if (outcome instanceof Outcome.Accepted || !lost) {
            answer(sent, outcome instanceof Refusal refusal ? refusal : null);
        }
        if (unconfirmedBytes > MAX_WAITING_BYTES) {
            pressureChanged.run();
        }
        unconfirmedBytes -= sizeBytes;
        if (unconfirmedBytes == 0) {
            stopWaiting();
        }
    }

    private void answer(ActiveMQMessage sent, @Nullable Throwable failure) {
        peer.out().answer(sent, failure);
        ProducerId producer = sent.getMessageId().getProducerId();
        if (!sent.isResponseRequired() && windowed.contains(producer)) {
            peer.out().send(new ProducerAck(producer, sent.getSize()));
        }
    }

    /** From now on a refused send gets no answer, so that a {@code failover:} client repeats it on its next socket. */
    void socketIsGoing() {
        lost = true;
    }

    boolean isFull() {
        return peer.broker().isCongested() && (!peer.broker().isBlocked() || unconfirmedBytes > MAX_WAITING_BYTES);
    }

    /**
     * Completes when all sends are confirmed or blocked. Blocked sends may need this client's consumers to make room.
     */
    Future<Void> arrived() {
        if (unconfirmedBytes == 0 || peer.broker().isBlocked()) {
            return Future.succeededFuture();
        }
        if (arrival == null) {
            arrival = Promise.promise();
        }
        return arrival.future();
    }

    private void stopWaiting() {
        Promise<Void> waiting = arrival;
        arrival = null;
        if (waiting != null) {
            waiting.complete();
        }
    }
}
