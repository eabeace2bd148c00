package io.crossdock.amqp.v10.session;

import io.crossdock.amqp.v10.codec.Capabilities;
import io.crossdock.amqp.v10.codec.Errors;
import io.crossdock.amqp.v10.message.Conversion;
import io.crossdock.amqp.v10.message.OutboundMessage;
import io.crossdock.api.Delivery;
import io.crossdock.api.Memory;
import io.crossdock.api.Message;
import io.crossdock.api.Receiver;
import io.crossdock.api.Refusal;
import io.crossdock.api.Settlement;
import io.crossdock.api.kit.CreditWindow;
import io.vertx.core.Future;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import org.apache.qpid.protonj2.buffer.ProtonBuffer;
import org.apache.qpid.protonj2.buffer.impl.ProtonByteArrayBufferAllocator;
import org.apache.qpid.protonj2.engine.OutgoingDelivery;
import org.apache.qpid.protonj2.engine.Sender;
import org.apache.qpid.protonj2.engine.impl.ProtonDeliveryTagGenerator;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.UnsignedLong;
import org.apache.qpid.protonj2.types.messaging.Target;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.apache.qpid.protonj2.types.transport.LinkError;
import org.apache.qpid.protonj2.types.transport.SenderSettleMode;
import org.jspecify.annotations.Nullable;

/**
 * A link on which the client receives. The link's credit goes to a consumer in the broker, less the deliveries that
 * wait here for the session's window. The consumer is paused while any wait.
 */
final class ConsumerLink extends AmqpLink implements Receiver {
    private static final Symbol TRANSACTION_ID = Symbol.valueOf("txn-id");

    /** A body of this size goes in frames of its own, so that it need not be copied behind its header. */
    private static final int LARGE_BYTES = 16 << 10;

    private record Waiting(Delivery delivery, @Nullable ProtonBuffer head, ProtonBuffer bytes, Memory.Charge charge) {
        void giveBack() {
            charge.release();
            delivery.settle(Settlement.RELEASE);
        }
    }

    private final AmqpSession session;
    private final Sender sender;
    private final CreditWindow window;
    private final Feed feed;
    private final boolean presettled;
    private final long maxMessageBytes;
    private final @Nullable Settlement defaultOutcome;

    /** The first may be partly sent. */
    private final ArrayDeque<Waiting> waiting = new ArrayDeque<>();

    private @Nullable Refusal endedEarly;

    /** What the client had not decided when the link ended, oldest first. */
    private final List<SentDelivery> undecided = new ArrayList<>(0);

    private int deliveryCount;

    private boolean settledEarly;

    /** The consumer was drained, and no flow frame has come since that began. */
    private boolean drained;

    private long flows;

    ConsumerLink(Peer peer, AmqpSession session, Sender sender, Attach attach) {
        super(peer, sender);
        this.session = session;
        this.sender = sender;
        AmqpConnection connection = peer.connection();
        window = new CreditWindow(peer.broker(), this, () -> !waiting.isEmpty() || !connection.isWritable());
        feed = new Feed(peer, attach, window);
        presettled = attach.getSenderSettleMode() == SenderSettleMode.SETTLED;
        UnsignedLong maxSize = attach.getMaxMessageSize();
        maxMessageBytes = maxSize == null || maxSize.longValue() <= 0 ? Long.MAX_VALUE : maxSize.longValue();
        defaultOutcome = attach.getSource() == null
                ? null
                : SentDelivery.settlement(attach.getSource().getDefaultOutcome());
        if (attach.getTarget() instanceof Target target) {
            sender.setTarget(target);
        }
        sender.setSenderSettleMode(attach.getSenderSettleMode())
                .setReceiverSettleMode(attach.getReceiverSettleMode())
                .setOfferedCapabilities(Capabilities.SHARED_SUBSCRIPTIONS)
                .setDeliveryTagGenerator(ProtonDeliveryTagGenerator.BUILTIN.SEQUENTIAL.createGenerator())
                .deliveryStateUpdatedHandler(transfer -> {
                    if (isOpen() && transfer.getLinkedResource() instanceof SentDelivery sent) {
                        sent.updated();
                    }
                });
    }

    @Override
    Future<?> connect() {
        return feed.open().map(opened -> sender.setSource(feed.source()));
    }

    @Override
    public void deliver(Delivery delivery, Message message) {

        peer.connection().guarded(() -> {
            if (isOpen()) {
                enqueue(delivery, message);
                resume();
            }
        });
    }

    private void enqueue(Delivery delivery, Message message) {
        OutboundMessage.Encoded bytes;
        try {
            long nowMillis = peer.broker().loop().nowMillis();
            bytes = OutboundMessage.encode(message, delivery, peer.shared().format(), peer.jms(), nowMillis);
            peer.shared().host().conversions().delivered(Conversion.MAPPING, message);
        } catch (Refusal refusal) {
            delivery.settle(Settlement.undeliverable("cannot be converted to AMQP 1.0: " + refusal.detail()));
            return;
        }
        if (bytes.sizeBytes() > maxMessageBytes) {
            delivery.settle(Settlement.FAIL);
            fail(Errors.of(
                    LinkError.MESSAGE_SIZE_EXCEEDED,
                    "the next message has " + bytes.sizeBytes() + " bytes, more than the link's max-message-size"));
        } else if (bytes.head().length == 0 || bytes.sizeBytes() < LARGE_BYTES) {
            byte[] whole = bytes.joined();
            waiting.add(new Waiting(delivery, null, ProtonByteArrayBufferAllocator.wrapped(whole), hold(whole)));
        } else {
            waiting.add(new Waiting(
                    delivery,
                    ProtonByteArrayBufferAllocator.wrapped(bytes.head()),
                    ProtonByteArrayBufferAllocator.wrapped(bytes.shared()).advanceReadOffset(bytes.from()),
                    hold(bytes.shared())));
        }
    }

    private Memory.Charge hold(byte[] bytes) {
        return peer.broker().memory().holdOutput(bytes, bytes.length);
    }

    @Override
    public void ended(Refusal why) {
        endedEarly = why;
        peer.connection().guarded(this::resume);
    }

    boolean canSend() {
        return sender.isSendable();
    }

    @Override
    void resume() {
        if (endedEarly != null) {
            fail(Errors.of(endedEarly));
        }
        if (!isOpen()) {
            return;
        }
        while (!waiting.isEmpty() && sender.isSendable()) {
            send(waiting.getFirst());
        }
        if (!waiting.isEmpty()) {
            session.stall(this);
        }
        window.updatePause();
        if (!window.isDroppingCredit()) {
            adjustCredit();
        }
    }

    private void send(Waiting next) {
        OutgoingDelivery transfer = sender.current();
        if (transfer == null) {
            transfer = sender.next();
            long id = session.takeOutgoingDeliveryId();
            if (presettled) {
                transfer.settle();
            } else {
                transfer.setLinkedResource(new SentDelivery(this, id, next.delivery(), transfer));
            }
        }
        if (next.head() != null && next.head().isReadable()) {
            transfer.streamBytes(next.head(), false);
            return;
        }
        transfer.writeBytes(next.bytes());
        if (!transfer.isPartial()) {
            waiting.removeFirst().charge().release();
            deliveryCount++;
            if (presettled) {
                next.delivery().settle(Settlement.ACCEPT);
            } else if (settledEarly) {
                settledEarly = false;
                transfer.settle();
            }
        }
    }

    /** The client has settled the message that is partly sent, which the engine can forget only once it is whole. */
    void settledEarly() {
        settledEarly = true;
    }

    private void adjustCredit() {
        if (drained && sender.isDraining()) {
            if (waiting.isEmpty()) {
                deliveryCount += sender.getCredit();
                sender.drained();
            }
            return;
        }
        int keep = Math.max(sender.getCredit(), sender.current() == null ? 0 : 1);
        // A browser or a log does not redeliver what is released, so its surplus waits here for new credit.
        while (waiting.size() > keep && feed.takesMessages()) {
            waiting.removeLast().giveBack();
        }
        long wanted = Math.max(0, sender.getCredit() - waiting.size());
        if (window.credit() > wanted) {
            dropCredit(false);
            return;
        }
        window.allow(wanted);
        if (sender.isDraining() && sender.getCredit() > 0 && !window.isDroppingCredit() && !drained) {
            dropCredit(true);
        }
    }

    private void dropCredit(boolean drain) {
        long flowsBefore = flows;
        (drain ? window.drain() : window.revoke())
                .onComplete(dropped -> peer.connection().guarded(() -> {
                    drained = drain && flows == flowsBefore;
                    resume();
                }));
    }

    @Override
    boolean flow(Flow flow, Runnable feedEngine) {
        if (flow.getProperties() != null && flow.getProperties().containsKey(TRANSACTION_ID)) {
            fail(Errors.of(AmqpError.NOT_IMPLEMENTED, "transactional acquisition is not supported"));
            return false;
        }
        if (!flow.hasLinkCredit()) {
            return flow.getEcho();
        }
        // The engine keeps credit in a signed int, which neither a huge grant nor an overdrawn one may reach.
        int unseen = deliveryCount - (int) flow.getDeliveryCount();
        long credit = Math.max(0, Math.min(Integer.MAX_VALUE, flow.getLinkCredit() - unseen));
        flow.setDeliveryCount(Integer.toUnsignedLong(deliveryCount));
        // A message that is partly sent has its credit already, and must be finished.
        flow.setLinkCredit(sender.current() == null ? credit : Math.max(1, credit));
        feedEngine.run();
        flows++;
        drained = false;
        if (waiting.isEmpty() || !sender.isSendable()) {
            resume();
        }
        return flow.getEcho() || (flow.getDrain() && credit == 0);
    }

    @Override
    void describe(Flow flow) {
        flow.setHandle(localHandle())
                .setDeliveryCount(Integer.toUnsignedLong(deliveryCount))
                .setLinkCredit(sender.getCredit())
                .setDrain(sender.isDraining());
    }

    /** The settlement for a delivery that the client settles with no outcome. */
    Settlement defaultSettlement() {
        return defaultOutcome == null ? Settlement.ACCEPT : defaultOutcome;
    }

    @Override
    void settleAll() {
        rememberUndecided();
        sender.settle(transfer -> true);
    }

    private void rememberUndecided() {
        if (!undecided.isEmpty()) {
            return;
        }
        for (OutgoingDelivery transfer : sender.unsettled()) {
            if (transfer.getLinkedResource() instanceof SentDelivery sent && sent.isUndecided()) {
                undecided.add(sent);
            }
        }
    }

    @Override
    Future<Void> disconnect(Ending ending) {
        session.forget(this);
        rememberUndecided();
        waiting.forEach(Waiting::giveBack);
        waiting.clear();
        if (mayStillBeAccepted(ending)) {
            Settlement leftovers = defaultOutcome == null || defaultOutcome.equals(Settlement.FAIL)
                    ? Settlement.REQUEUE
                    : defaultOutcome;
            return feed.detach(leftovers, session.detached().keep(undecided));
        }
        if (feed.takesMessages()) {
            session.detached().givenBack(undecided);
        }
        return feed.close(settleLeftovers(ending), ending);
    }

    /** This excludes Qpid JMS, which sends every outcome before it detaches, and leaves only prefetched messages. */
    private boolean mayStillBeAccepted(Ending ending) {
        return ending == Ending.ORDERLY
                && !undecided.isEmpty()
                && !peer.jms()
                && !session.isEnding()
                && peer.transactions().anyOpen();
    }

    /**
     * Most unsettled deliveries were only prefetched, and failing them all would in time dead-letter messages that no
     * application has seen. So only the oldest fails. A message that crashes its consumers soon becomes the oldest.
     *
     * @return the settlement for the rest
     */
    private Settlement settleLeftovers(Ending ending) {
        if (ending == Ending.BROKER_STOPPING) {
            return Settlement.REQUEUE;
        }
        if (defaultOutcome != null && !defaultOutcome.equals(Settlement.FAIL)) {
            return defaultOutcome;
        }
        if (peer.jms() && ending != Ending.ABRUPT) {
            // Before it leaves, Qpid JMS settles all that the application saw.
            return Settlement.RELEASE;
        }
        if (!undecided.isEmpty()) {
            undecided.get(0).delivery().settle(Settlement.FAIL);
        }
        return Settlement.REQUEUE;
    }
}
