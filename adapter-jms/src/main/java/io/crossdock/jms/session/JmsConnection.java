package io.crossdock.jms.session;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.crossdock.api.AdapterHost;
import io.crossdock.api.Client;
import io.crossdock.api.CloseReason;
import io.crossdock.api.Connection;
import io.crossdock.api.QueueSpec;
import io.crossdock.api.Queues;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.Session;
import io.crossdock.api.Text;
import io.crossdock.api.kit.ActiveMqNames;
import io.crossdock.api.kit.JmsNames;
import io.crossdock.api.kit.JmsSubscription;
import io.crossdock.api.kit.JmsTemporaries;
import io.crossdock.jms.advisory.Advisories;
import io.crossdock.jms.advisory.Announcements;
import io.crossdock.jms.codec.JmsDestinations;
import io.crossdock.jms.codec.JmsError;
import io.crossdock.jms.codec.Replies;
import io.crossdock.jms.codec.Wire;
import io.crossdock.jms.delivery.ConsumerEnd;
import io.crossdock.jms.delivery.JmsConsumer;
import io.crossdock.jms.delivery.JmsTransaction;
import io.crossdock.jms.delivery.Peer;
import io.crossdock.jms.delivery.Shared;
import io.crossdock.jms.failover.History;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.Command;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.ConsumerControl;
import org.apache.activemq.command.ConsumerId;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DataStructure;
import org.apache.activemq.command.DestinationInfo;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.MessagePull;
import org.apache.activemq.command.ProducerId;
import org.apache.activemq.command.ProducerInfo;
import org.apache.activemq.command.RemoveInfo;
import org.apache.activemq.command.RemoveSubscriptionInfo;
import org.apache.activemq.command.SessionId;
import org.apache.activemq.command.TransactionInfo;

/** One JMS connection, from its ConnectionInfo to its end: acts on its commands, on its socket's loop. */
final class JmsConnection {
    private static final Future<Void> DONE = Future.succeededFuture();

    private final Peer peer;

    private final History history;
    private final Session identity;
    private final JmsTransactions transactions;
    private final Sends sends;
    private final Advisories advisories;
    private final Announcements announcements;
    private final Set<Object> announced = new HashSet<>();
    private final Map<ConsumerId, JmsConsumer> consumers = new HashMap<>();
    private int unansweredAcks;

    private JmsConnection(Peer peer, Session identity, History history, Runnable pressureChanged) {
        this.peer = peer;
        this.identity = identity;

        this.history = history;
        transactions = new JmsTransactions(peer, history);
        sends = new Sends(peer, transactions, history, pressureChanged);
        advisories = new Advisories(peer, identity);
        peer.out().beforeDelivery(message -> advisories.introduce(message.getReplyTo()));
        announcements = Announcements.of(peer.shared().host().of(peer.broker()));
    }

    /**
     * A client that reconnects may be ahead of the broker's noticing that its old socket is dead. So it first takes over
     * its connection id, which a second session holds until all else of the old connection has ended.
     */
    static Future<JmsConnection> open(
            Shared shared, Connection socket, Replies out, ConnectionInfo info, Runnable pressureChanged) {
        if (info.getConnectionId() == null || info.getClientId() == null) {
            return Future.failedFuture(Refusal.invalid("a connection needs an id and a client id"));
        }
        Client client = new Client(Wire.PROTOCOL, info.getClientId(), socket.remoteAddress());
        byte[] password = info.getPassword() == null ? null : info.getPassword().getBytes(UTF_8);
        Runnable displaced = () -> socket.close(CloseReason.REFUSED, "its client connected again");
        return shared.host().login(socket, client, info.getUserName(), password).compose(broker -> {
            broker.createQueuesWith(JmsNames.QUEUE_SETTINGS);
            AdapterHost namespace = shared.host().of(broker);
            Session identity = namespace.system(Wire.PROTOCOL);
            return identity.lock(History.lockName(historyKey(broker, info)), true, displaced)
                    .compose(ours -> broker.lock(JmsNames.clientLock(client.id()), false, displaced))
                    .recover(taken -> broker.close()
                            .eventually(identity::close)
                            .compose(closed -> Future.failedFuture(
                                    Refusal.from(taken).reason() != Reason.CONFLICT
                                            ? taken
                                            : new JmsError(
                                                    "InvalidClientIDException",
                                                    "the client id " + Text.quote(client.id())
                                                            + " is in use by another connection"))))
                    .compose(locked -> History.open(historyKey(broker, info), info, broker, namespace.cluster()))
                    .map(history -> {
                        Peer peer = new Peer(shared, out, broker, new JmsTemporaries(broker), info.isFaultTolerant());
                        JmsConnection connection = new JmsConnection(peer, identity, history, pressureChanged);
                        ConnectionInfo shown = new ConnectionInfo(info.getConnectionId());
                        shown.setClientId(info.getClientId());
                        shown.setUserName(broker.user());
                        shown.setClientIp(socket.remoteAddress());
                        connection.announce(info.getConnectionId(), shown);
                        return connection;
                    });
        });
    }

    private static String historyKey(Session broker, ConnectionInfo info) {
        return broker.user() + "/" + info.getConnectionId();
    }

    /** Answers the command, now or later. The next command waits for the result. */
    Future<?> handle(Command command, byte[] bytes) {
        try {
            if (command instanceof ActiveMQMessage message) {
                return sends.send(message, bytes);
            }
            if (command instanceof MessageAck ack) {
                acknowledge(ack);
                return DONE;
            }
            if (command instanceof TransactionInfo info) {
                transactions.handle(info);
                return DONE;
            }
            return act(command).andThen(result -> peer.out().answer(command, result.cause()));
        } catch (Refusal | JmsError refused) {
            peer.out().answer(command, refused);
            return DONE;
        }
    }

    /** A command that reads or removes a destination first waits for this connection's asynchronous sends to arrive. */
    private Future<?> act(Command command) {
        if (command instanceof MessagePull pull) {
            return sends.arrived().andThen(arrived -> pull(pull));
        } else if (command instanceof ConsumerInfo info) {
            return sends.arrived().compose(arrived -> addConsumer(info));
        } else if (command instanceof DestinationInfo info) {
            return sends.arrived().compose(arrived -> change(info));
        } else if (command instanceof RemoveInfo remove) {
            return remove(remove);
        } else if (command instanceof RemoveSubscriptionInfo remove) {
            return unsubscribe(String.valueOf(remove.getSubscriptionName()));
        } else if (command instanceof ProducerInfo info) {
            sends.addProducer(info);
            if (info.getDestination() != null && info.getProducerId() != null) {
                Peer.checkRoom(announced.size() - consumers.size(), "producers");
                announce(info.getProducerId(), info);
            }
        } else if (command instanceof ConsumerControl control && consumers.containsKey(control.getConsumerId())) {
            consumers.get(control.getConsumerId()).setPrefetch(control.getPrefetch());
        }
        return DONE;
    }

    private void pull(MessagePull pull) {
        JmsConsumer consumer = consumers.get(pull.getConsumerId());
        if (consumer != null) {
            consumer.pull(pull.getTimeout());
        }
    }

    private void acknowledge(MessageAck ack) {
        JmsConsumer consumer = consumers.get(ack.getConsumerId());
        JmsTransaction transaction = ack.getTransactionId() == null || ack.isDeliveredAck()
                ? null
                : transactions.require(ack.getTransactionId());
        if (consumer == null && transaction != null) {
            transaction.doom("it acknowledged messages of a consumer that is closed");
        }
        Future<?> settled = consumer == null ? DONE : consumer.acknowledge(ack, transaction);
        unansweredAcks++;
        settled.onComplete(stored -> {
            unansweredAcks--;
            peer.out().answer(ack, stored.cause());
        });
    }

    private Future<?> addConsumer(ConsumerInfo info) {
        ConsumerId id = info.getConsumerId();
        if (id == null || id.getConnectionId() == null) {
            throw Refusal.invalid("a consumer needs an id");
        }
        // A consumer that was being made when its socket broke is replayed twice.
        if (consumers.containsKey(id)) {
            return DONE;
        } else if (Advisories.isAdvisory(info)) {
            return advisories.add(info);
        }
        Peer.checkRoom(consumers.size(), "consumers");
        JmsConsumer consumer = new JmsConsumer(peer, info);
        consumers.put(id, consumer);
        return consumer.open().onSuccess(opened -> announce(id, info)).recover(refused -> {
            consumers.remove(id);
            // A client that replays its consumers ignores the answers, and would wait on this one for ever.
            if (history.isResumed()) {
                peer.reconnectsAfter(refused);
            }
            return consumer.close(ConsumerEnd.INTERRUPTED).transform(closed -> Future.failedFuture(refused));
        });
    }

    private Future<?> remove(RemoveInfo remove) {
        DataStructure id = remove.getObjectId();
        if (id instanceof SessionId) {
            advisories.removeAll(consumer -> consumer.getParentId().equals(id));
            withdraw(each -> id.equals(
                    each instanceof ConsumerId consumer
                            ? consumer.getParentId()
                            : each instanceof ProducerId producer ? producer.getParentId() : null));
        } else if (announced.remove(id)) {
            announcements.remove(identity, id);
        }
        if (id instanceof ProducerId) {
            sends.removeProducers(id::equals);
        } else if (id instanceof SessionId) {
            sends.removeProducers(producer -> producer.getParentId().equals(id));
            return closeConsumers(consumer -> consumer.getParentId().equals(id), ConsumerEnd.after(remove));
        } else if (id instanceof ConsumerId consumerId) {
            advisories.remove(consumerId);
            JmsConsumer consumer = consumers.remove(consumerId);
            return consumer == null ? DONE : consumer.close(ConsumerEnd.after(remove));
        }
        return DONE;
    }

    private void announce(Object id, Command info) {
        announced.add(id);
        announcements.add(identity, id, info);
    }

    private void withdraw(Predicate<Object> which) {
        for (Object id : announced.stream().filter(which).toList()) {
            announced.remove(id);
            announcements.remove(identity, id);
        }
    }

    private Future<?> closeConsumers(Predicate<ConsumerId> which, ConsumerEnd end) {
        return Future.join(consumers.keySet().stream().filter(which).toList().stream()
                .map(id -> requireNonNull(consumers.remove(id)).close(end))
                .toList());
    }

    private Future<?> change(DestinationInfo info) {
        ActiveMQDestination destination =
                JmsDestinations.parts(info.getDestination()).get(0);
        if (info.getDestination().isComposite() || JmsDestinations.queuePattern(destination) != null) {
            throw JmsError.unsupported("creating or destroying several destinations at once");
        }
        Queues queues = peer.broker().queues();
        String name = JmsDestinations.resolve(destination, queues).name();
        if (destination.isTemporary()) {
            return info.isAddOperation()
                    ? peer.temporaries().create(destination.isTopic(), JmsDestinations.name(destination))
                    : peer.temporaries().delete(name);
        }
        if (destination.isTopic()) {
            return DONE;
        }
        if (queues.isForSubscription(name)) {
            throw JmsError.invalidDestination(
                    Text.quote(name) + " is a name for a subscription, and no queue to create or delete");
        }
        if (info.isAddOperation()) {
            return queues.declare(QueueSpec.named(name).withSettings(JmsNames.QUEUE_SETTINGS))
                    .compose(declared -> ActiveMqNames.bindVirtualTopic(name, queues));
        }
        return queues.find(name) == null
                ? DONE
                : queues.describe(name)
                        .compose(status -> status.consumers() == 0
                                ? queues.delete(name)
                                : Future.failedFuture(Refusal.conflict(Text.quote(name) + " still has a consumer")));
    }

    private Future<?> unsubscribe(String name) {
        JmsSubscription subscription = new JmsSubscription(peer.broker(), name, false, true);
        return subscription
                .stored()
                .compose(stored -> stored.isEmpty()
                        ? Future.failedFuture(
                                JmsError.invalidDestination("there is no durable subscription " + Text.quote(name)))
                        : subscription.leave(true));
    }

    /** Whether reading must stop until sends are confirmed. */
    boolean isFull() {
        return sends.isFull();
    }

    void writable() {
        consumers.values().forEach(JmsConsumer::writable);
    }

    Future<Void> close(RemoveInfo remove) {
        return end(ConsumerEnd.after(remove), () -> {
            history.erase();
            return DONE;
        });
    }

    boolean owesAnswers() {
        return unansweredAcks > 0 || transactions.owesAnswers();
    }

    void giveUpAnswers() {
        transactions.reportCommitsInDoubt();
    }

    Future<Void> lost(boolean brokerStopping) {
        sends.socketIsGoing();
        return end(brokerStopping ? ConsumerEnd.INTERRUPTED : ConsumerEnd.LOST, history::save);
    }

    private Future<Void> end(ConsumerEnd end, Supplier<Future<Void>> leaveHistory) {
        transactions.rollBackOpen();
        advisories.removeAll(any -> true);
        withdraw(any -> true);
        peer.broker().refuseWhenBlocked();
        // The session closes after the history is stored, since a node that stops waits only for its sessions.
        return closeConsumers(any -> true, end)
                .eventually(sends::arrived)
                .eventually(transactions::ended)
                .transform(ended -> leaveHistory.get())
                .eventually(peer.broker()::close)
                .transform(left -> identity.close());
    }
}
