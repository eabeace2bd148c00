package io.crossdock.amqp.v10.session;

import static java.util.Objects.requireNonNull;

import io.crossdock.amqp.v10.codec.EnginePort;
import io.crossdock.amqp.v10.codec.Errors;
import io.crossdock.amqp.v10.codec.ProtocolError;
import io.crossdock.api.Futures;
import io.vertx.core.Future;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.qpid.protonj2.engine.Session;
import org.apache.qpid.protonj2.types.Symbol;
import org.apache.qpid.protonj2.types.transactions.Coordinator;
import org.apache.qpid.protonj2.types.transport.AmqpError;
import org.apache.qpid.protonj2.types.transport.Attach;
import org.apache.qpid.protonj2.types.transport.ConnectionError;
import org.apache.qpid.protonj2.types.transport.Detach;
import org.apache.qpid.protonj2.types.transport.Disposition;
import org.apache.qpid.protonj2.types.transport.End;
import org.apache.qpid.protonj2.types.transport.Flow;
import org.apache.qpid.protonj2.types.transport.Performative;
import org.apache.qpid.protonj2.types.transport.Role;
import org.apache.qpid.protonj2.types.transport.SessionError;
import org.apache.qpid.protonj2.types.transport.Transfer;
import org.jspecify.annotations.Nullable;

/**
 * One AMQP session. It sees each frame before the engine does, because the engine answers every mistake by failing the
 * whole connection, and a mistake about a handle or a delivery id need only end the session.
 */
final class AmqpSession {
    private static final int HANDLE_MAX = 4_095;

    // The heap that an idle session and an idle link take, with the engine's part.
    static final int SESSION_BYTES = 11_000;
    private static final int LINK_BYTES = 5_500;

    private final Peer peer;
    private final int channel;
    private final Session endpoint;
    private final EnginePort port;
    private final Map<Long, AmqpLink> linksByHandle = new HashMap<>();

    /** Links with a message that waits for the session's window, in the order of their turns. */
    private final Set<ConsumerLink> stalled = new LinkedHashSet<>();

    private final DetachedDeliveries detached;
    private boolean ended;
    private int nextOutgoingDeliveryId;
    private boolean hasDeliveries;
    private int nextDeliveryId;

    AmqpSession(Peer peer, int channel, Session endpoint) {
        this.peer = peer;
        this.channel = channel;
        this.endpoint = endpoint;
        this.detached = new DetachedDeliveries(peer.transactions());
        this.port = peer.connection().port();
        endpoint.setHandleMax(HANDLE_MAX).open();
    }

    void received(Performative performative, byte[] payload) {
        if (performative instanceof End end) {
            peer.broker().memory().holdState("AMQP session", -SESSION_BYTES - (long) LINK_BYTES * linksByHandle.size());
            port.feed(channel, end);
            Ending ending = end.getError() == null ? Ending.ORDERLY : Ending.ABRUPT;
            peer.connection().await(release(ending), unused -> endpoint.close());
        } else if (endpoint.isLocallyOpen()) {
            if (performative instanceof Transfer transfer) {
                transfer(transfer, payload);
            } else if (performative instanceof Flow flow) {
                flow(flow);
            } else if (performative instanceof Attach attach) {
                attach(attach);
            } else if (performative instanceof Detach detach) {
                detach(detach);
            } else if (performative instanceof Disposition disposition) {
                port.feed(channel, disposition);
                detached.received(disposition);
            } else {
                port.feed(channel, performative);
            }
        }
    }

    private void attach(Attach attach) {
        long handle = attach.getHandle();
        if (handle > HANDLE_MAX) {
            throw new ProtocolError(ConnectionError.FRAMING_ERROR, "handle-max is " + HANDLE_MAX);
        }
        if (linksByHandle.containsKey(handle)) {
            fail(SessionError.HANDLE_IN_USE, "handle " + handle + " is in use");
            return;
        }
        if (attach.getRole() == Role.SENDER && !attach.hasInitialDeliveryCount()) {
            fail(AmqpError.INVALID_FIELD, "the attach of a sender needs an initial-delivery-count");
            return;
        }
        peer.broker().memory().holdState("link", LINK_BYTES);
        endpoint.senderOpenHandler(sender -> linksByHandle.put(handle, new ConsumerLink(peer, this, sender, attach)));
        endpoint.receiverOpenHandler(receiver -> linksByHandle.put(
                handle,
                attach.getTarget() instanceof Coordinator
                        ? new CoordinatorLink(peer, channel, receiver, attach)
                        : new ProducerLink(peer, channel, receiver, attach)));
        port.feedAttach(channel, attach);
        requireNonNull(linksByHandle.get(handle)).attach();
    }

    private void detach(Detach detach) {
        AmqpLink link = link(detach.getHandle());
        if (link != null) {
            linksByHandle.remove(detach.getHandle());
            peer.broker().memory().holdState("link", -LINK_BYTES);
            link.detach(detach, () -> port.feed(channel, detach));
        }
    }

    private void transfer(Transfer transfer, byte[] payload) {
        AmqpLink link = link(transfer.getHandle());
        if (link == null) {
            return;
        }
        if (!(link instanceof IncomingLink incoming)) {
            fail(AmqpError.ILLEGAL_STATE, "a transfer came from the receiving end of a link");
        } else if (!followsOn(transfer, incoming)) {
            fail(AmqpError.INVALID_FIELD, "a transfer has no delivery-id, or one that is out of sequence");
        } else {
            String breach = incoming.rules.breach(transfer, !incoming.isMidDelivery());
            if (breach == null) {
                incoming.transfer(transfer, payload);
            } else {
                fail(AmqpError.INVALID_FIELD, breach);
            }
        }
    }

    private boolean followsOn(Transfer transfer, IncomingLink link) {
        int id = (int) transfer.getDeliveryId();
        if (link.isMidDelivery()) {
            return !transfer.hasDeliveryId() || id == link.deliveryId();
        }
        boolean inSequence = transfer.hasDeliveryId() && (!hasDeliveries || id == nextDeliveryId);
        hasDeliveries = true;
        nextDeliveryId = id + 1;
        return inSequence;
    }

    private void flow(Flow flow) {
        if (!flow.hasHandle() && (flow.hasLinkCredit() || flow.hasDeliveryCount() || flow.hasAvailable())) {
            fail(AmqpError.INVALID_FIELD, "a flow with a link's state needs a handle");
            return;
        }
        if (!flow.hasNextIncomingId()) {
            // The client has not seen our begin, so its window starts at our first transfer.
            flow.setNextIncomingId(0);
        }
        // The engine tells all senders about a window that opens only if the flow names no link.
        Flow window = flow.copy().clearHandle().setEcho(flow.getEcho() && !flow.hasHandle());
        port.feed(channel, window);
        AmqpLink link = flow.hasHandle() ? link(flow.getHandle()) : null;
        if (link != null && link.isOpen() && link.flow(flow, () -> port.feed(channel, flow)) && link.isOpen()) {
            port.echo(channel, window, link::describe);
        }
        // A link that fills the window again goes to the back, behind those that did not get to send.
        for (ConsumerLink next : List.copyOf(stalled)) {
            if (next.canSend()) {
                stalled.remove(next);
                next.resume();
            }
        }
    }

    /** The engine numbers deliveries in the same way, but does not show their ids. */
    long takeOutgoingDeliveryId() {
        return Integer.toUnsignedLong(nextOutgoingDeliveryId++);
    }

    DetachedDeliveries detached() {
        return detached;
    }

    boolean isEnding() {
        return ended;
    }

    void stall(ConsumerLink link) {
        stalled.add(link);
    }

    void forget(ConsumerLink link) {
        stalled.remove(link);
    }

    void resumeLinks() {
        linksByHandle.values().forEach(AmqpLink::resume);
    }

    private @Nullable AmqpLink link(long handle) {
        AmqpLink link = linksByHandle.get(handle);
        if (link == null) {
            fail(SessionError.UNATTACHED_HANDLE, "handle " + handle + " has no link");
        }
        return link;
    }

    private void fail(Symbol condition, String description) {
        peer.connection().finishFirst(release(Ending.ABRUPT));
        endpoint.setCondition(Errors.of(condition, description)).close();
    }

    Future<?> release(Ending ending) {
        ended = true;
        detached.sessionEnded();
        return Futures.forEach(linksByHandle.values().stream(), link -> link.release(ending));
    }
}
