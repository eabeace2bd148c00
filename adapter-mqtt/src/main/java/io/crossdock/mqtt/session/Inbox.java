package io.crossdock.mqtt.session;

import io.crossdock.api.Address;
import io.crossdock.api.Confirmation;
import io.crossdock.api.Futures;
import io.crossdock.api.Message;
import io.crossdock.api.Outcome;
import io.crossdock.api.Reason;
import io.crossdock.api.Refusal;
import io.crossdock.api.StateChange;
import io.crossdock.api.Topic;
import io.crossdock.api.Transaction;
import io.crossdock.mqtt.codec.FieldReader;
import io.crossdock.mqtt.codec.IncomingMessages;
import io.crossdock.mqtt.codec.Packet;
import io.crossdock.mqtt.codec.PacketType;
import io.crossdock.mqtt.codec.ReasonCode;
import io.crossdock.mqtt.codec.TopicNames;
import io.crossdock.mqtt.codec.Violation;
import io.crossdock.mqtt.delivery.Peer;
import io.crossdock.mqtt.delivery.SessionWrites;
import io.crossdock.mqtt.store.StoredSession;
import io.vertx.core.Future;
import io.vertx.core.Promise;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Takes one client's publishes and answers them in order (4.6), each only once it is stored. Owned by its loop.
 *
 * <p>A QoS 2 message is routed when its PUBLISH arrives, and its packet id is remembered until the PUBREL so that a
 * repeat is not routed again. A persistent session stores the id in one transaction with the message.
 */
final class Inbox implements Confirmation {
    /** Far more than there are packet ids, so only a client that reuses ids in flight reaches it. */
    private static final int MAX_OWED_ANSWERS = 1 << 18;

    /** A PUBACK, PUBREC or PUBCOMP that is owed. */
    private final class Answer implements Confirmation {
        private final PacketType type;
        private final int packetId;
        private @Nullable ReasonCode code;
        private @Nullable Throwable refusal;
        private @Nullable Answer next;

        Answer(PacketType type, int packetId) {
            this.type = type;
            this.packetId = packetId;
        }

        @Override
        public void confirmed(Outcome outcome) {
            if (outcome instanceof Outcome.Accepted accepted) {
                send(accepted.routed() ? ReasonCode.SUCCESS : ReasonCode.NO_MATCHING_SUBSCRIBERS);
            } else {
                refuse((Refusal) outcome);
            }
        }

        void send(ReasonCode result) {
            code = result;
            flush();
        }

        void refuse(Throwable failure) {
            peer.counters().refusedPublishes().increment();
            refusal = failure;
            if (failure instanceof Violation || Refusal.from(failure).reason() != Reason.UNAVAILABLE) {
                send(ReasonCode.of(failure, PacketType.PUBLISH));
            } else {
                peer.fail(failure);
            }
        }
    }

    private final Peer peer;

    /** The QoS 2 packet ids that await a PUBREL, each with the outcome of its publish. */
    private @Nullable Map<Integer, Future<Outcome.Accepted>> received;

    private @Nullable Answer oldest;
    private @Nullable Answer newest;
    private @Nullable Topic lastSpelling;
    private @Nullable Address lastAddress;
    private @Nullable Promise<Void> closing;
    private int owed;
    private int unanswered;
    private int writesInProgress;

    /** Null unless the session is persistent. */
    private @Nullable SessionWrites writes;

    /** Ids from an earlier connection, which do not count against this one's Receive Maximum (4.9). */
    private Set<Integer> inherited = Set.of();

    Inbox(Peer peer) {
        this.peer = peer;
    }

    void persist(List<Integer> receivedPacketIds) {
        writes = new SessionWrites(peer.session());
        inherited = new HashSet<>(receivedPacketIds);
        receivedPacketIds.forEach(id -> received().put(id, Future.succeededFuture(Outcome.Accepted.ROUTED)));
    }

    void publish(Packet.Publish publish, long nowMillis) {
        if (publish.qos() == 0) {
            publishTo(this, publish, nowMillis);
        } else if (publish.qos() == 1) {
            countAgainstReceiveMaximum();
            Answer answer = owe(PacketType.PUBACK, publish.packetId());
            if (!peer.encoder().isV5() && peer.isDeniedBridgeState(publish.topic())) {
                peer.counters().refusedPublishes().increment();
                answer.send(ReasonCode.SUCCESS);
            } else {
                publishTo(answer, publish, nowMillis);
            }
        } else {
            publishOnce(publish, nowMillis);
        }
    }

    private void publishTo(Confirmation confirmation, Packet.Publish publish, long nowMillis) {
        Message message;
        try {
            message = toMessage(publish, nowMillis);
        } catch (Refusal | Violation failure) {
            if (confirmation instanceof Answer answer) {
                answer.refuse(failure);
            } else {
                refuseUnacknowledged(failure);
            }
            return;
        }
        peer.session().publish(message, confirmation);
    }

    /** Takes the outcome of a QoS 0 publish. */
    @Override
    public void confirmed(Outcome outcome) {
        if (outcome instanceof Refusal refusal) {
            refuseUnacknowledged(refusal);
        }
    }

    /** A full queue or a missing right loses a QoS 0 message. Anything else is malformed, and only a close can tell that. */
    private void refuseUnacknowledged(RuntimeException failure) {
        peer.counters().refusedPublishes().increment();
        if (!(failure instanceof Refusal refusal
                && (refusal.reason() == Reason.FULL || refusal.reason() == Reason.FORBIDDEN))) {
            peer.disconnect(ReasonCode.of(failure, PacketType.PUBLISH), failure);
        }
    }

    private void publishOnce(Packet.Publish publish, long nowMillis) {
        int packetId = publish.packetId();
        Future<Outcome.Accepted> outcome = received().get(packetId);
        if (outcome == null) {
            countAgainstReceiveMaximum();
            Future<Outcome.Accepted> first = Futures.attempt(() -> route(toMessage(publish, nowMillis), packetId));
            received().put(packetId, first);
            first.onFailure(ignored -> unanswered -= received().remove(packetId, first) ? 1 : 0);
            outcome = first;
        }
        Answer answer = owe(PacketType.PUBREC, packetId);
        outcome.onSuccess(answer::confirmed).onFailure(answer::refuse);
    }

    private Future<Outcome.Accepted> route(Message message, int packetId) {
        if (writes != null) {
            // The id may be one that is about to be forgotten.
            writes.flush();
            Transaction transaction = peer.session().begin();
            try {
                transaction.publish(message);
            } catch (Refusal refusal) {
                transaction.rollback(null);
                throw refusal;
            }
            transaction.change(StateChange.put(peer.sessionName(), key(packetId), FieldReader.NO_BYTES));
            return tracked(transaction.commitInGroup());
        }
        return peer.session().publish(message);
    }

    /** The PUBCOMP waits until the id is forgotten on disk, since the client may then use it for a new message. */
    void release(int packetId) {
        Future<Outcome.Accepted> outcome = received().remove(packetId);
        Answer answer = owe(PacketType.PUBCOMP, packetId);
        if (outcome == null) {
            answer.send(ReasonCode.PACKET_IDENTIFIER_NOT_FOUND);
            return;
        }
        if (inherited.isEmpty() || !inherited.remove(packetId)) {
            unanswered--;
        }
        SessionWrites stored = writes;
        Future<Void> forgotten = stored == null
                ? Futures.done()
                : tracked(outcome.transform(
                        ignored -> stored.store(StateChange.remove(peer.sessionName(), key(packetId)))));
        forgotten.onSuccess(ignored -> answer.send(ReasonCode.SUCCESS)).onFailure(peer::fail);
    }

    boolean owesAnswers() {
        return owed > 0;
    }

    /** Completes once no change to the session's stored state is under way. */
    Future<Void> close() {
        closing = Promise.promise();
        // Waiting for disk space would keep the client id locked. The client repeats what was not acknowledged.
        peer.session().refuseWhenBlocked();
        return writesInProgress == 0 ? Futures.done() : closing.future();
    }

    private <T> Future<T> tracked(Future<T> write) {
        writesInProgress++;
        return write.onComplete(ignored -> {
            if (--writesInProgress == 0 && closing != null) {
                closing.tryComplete();
            }
        });
    }

    @SuppressWarnings("ReferenceEquality") // The decoder reuses the instance while the topic repeats.
    private Message toMessage(Packet.Publish publish, long nowMillis) {
        if (publish.topic() != lastSpelling || lastAddress == null) {
            lastAddress = TopicNames.address(publish.topic());
            lastSpelling = publish.topic();
        }
        return IncomingMessages.toMessage(publish, lastAddress, nowMillis);
    }

    private void countAgainstReceiveMaximum() {
        int max = peer.options().receiveMaximum();
        if (++unanswered > max && peer.encoder().isV5()) {
            throw new Violation(
                    ReasonCode.RECEIVE_MAXIMUM_EXCEEDED,
                    "more than mqtt.receiveMaximum (" + max + ") publishes are unacknowledged");
        }
    }

    private Answer owe(PacketType type, int packetId) {
        Answer answer = new Answer(type, packetId);
        if (newest == null) {
            oldest = answer;
        } else {
            newest.next = answer;
        }
        newest = answer;
        if (++owed > MAX_OWED_ANSWERS) {
            throw new Violation(ReasonCode.QUOTA_EXCEEDED, "the client reuses packet ids that await an answer");
        }
        return answer;
    }

    private void flush() {
        while (oldest != null && oldest.code != null) {
            Answer answer = oldest;
            ReasonCode code = oldest.code;
            oldest = answer.next;
            if (oldest == null) {
                newest = null;
            }
            owed--;
            unanswered -= answer.type == PacketType.PUBACK ? 1 : 0;
            if (answer.refusal != null && !peer.encoder().isV5()) {
                // MQTT 3 has no negative acknowledgement, and an acknowledgement would say that the message is stored.
                peer.disconnect(code, answer.refusal);
            } else {
                String detail = answer.refusal == null ? null : Violation.detail(answer.refusal);
                peer.encoder().ack(answer.type, answer.packetId, code, detail);
            }
        }
    }

    private Map<Integer, Future<Outcome.Accepted>> received() {
        if (received == null) {
            received = new HashMap<>();
        }
        return received;
    }

    private static String key(int packetId) {
        return StoredSession.RECEIVED_KEY + packetId;
    }
}
