package io.crossdock.jms.session;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Address;
import io.crossdock.api.Futures;
import io.crossdock.api.Limits;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.Text;
import io.crossdock.api.kit.PendingSends;
import io.crossdock.jms.codec.Inbound;
import io.crossdock.jms.codec.JmsDestinations;
import io.crossdock.jms.codec.JmsError;
import io.crossdock.jms.delivery.JmsTransaction;
import io.crossdock.jms.delivery.Peer;
import io.crossdock.jms.failover.History;
import io.crossdock.jms.schedule.Schedule;
import io.crossdock.jms.schedule.Scheduler;
import io.vertx.core.Future;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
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

    private final Peer peer;
    private final Inbound inbound;
    private final JmsTransactions transactions;
    private final History history;
    private final PendingSends pending;
    private final Set<ProducerId> windowed = new HashSet<>();
    private @Nullable ActiveMQDestination lastDestination;
    private List<Address> lastAddresses = List.of();

    private boolean lost;

    Sends(Peer peer, JmsTransactions transactions, History history, Runnable pressureChanged) {
        this.peer = peer;
        Limits limits = peer.shared().host().limits();
        inbound = new Inbound(peer.shared().format(), limits, peer.broker().loop());
        this.transactions = transactions;
        this.history = history;
        pending = new PendingSends(peer.broker(), pressureChanged);
    }

    void addProducer(ProducerInfo info) {
        if (info.getWindowSize() > 0 && info.getProducerId() != null) {
            Peer.checkRoom(windowed.size(), "producers with a window");
            windowed.add(info.getProducerId());
        }
        if (info.getDestination() != null && !Requests.isFor(info.getDestination())) {
            lastDestination = null;
            addresses(info.getDestination()).forEach(peer.broker()::checkPublish);
        }
    }

    void removeProducers(Predicate<ProducerId> which) {
        windowed.removeIf(which);
    }

    /** The next command waits for the result, which for an ordinary message is there at once. */
    Future<?> send(ActiveMQMessage sent, byte[] original) {
        MessageId id = sent.getMessageId();
        if (id == null || id.getProducerId() == null || id.getProducerId().getConnectionId() == null) {
            throw Refusal.invalid("a message needs an id");
        }
        JmsTransaction transaction = null;
        try {
            transaction = sent.getTransactionId() == null ? null : transactions.require(sent.getTransactionId());
            Map<String, @Nullable Object> properties = inbound.properties(sent);
            if (transaction == null && history.isReplay(id)) {
                peer.shared().host().counter("openwire.replaysDropped").increment();
                answer(sent, null);
            } else if (Requests.isFor(sent.getDestination())) {
                return answerAfter(
                        sent, null, arrived().compose(arrived -> new Requests(peer).answer(sent, properties)));
            } else if (Schedule.isAskedFor(properties)) {
                return answerAfter(sent, transaction, schedule(sent, properties, original, transaction));
            } else if (transaction != null) {
                transaction.publish(() -> messages(sent, properties, original));
                answer(sent, null);
            } else {
                List<Message> messages = messages(sent, properties, original);
                pending.publish(
                        messages, history.mark(sent, messages.get(0).address()), outcome -> confirmed(sent, outcome));
            }
        } catch (Refusal | JmsError refused) {
            refuse(sent, transaction, refused);
        }
        return Futures.done();
    }

    private Future<?> answerAfter(ActiveMQMessage sent, @Nullable JmsTransaction transaction, Future<?> work) {
        return work.onSuccess(done -> answer(sent, null)).onFailure(why -> refuse(sent, transaction, why));
    }

    private void refuse(ActiveMQMessage sent, @Nullable JmsTransaction transaction, Throwable why) {
        if (transaction != null && !sent.isResponseRequired()) {
            // Nobody waits for this send, so the commit is what tells the application.
            transaction.doom(JmsError.from(why).text());
            answer(sent, null);
        } else {
            answer(sent, why);
        }
    }

    /** It is stored under the message's id, so a send that is replayed makes no second one. */
    private Future<?> schedule(
            ActiveMQMessage sent,
            Map<String, @Nullable Object> properties,
            byte[] original,
            @Nullable JmsTransaction transaction) {
        List<Message> messages = messages(sent, properties, original);
        if (messages.size() > 1) {
            throw JmsError.unsupported("a cron or repeating schedule for a composite destination");
        }
        Address to = messages.get(0).address();
        peer.broker().checkPublish(to);
        // A body that cannot be read is refused now, and not each time that it is due.
        messages.get(0).sentContent();
        StateChange change = Schedule.of(peer.broker(), to, original, properties)
                .storedAs(sent.getMessageId().toString());
        AdapterHost namespace = peer.shared().host().of(peer.broker());
        return Scheduler.checkRoom(namespace).compose(room -> {
            if (transaction == null) {
                return peer.broker().state().write(List.of(change)).onSuccess(stored -> Scheduler.added(namespace));
            }
            transaction.change(change, () -> Scheduler.added(namespace));
            return Futures.done();
        });
    }

    private List<Message> messages(ActiveMQMessage sent, Map<String, @Nullable Object> properties, byte[] original) {
        List<Address> addresses = addresses(sent.getDestination());
        addresses.forEach(peer.temporaries()::checkExists);
        Message first = inbound.toMessage(sent, properties, original, addresses.get(0));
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

    private void confirmed(ActiveMQMessage sent, Outcome outcome) {
        if (outcome instanceof Outcome.Accepted) {
            history.stored(sent.getMessageId());
        }
        if (outcome instanceof Outcome.Accepted || !lost) {
            answer(sent, outcome instanceof Refusal refusal ? refusal : null);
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
        return pending.isFull();
    }

    Future<Void> arrived() {
        return pending.arrived();
    }
}
