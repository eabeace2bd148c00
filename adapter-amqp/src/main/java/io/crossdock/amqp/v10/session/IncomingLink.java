package io.crossdock.amqp.v10.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v10.codec.Capabilities;
import io.crossdock.amqp.v10.codec.Errors;
import io.crossdock.amqp.v10.message.AmqpFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.qpid.protonj2.buffer.impl.ProtonByteArrayBufferAllocator;
import org.apache.qpid.protonj2.engine.IncomingDelivery;
import org.apache.qpid.protonj2.engine.Receiver;
import org.apache.qpid.protonj2.types.Binary;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.apache.qpid.protonj2.types.messaging.Rejected;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.DeliveryState;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.ErrorCondition;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.apache.qpid.protonj2.types.transport.LinkError;
import org.apache.qpid.protonj2.types.transport.ReceiverSettleMode;
import org.apache.qpid.protonj2.types.transport.Role;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.jspecify.annotations.Nullable;

/**
 * A link on which the client sends. It joins frames into messages and enforces credit and size, which the engine does
 * not. Credit and unsettled deliveries together never pass {@code amqp.linkCredit}.
 */
abstract class IncomingLink extends AmqpLink {
    /** What a frame of an unfinished message costs beside its payload. */
    private static final int PART_OVERHEAD_BYTES = 32;

    final Receiver receiver;
    final TransferRules rules;
    private final int channel;
    private final boolean settlesSecond;
    private final boolean takesRejections;
    private final List<byte[]> parts = new ArrayList<>();
    private long partsBytes;
    private @Nullable IncomingDelivery arrived;
    private boolean midDelivery;
    private int deliveryId;
    private int deliveryCount;
    private int unsettled;

    IncomingLink(Peer peer, int channel, Receiver receiver, Attach attach) {
        super(peer, receiver);
        this.channel = channel;
        rules = new TransferRules(attach);
        this.receiver = receiver;
        settlesSecond = attach.getReceiverSettleMode() == ReceiverSettleMode.SECOND;
        Symbol[] outcomes =
                attach.getSource() == null ? null : attach.getSource().getOutcomes();
        takesRejections =
                outcomes == null || outcomes.length == 0 || Capabilities.has(outcomes, Rejected.DESCRIPTOR_SYMBOL);
        deliveryCount = (int) attach.getInitialDeliveryCount();
        receiver.setSource(attach.getSource())
                .setSenderSettleMode(attach.getSenderSettleMode())
                .setReceiverSettleMode(settlesSecond ? ReceiverSettleMode.SECOND : ReceiverSettleMode.FIRST)
                .setMaxMessageSize(UnsignedLong.valueOf(peer.limits().messageBytes()))
                .deliveryReadHandler(delivery -> arrived = delivery)
                .deliveryStateUpdatedHandler(this::settledBySender);
    }

    /** Takes a whole message, and sooner or later calls {@link #answer} or {@link #refuse}. */
    abstract void received(IncomingDelivery delivery, byte[] message);

    /** Whether the client may have more credit now. */
    abstract boolean hasRoom();

    final boolean isMidDelivery() {
        return midDelivery;
    }

    final int deliveryId() {
        return deliveryId;
    }

    final void transfer(Transfer transfer, byte[] payload) {
        if (!midDelivery) {
            deliveryId = (int) transfer.getDeliveryId();
            if (receiver.getCredit() == 0) {
                fail(Errors.of(LinkError.TRANSFER_LIMIT_EXCEEDED, "a message was sent without link credit"));
            }
        }
        midDelivery = transfer.getMore() && !transfer.getAborted();
        if (!isOpen()) {
            // The engine must still count the frame, but has no use for the delivery.
            transfer.setSettled(true);
        }
        peer.connection().port().feed(channel, transfer, ProtonByteArrayBufferAllocator.wrapped(payload));
        IncomingDelivery delivery = requireNonNull(arrived);
        arrived = null;
        delivery.readAll();
        if (!midDelivery) {
            deliveryCount++;
            if (delivery.isRemotelySettled() && !parts.isEmpty()) {
                forgetCurrent();
            }
        }
        if (isOpen() && !transfer.getAborted()) {
            collect(delivery, payload);
        } else if (!midDelivery) {
            delivery.settle();
            dropParts();
            resume();
        }
    }

    private void collect(IncomingDelivery delivery, byte[] payload) {
        if (partsBytes + payload.length > peer.limits().messageBytes()) {
            fail(Errors.of(
                    LinkError.MESSAGE_SIZE_EXCEEDED,
                    "the message is larger than limits.messageSize, "
                            + peer.limits().messageBytes() + " bytes"));
            return;
        }
        byte[] message = payload;
        if (midDelivery || !parts.isEmpty()) {
            parts.add(payload);
            partsBytes += payload.length;
            if (!peer.intake().addPartial(payload.length + PART_OVERHEAD_BYTES)) {
                fail(Errors.of(AmqpError.RESOURCE_LIMIT_EXCEEDED, "too many large messages are arriving at once"));
                return;
            }
            if (midDelivery) {
                return;
            }
            message = AmqpFormat.join(parts);
        }
        unsettled++;
        if (delivery.getMessageFormat() == 0) {
            received(delivery, message);
        } else {
            refuse(delivery, Errors.of(AmqpError.NOT_IMPLEMENTED, "the only message-format is 0"));
        }
        // The parts are released only now, so that the memory budget never misses the message.
        if (!parts.isEmpty()) {
            dropParts();
        }
    }

    final void dropParts() {
        peer.intake().addPartial(-partsBytes - (long) parts.size() * PART_OVERHEAD_BYTES);
        parts.clear();
        partsBytes = 0;
    }

    final void answer(IncomingDelivery delivery, DeliveryState state) {
        if (!isOpen()) {
            return;
        }
        boolean settle = !settlesSecond || delivery.isRemotelySettled();
        delivery.disposition(state, settle);
        if (settle) {
            unsettled--;
            resume();
        }
    }

    /** Rejects the message. If the sender would never hear of that, the link closes with the error instead. */
    final void refuse(IncomingDelivery delivery, ErrorCondition error) {
        if (takesRejections && !delivery.isRemotelySettled()) {
            answer(delivery, Transactions.within(delivery.getRemoteState(), new Rejected(error)));
        } else {
            // The tag says which message it was, as the extension for anonymous relays asks.
            Map<Symbol, Object> info = new HashMap<>(Objects.requireNonNullElse(error.getInfo(), Map.of()));
            info.put(
                    Symbol.valueOf("delivery-tag"), new Binary(delivery.getTag().tagBytes()));
            fail(new ErrorCondition(error.getCondition(), error.getDescription(), info));
        }
    }

    private void settledBySender(IncomingDelivery delivery) {
        if (isOpen() && delivery.isRemotelySettled() && delivery.getState() != null && !delivery.isSettled()) {
            answer(delivery, delivery.getState());
        }
    }

    @Override
    final void resume() {
        int window = peer.shared().linkCredit();
        int missing = window - receiver.getCredit() - unsettled;
        // A sender that is running out gets smaller grants, or up to half its window would lie idle for a round trip.
        int parts = receiver.getCredit() < missing ? 16 : 2;
        if (isOpen() && parts * missing >= window && hasRoom()) {
            receiver.addCredit(missing);
        }
    }

    @Override
    final boolean flow(Flow flow, Runnable feedEngine) {
        // The broker never drains a sender, so its flow frames carry nothing new.
        return flow.getEcho();
    }

    @Override
    final void describe(Flow flow) {
        flow.setHandle(localHandle())
                .setDeliveryCount(Integer.toUnsignedLong(deliveryCount))
                .setLinkCredit(receiver.getCredit());
    }

    @Override
    final void settleAll() {
        receiver.settle(delivery -> !delivery.isPartial());
        if (midDelivery) {
            forgetCurrent();
        }
    }

    /** The engine's session keeps a delivery whose first frame was unsettled until a disposition settles it. */
    private void forgetCurrent() {
        Disposition settled = new Disposition()
                .setRole(Role.SENDER)
                .setFirst(Integer.toUnsignedLong(deliveryId))
                .setSettled(true);
        peer.connection().port().feed(channel, settled);
    }
}
