package io.crossdock.jms.artemis.session;

import io.crossdock.api.Futures;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.jms.artemis.codec.CoreError;
import io.crossdock.jms.artemis.codec.Packets;
import io.netty.buffer.ByteBuf;
import io.vertx.core.Future;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateAddressMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateQueueMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSessionMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.CreateSharedQueueMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.RollbackMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionAcknowledgeMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionAddMetaDataMessageV2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionBindingQueryMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionCloseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionCommitMessage_V2;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionConsumerCloseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionConsumerFlowCreditMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionCreateConsumerMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionDeleteQueueMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionExpireMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionForceConsumerDelivery;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionIndividualAcknowledgeMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionQueueQueryMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionRequestProducerCreditsMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionUniqueAddMetaDataMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAAfterFailedMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAGetInDoubtXidsResponseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAGetTimeoutResponseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXAResponseMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXARollbackMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXASetTimeoutMessage;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionXASetTimeoutResponseMessage;

/** One session: acts on the packets of its channel. */
final class CoreSession {
    private static final String CLIENT_ID = "jms-client-id";
    private static final int SESSION_BYTES = 2_000;
    private static final int CONSUMER_BYTES = 1_500;

    private final Peer peer;
    private final Channel channel;
    private final Transactions transactions;
    private final Producers producers;
    private final QueueCommands queues;
    private final boolean preAcknowledge;
    private final Runnable onClosed;
    private final Map<Long, CoreConsumer> consumers = new HashMap<>();
    private boolean started;

    CoreSession(Peer peer, CreateSessionMessage create, Runnable onClosed) {
        peer.broker.memory().holdState("session", SESSION_BYTES);
        this.peer = peer;
        this.onClosed = onClosed;
        channel = new Channel(peer, create.getSessionChannelID(), create.getWindowSize());
        transactions = new Transactions(peer, create);
        producers = new Producers(peer, channel, transactions, create.getDefaultAddress());
        queues = new QueueCommands(peer);
        preAcknowledge = create.isPreAcknowledge();
    }

    /** Takes a frame from its channel on. The connection's next frame waits for the result. */
    Future<?> handle(byte type, ByteBuf frame) {
        int sizeBytes = frame.readableBytes();
        Future<?> done = Futures.done();
        if (Packets.carriesMessage(type)) {
            producers.handle(type, frame.skipBytes(Long.BYTES), channel.count(sizeBytes));
        } else {
            Packet packet = Packets.read(type, frame);
            if (packet.isRequiresConfirmations()) {
                channel.count(sizeBytes);
            }
            done = handle(packet);
        }
        if (producers.isIdle()) {
            channel.confirmAll(false);
        }
        return done;
    }

    private Future<?> handle(Packet packet) {
        if (packet instanceof SessionAcknowledgeMessage ack) {
            acknowledge(ack.getConsumerID(), ack.getMessageID(), false, ack.isRequiresResponse());
        } else if (packet instanceof SessionIndividualAcknowledgeMessage ack) {
            acknowledge(ack.getConsumerID(), ack.getMessageID(), true, ack.isRequiresResponse());
        } else if (packet instanceof SessionConsumerFlowCreditMessage flow) {
            consumer(flow.getConsumerID()).ifPresent(consumer -> consumer.grant(flow.getCredits()));
        } else if (packet instanceof SessionRequestProducerCreditsMessage request) {
            producers.request(request);
        } else if (packet instanceof SessionExpireMessage expire) {
            consumer(expire.getConsumerID()).ifPresent(consumer -> consumer.expired(expire.getMessageID()));
        } else if (packet instanceof SessionForceConsumerDelivery force) {
            peer.sends
                    .arrived()
                    .onComplete(arrived ->
                            consumer(force.getConsumerID()).ifPresent(consumer -> consumer.force(force.getSequence())));
        } else if (packet.getType() == PacketImpl.SESS_START) {
            setStarted(true);
        } else if (packet.getType() == PacketImpl.SESS_STOP) {
            setStarted(false);
            channel.answer(-1, null);
        } else if (!transact(packet)) {
            return define(packet);
        }
        return Futures.done();
    }

    private Optional<CoreConsumer> consumer(long id) {
        return Optional.ofNullable(consumers.get(id));
    }

    private void setStarted(boolean value) {
        started = value;
        consumers.values().forEach(consumer -> consumer.setStarted(value));
    }

    private void acknowledge(long consumerId, long messageId, boolean alone, boolean answered) {
        CoreConsumer consumer = consumers.get(consumerId);
        answer(-1, answered, () -> {
            Work work = transactions.ofAcks();
            if (consumer != null) {
                return consumer.acknowledge(messageId, alone, work, answered);
            }
            Refusal gone = Refusal.conflict(
                    "a message was acknowledged after its consumer had closed, and has gone back to its queue");
            if (work != null) {
                work.doom(gone);
            }
            return answered ? Future.failedFuture(gone) : Futures.done();
        });
    }

    /** A failure that the client would never hear of ends its connection. */
    private Future<?> answer(long correlation, boolean answered, Supplier<Future<?>> action) {
        return peer.owing(Futures.attempt(() -> action.get().mapEmpty()).andThen(done -> {
            if (answered) {
                channel.answer(correlation, done.cause());
            } else if (done.failed()) {
                peer.socket.close(CoreError.from(done.cause()).text());
            }
        }));
    }

    private Future<?> respond(Supplier<Future<? extends Packet>> action) {
        return peer.owing(Futures.attempt(() -> action.get().<Packet>map(packet -> packet))
                .onSuccess(channel::send)
                .onFailure(why -> channel.answer(-1, why)));
    }

    /** These do not hold the input, since the connection's other sessions may have to make the room that a commit waits for. */
    private boolean transact(Packet packet) {
        if (packet instanceof SessionCommitMessage_V2) {
            answer(packet.getCorrelationID(), true, transactions::commit);
        } else if (packet instanceof RollbackMessage rollback) {
            boolean oldestFailed = rollback.isConsiderLastMessageAsDelivered() && transactions.acksAtOnce();
            answer(
                    -1,
                    true,
                    () -> transactions
                            .rollBack(Settlement.FAIL)
                            .compose(done -> oldestFailed ? onEach(CoreConsumer::failOldest) : Futures.done())
                            .compose(done -> onEach(CoreConsumer::takeBack)));
        } else if (packet instanceof SessionXAAfterFailedMessage failed) {
            answer(-1, false, () -> {
                transactions.failedOver(failed.getXid());
                return Futures.done();
            });
        } else if (packet.getType() == PacketImpl.SESS_XA_INDOUBT_XIDS) {
            respond(() -> peer.branches.prepared().map(SessionXAGetInDoubtXidsResponseMessage::new));
        } else if (packet.getType() == PacketImpl.SESS_XA_GET_TIMEOUT) {
            channel.send(new SessionXAGetTimeoutResponseMessage(0));
        } else if (packet instanceof SessionXASetTimeoutMessage) {
            // That is how an XAResource says that it has no time-outs of its own.
            channel.send(new SessionXASetTimeoutResponseMessage(false));
        } else {
            return xa(packet);
        }
        return true;
    }

    private boolean xa(Packet packet) {
        Future<Integer> code;
        try {
            code = transactions.xa(packet);
        } catch (CoreError | Refusal refused) {
            code = Future.failedFuture(refused);
        }
        if (code == null) {
            return false;
        }
        Future<Integer> ended = packet instanceof SessionXARollbackMessage
                ? code.eventually(() -> onEach(CoreConsumer::takeBack))
                : code;
        respond(() -> ended.map(result -> new SessionXAResponseMessage(false, result, null))
                .otherwise(failure -> {
                    CoreError error = CoreError.from(failure);
                    return new SessionXAResponseMessage(true, error.xaCode(), error.text());
                }));
        return true;
    }

    private Future<Void> onEach(Function<CoreConsumer, Future<?>> action) {
        return Futures.settled(
                List.copyOf(consumers.values()).stream().map(action).toList());
    }

    /** A client that comes back sends these without waiting, so each holds the input until it is done. */
    private Future<?> define(Packet packet) {
        if (packet instanceof SessionBindingQueryMessage query) {
            return respond(() -> Future.succeededFuture(
                    queues.describeAddress(query.getAddress().toString())));
        } else if (packet instanceof SessionQueueQueryMessage query) {
            return respond(() -> peer.sends
                    .arrived()
                    .compose(
                            arrived -> queues.describeQueue(query.getQueueName().toString(), true)));
        } else if (packet instanceof CreateAddressMessage create) {
            return answer(-1, create.isRequiresResponse(), Futures::done);
        } else if (packet instanceof CreateQueueMessage_V2 create) {
            return answer(
                    -1,
                    create.isRequiresResponse(),
                    () -> peer.sends.arrived().compose(arrived -> queues.create(create)));
        } else if (packet instanceof CreateSharedQueueMessage_V2 create) {
            return answer(
                    -1,
                    create.isRequiresResponse(),
                    () -> peer.sends.arrived().compose(arrived -> queues.create(create)));
        } else if (packet instanceof SessionDeleteQueueMessage delete) {
            return answer(
                    -1,
                    true,
                    () -> peer.sends
                            .arrived()
                            .compose(arrived ->
                                    queues.delete(delete.getQueueName().toString())));
        } else if (packet instanceof SessionCreateConsumerMessage create) {
            return create.isRequiresResponse()
                    ? respond(() -> addConsumer(create)
                            .compose(added ->
                                    queues.describeQueue(create.getQueueName().toString(), false)))
                    : answer(-1, false, () -> addConsumer(create));
        } else if (packet instanceof SessionConsumerCloseMessage close) {
            return answer(-1, true, () -> removeConsumer(close.getConsumerID(), Ending.CLOSED));
        } else if (packet instanceof SessionUniqueAddMetaDataMessage data) {
            return answer(
                    -1,
                    true,
                    () -> data.getKey().equals(CLIENT_ID) ? peer.identify(this, data.getData(), true) : Futures.done());
        } else if (packet instanceof SessionAddMetaDataMessageV2 data) {
            return answer(
                    -1,
                    data.isRequiresConfirmations(),
                    () -> data.getKey().equals(CLIENT_ID)
                            ? peer.identify(this, data.getData(), false)
                            : Futures.done());
        } else if (packet instanceof SessionCloseMessage) {
            // The answer also says that every send before it has been stored.
            return answer(
                    -1,
                    true,
                    () -> peer.sends
                            .arrived()
                            .compose(arrived -> close(Ending.CLOSED))
                            .onSuccess(closed -> {
                                peer.sessionClosed(this);
                                if (producers.isIdle()) {
                                    channel.confirmAll(true);
                                }
                            }));
        }
        return Futures.done();
    }

    private Future<Void> addConsumer(SessionCreateConsumerMessage create) {
        if (!create.isRequiresResponse()) {
            peer.noteResumed();
        }
        return queues.feed(create).compose(feed -> addConsumer(create, feed));
    }

    private Future<Void> addConsumer(SessionCreateConsumerMessage create, QueueCommands.Feed feed) {
        long id = create.getID();
        if (consumers.containsKey(id)) {
            throw Refusal.conflict("the consumer " + id + " exists already");
        }
        CoreConsumer consumer = new CoreConsumer(peer, channel, create, feed, preAcknowledge);
        peer.broker.memory().holdState("consumer", CONSUMER_BYTES);
        consumers.put(id, consumer);
        return peer.sends
                .arrived()
                .compose(arrived -> consumer.open())
                .onSuccess(opened -> consumer.setStarted(started))
                .recover(
                        refused -> removeConsumer(id, Ending.CLOSED).transform(closed -> Future.failedFuture(refused)));
    }

    private Future<Void> removeConsumer(long id, Ending ending) {
        CoreConsumer consumer = consumers.remove(id);
        if (consumer == null) {
            return Futures.done();
        }
        peer.broker.memory().holdState("consumer", -CONSUMER_BYTES);
        return consumer.close(ending);
    }

    /** The socket or the broker may have room again. */
    void resume() {
        producers.resume();
        consumers.values().forEach(CoreConsumer::flow);
    }

    Future<Void> close(Ending ending) {
        onClosed.run();
        producers.dropChunks();
        peer.broker.memory().holdState("session", -SESSION_BYTES);
        List<Future<?>> ends = new ArrayList<>();
        List.copyOf(consumers.keySet()).forEach(id -> ends.add(removeConsumer(id, ending)));
        ends.add(transactions.rollBack(ending == Ending.INTERRUPTED ? Settlement.REQUEUE : Settlement.FAIL));
        return Futures.settled(ends);
    }
}
